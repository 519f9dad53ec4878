"""Building a pipeline's wheel with its licences, and installing it."""

import json
import subprocess
import sys
from collections.abc import Mapping
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from spacy.cli.package import package

from ..errors import ClbtError
from ..files import sha256
from ..files.cache import EXPORTED
from ..pipeline.exporting import add_exported
from ..pipeline.meta import record_scores
from .slimming import slim_pipeline

_FIELDS = {"author": "Author", "url": "URL", "license": "License"}


def build_wheel(
    pipeline: Path, folder: Path, version: str | None, scores: Path | None = None
) -> Path:
    """Run `spacy package`, and keep only the wheel: its other output is three more copies."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".build-") as scratch:
        meta, projects = Path(scratch, "meta.json").resolve(), Path(scratch, "projects").resolve()
        meta.write_text(json.dumps(facts := _meta(pipeline, scores)), encoding="utf-8")
        projects.mkdir()
        package(pipeline.resolve(), projects, meta, version=version, create_sdist=False)
        (project,) = projects.iterdir()
        for config in project.glob("*/*/config.cfg"):
            slim_pipeline(config.parent, facts["lang"])
            if not (config.parent / EXPORTED).exists():
                add_exported(config.parent)
            for place in (project, config.parent):  # pip shows the first, and spaCy the second.
                write_licences(facts, place)
        _run("build", "--wheel", "--no-isolation", "--outdir", scratch, str(project))
        (wheel,) = Path(scratch).glob("*.whl")
        return wheel.replace(folder / wheel.name)


def install_wheel(wheel: Path) -> bool:
    """Install a wheel unless that very file is installed. Return whether it was needed.

    A retrained pipeline keeps its version number, so pip alone would leave the old one in place.
    """
    if _installed_checksum(wheel.name.split("-")[0]) == sha256(wheel):
        return False
    _run("pip", "install", "--no-deps", "--no-index", "--force-reinstall", str(wheel.resolve()))
    return True


def _meta(pipeline: Path, scores: Path | None) -> dict[str, Any]:
    meta = json.loads((pipeline / "meta.json").read_bytes())
    try:
        if scores and "LAS" in (measured := json.loads(scores.read_bytes())):
            record_scores(meta, measured)
    except (ValueError, TypeError):
        raise ClbtError(f"{scores} is not what `clbt evaluate --output` writes.") from None
    return meta


def _installed_checksum(name: str) -> str | None:
    try:
        origin = json.loads(distribution(name).read_text("direct_url.json") or "{}")
    except PackageNotFoundError:
        return None
    return origin.get("archive_info", {}).get("hashes", {}).get("sha256")


def _run(module: str, *arguments: str) -> None:
    command = [sys.executable, "-m", module, *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise ClbtError(f"`python -m {module}` failed:\n{(done.stdout + done.stderr)[-2000:]}")


def write_licences(meta: Mapping[str, Any], folder: Path) -> None:
    """A `LICENSE` of the user's own stays, and their `LICENSES_SOURCES` is added to."""
    if not (folder / "LICENSE").exists():
        summary = (
            f"This pipeline is under the licences of all that it was made from: "
            f"{meta.get('license') or 'unknown'}.\nLICENSES_SOURCES names each, with its notice.\n"
        )
        (folder / "LICENSE").write_text(summary, encoding="utf-8")
    notices = (files("spacy_clbt.pretrained") / "NOTICE.md").read_text(encoding="utf-8")
    with (folder / "LICENSES_SOURCES").open("a", encoding="utf-8") as out:
        out.writelines([*map(_described, meta.get("sources") or []), notices])


def _described(source: Mapping[str, str]) -> str:
    facts = (f"* {title}: {source[key]}\n" for key, title in _FIELDS.items() if source.get(key))
    return f"# {source.get('name', 'Unnamed')}\n\n{''.join(facts)}\n"
