"""From a search's config to a pipeline that holds all of its candidate sources."""

import json
from pathlib import Path
from typing import Any

import spacy
from safetensors.torch import load_file
from spacy import Language
from spacy.training.initialize import init_nlp
from thinc.api import Config
from transformers import AutoConfig

from ..core.encoder_io import published_config
from ..errors import ClbtError
from ..pipeline import ENCODER
from ..pipeline.blank import blank_pipeline, facts_code
from ..pipeline.folders import EncoderFolders, find_encoder, pipeline_folder
from ..pipeline.saving import inherit_credits
from ..pipeline.tokenizer import TOKENIZER
from .offering import offered
from .report import say
from .settings import Encoder, Settings
from .start import configure_as, inherit, load_start
from .trainer import read_corpus

_EMBEDDER = "spacy_clbt.ace_embedder.v1"
_STATIC, _LOAD_VEC = "spacy_clbt.static_vectors.v1", "spacy_clbt.load_vec.v1"


def build_candidates(config: Config, settings: Settings, cache: Path, gpu_id: int) -> Language:
    """Initialise the config's pipeline, with a component and a source for each listed encoder."""
    config = config.interpolate()
    config.pop("search", None)
    parser, lang, start = _parser_name(config), config["nlp"]["lang"], None
    if settings.encoders:
        _leave_out_missing_vectors(config, parser)
    treebank = []
    if settings.start or settings.skip_unreadable:  # They need it before there is a pipeline.
        corpus = config["training"].get("train_corpus", "corpora.train")
        treebank = read_corpus(config, corpus, spacy.blank("xx"))
    if settings.start:
        configure_as(start := load_start(settings.start, lang, treebank), config, parser)
    tokenizer = config["nlp"].get("tokenizer", {}).get("@tokenizers")
    blank = blank_pipeline(lang, tokenizer)
    config["nlp"]["lang"] = blank.lang
    for component in (*config["components"].values(), config["nlp"].get("tokenizer", {})):
        name = component.get("factory") or component.get("@tokenizers")
        if name in ("clbt_segmenter", "dep_graph", TOKENIZER):
            component["lang"] = component.get("lang") or facts_code(blank)
    encoders = offered(settings, treebank, cache)
    for name, encoder in encoders.items():
        _add_encoder(config, parser, name, encoder)
    nlp = init_nlp(config, use_gpu=gpu_id)
    nlp.meta["lang"] = blank.meta["lang"]
    if start:
        inherit(nlp, start, treebank)
    for encoder in encoders.values():
        if encoder.pipeline:
            inherit_credits(nlp, pipeline_folder(encoder.pipeline))
    return nlp


def weight_files(nlp: Language) -> list[Path]:
    """The local files from which the candidates took weights: pipelines' and static vectors."""
    config = nlp.config.interpolate()
    initialize = config["initialize"]
    pipelines = (settings.get("pipeline") for settings in initialize["components"].values())
    folders = [pipeline_folder(name) for name in (*pipelines, initialize["vectors"]) if name]
    patterns = ("*/*.safetensors", "vocab/vectors")
    found = [path for folder in folders for p in patterns for path in sorted(folder.glob(p))]
    return found + [Path(path) for path in [config["paths"].get("vec")] if path]


def _parser_name(config: Config) -> str:
    for name in config["nlp"]["pipeline"]:
        component = config["components"].get(name, {})
        tok2vec = component.get("model", {}).get("tok2vec", {})
        if component.get("factory") == "dep_graph" and tok2vec.get("@architectures") == _EMBEDDER:
            return str(name)
    raise ClbtError(f"There is nothing to search: no dep_graph has {_EMBEDDER} as its tok2vec.")


def _leave_out_missing_vectors(config: Config, parser: str) -> None:
    if config["initialize"].get("before_init") != {"@callbacks": _LOAD_VEC, "path": None}:
        return
    config["initialize"]["before_init"] = None
    sources = config["components"][parser]["model"]["tok2vec"].get("sources", {})
    for name, source in list(sources.items()):
        if source.get("@architectures") == _STATIC and not config["initialize"].get("vectors"):
            say(f"{name} is left out, as no .vec file is given as --paths.vec.")
            del sources[name]


def _add_encoder(config: Config, parser: str, name: str, encoder: Encoder) -> None:
    sources = config["components"][parser]["model"]["tok2vec"].setdefault("sources", {})
    if name in sources or name in config["components"] or not name.isidentifier():
        raise ClbtError(
            f"[search.encoders] cannot have {name!r}: a name is made of letters, digits and _, "
            "and no other source or component may have it."
        )

    def add(name: str, component: dict[str, Any]) -> None:
        order = config["nlp"]["pipeline"]
        order.insert(order.index(parser), name)
        config["components"][name] = component
        if encoder.pipeline:
            initialize = config.setdefault("initialize", {}).setdefault("components", {})
            initialize[name] = {"pipeline": encoder.pipeline}

    if encoder.pipeline:
        stored = find_encoder(encoder.pipeline, name)
        base, layers = stored.base_name, encoder.layers or stored.layers
        width = _width(stored, encoder.map, layers)
    else:
        base = str(encoder.name)
        layers = encoder.published_layers()
        width = published_config(base).hidden_size * len(layers)
    model = {"@architectures": "spacy_clbt.word_encoder.v1", "name": base, "layers": layers}
    add(name, {"factory": ENCODER, "frozen": True, "model": model})
    if encoder.map:
        add(f"{name}_map", {"factory": "clbt_projector", "upstream": name})
    listener = "spacy_clbt.encoder_listener.v1"
    sources[name] = {"@architectures": listener, "upstream": name, "width": width}


def _width(stored: EncoderFolders, mapped: bool, layers: list[int]) -> int:
    if mapped and stored.projector:
        return len(load_file(stored.projector / "map.safetensors")["weight"])
    settings = json.loads((stored.encoder / "encoder.json").read_bytes())
    return AutoConfig.for_model(**settings["transformer"]).hidden_size * len(layers)
