"""The shipped configs: the generated ones are current, and `spacy debug` accepts them all."""

import runpy
import shutil

import pytest
import tiny
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data
from spacy.util import load_config

CONFIGS = tiny.ROOT / "configs"
RECIPES = sorted(path.stem for path in CONFIGS.glob("*.cfg"))


def test_variants_are_up_to_date(tmp_path):
    copy = shutil.copytree(CONFIGS, tmp_path / "configs")
    for overrides in copy.glob("overrides/*.cfg"):
        (copy / overrides.name).unlink()
    runpy.run_path(str(copy / "write_variants.py"), run_name="__main__")
    written, shipped = (
        {path.name: path.read_text(encoding="utf-8") for path in folder.glob("*.cfg")}
        for folder in (copy, CONFIGS)
    )
    assert written == shipped, "Edit the base or the overrides file, and run `make configs`."


@pytest.mark.parametrize("recipe", RECIPES)
def test_spacy_debug_accepts_the_config(recipe, encoder, tmp_path, capsys):
    path = CONFIGS / f"{recipe}.cfg"
    config = load_config(path)
    has_encoder = "clbt_word_encoder" in config["components"]
    settings = tiny.overrides(encoder if has_encoder else None, recipe)
    # `debug data` fails on fewer than 100 training sentences.
    settings |= {"paths.train": str(tiny.SAMPLE / "en-train.conllu"), "corpora.train.limit": 100}
    if "cache" in config["paths"]:
        settings["paths.cache"] = str(tmp_path / "cache")
    if "vec" in config["paths"]:
        (tmp_path / "en.vec").write_text("the" + " 0.5" * 300)
        settings["paths.vec"] = str(tmp_path / "en.vec")

    debug_config(path, overrides=settings)
    assert "Config is valid" in capsys.readouterr().out

    if recipe != "finetuned":
        # All configs have the same segmenter, and initialising it trains it for seconds.
        pipeline = config["nlp"]["pipeline"]
        settings["nlp.pipeline"] = [name for name in pipeline if name != "clbt_segmenter"]
    debug_data(path, config_overrides=settings, silent=False)
    report = capsys.readouterr().out
    assert "Pipeline can be initialized with data" in report
    assert "100 training docs" in report
    assert ("1 vectors (1 unique keys, 300 dimensions)" in report) == ("vec" in config["paths"])
