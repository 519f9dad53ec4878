"""What a PIPELINE names: a folder, else an installed pipeline, else a language."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from spacy import Language
from spacy.util import dict_to_dot, get_installed_models, load_model_from_config
from thinc.api import Config

from ...errors import ClbtError
from ...pretrained.weights import Weights, shipped_weights
from ...process import collector_paused
from ...segment.languages import SMALL, code_named, language_name, standard_code
from ..folders import is_pipeline
from ..loading import load_stored, use_gpu
from .building import build_pipeline, fill_pipeline


@collector_paused()
def load(
    lang: str,
    size: str = "base",
    *,
    disable: str | Iterable[str] = (),
    exclude: str | Iterable[str] = (),
    config: Mapping[str, Any] | None = None,
) -> Language:
    """The pipeline for a language code, such as "gl", from the weights in the package.

    `size="small"`, or a code such as "gl_sm", gives the faster and less accurate one. The first
    use fetches the published encoders from Hugging Face. Later ones need no network. The other
    arguments are those of `spacy.load`.
    """
    code, weights = checked_code(lang), weights_named(lang, size)
    nlp = build_pipeline(code, weights)
    if config:
        nlp = _reconfigured(nlp, config, weights)
    for name in filter(nlp.has_pipe, [exclude] if isinstance(exclude, str) else exclude):
        nlp.remove_pipe(name)
    for name in filter(nlp.has_pipe, [disable] if isinstance(disable, str) else disable):
        nlp.disable_pipe(name)
    return nlp


def _reconfigured(nlp: Language, changes: Mapping[str, Any], weights: Weights) -> Language:
    """A setting's only home is the config, so the components are made again."""
    config = Config().from_str(
        nlp.config.to_str(), overrides=dict_to_dot(dict(changes), for_overrides=True)
    )
    again = load_model_from_config(config, meta=nlp.meta)
    again.meta = nlp.meta
    fill_pipeline(again, weights)
    return again


def weights_named(name: str, size: str = "base") -> Weights:
    return shipped_weights("small" if name.endswith(SMALL) and size == "base" else size)


def load_pipeline(name: str, gpu_id: int = -1) -> Language:
    if language_of(name) is None:
        return load_stored(name, gpu_id)
    use_gpu(gpu_id)
    return load(name)


def language_of(name: str) -> str | None:
    """The language that a PIPELINE names, or None for a stored pipeline. It refuses all else."""
    if is_pipeline(name):
        return None
    if code := code_in(name):
        return code
    beside = (str(file.parent) for file in Path(name).parent.glob("*/config.cfg"))
    nearest = get_close_matches(name, [*get_installed_models(), *beside], 1, 0.7)
    raise ClbtError(
        f"{name} is neither an installed pipeline nor a pipeline's folder, and no language code. "
        + (f"Did you mean {nearest[0]}?" if nearest else _advice(name))
    )


def checked_code(lang: str) -> str:
    if code := code_in(lang):
        return code
    raise ClbtError(f"{lang!r} is not a language code. {_advice(lang)}")


def code_in(name: str) -> str | None:
    """`gl_sm` is not the Galician of San Marino, which is `gl-SM`."""
    return None if name.endswith(2 * SMALL) else standard_code(name.removesuffix(SMALL))


def _advice(name: str) -> str:
    start = name.replace("-", "_").partition("_")[0]
    if code := code_named(name) or (start != name and len(start) == 2 and standard_code(start)):
        return f"Did you mean {code}, for {language_name(code)}?"
    return "`clbt languages` lists the codes."
