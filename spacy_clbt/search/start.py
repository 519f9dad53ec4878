"""A search that starts from an adapted pipeline: from its segmenter, its parser and its heads.

An encoder that has memorised the treebank leaves the parser no error to learn from, so training
would never come to use a second one. Each encoder is therefore mapped into the start's space, and
the parser begins by reading the mean of those in the mask.
"""

from collections.abc import Sequence
from typing import Any

import torch
from spacy import Language
from thinc.api import Config

from ..errors import ClbtError
from ..nn.least_squares import Sums, fit_ridge
from ..pipeline.architectures.ace_embedder import active_layers, sources_of
from ..pipeline.components.segmenter import segmenter_of
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.loading import full_name, load_stored, parser_of
from ..training.adaptation import in_language
from ..training.swapping import check_swappable, encoded, parser_inputs
from ..ud import Graph

# The name of the start's own encoder among the sources.
ADAPTED = "adapted"
_SAMPLE = 1000  # sentences


def load_start(name: str, lang: str, treebank: Sequence[Graph]) -> Language:
    check_swappable(start := load_stored(name), "start a search")
    layers = [layer for layer in parser_of(start).embedder.walk() if layer.name != "ace_embedder"]
    if len(encoders_of(start)) != 1 or len(layers) != 1:
        raise ClbtError(
            f"{full_name(start)} cannot start a search: it must read one encoder alone."
        )
    if start.meta["lang"] != lang and (
        segmenter := segmenter_of(start := in_language(start, lang))
    ):
        segmenter.adapt(treebank, start)
    return start


def configure_as(start: Language, config: Config, parser: str) -> None:
    """Give a search's config the start's tokenizer and segmenter, and its parser's shape."""
    components, own = config["components"], start.config.interpolate()
    config["nlp"]["tokenizer"] = own["nlp"]["tokenizer"]
    if segmenter := segmenter_of(start):
        for name in (
            k for k, pipe in components.items() if pipe.get("factory") == "clbt_segmenter"
        ):
            components[name] = own["components"][segmenter.name]
            config["initialize"].setdefault("components", {})[name] = {"learn": False}
    theirs, tok2vec = (
        own["components"][parser_of(start).name],
        components[parser]["model"]["tok2vec"],
    )
    # A treebank is the authority on its language.
    components[parser] = theirs | {
        "ud_rules": False,
        "model": theirs["model"] | {"tok2vec": tok2vec},
    }


def inherit(nlp: Language, start: Language, treebank: Sequence[Graph]) -> None:
    """The parser then reads only the sum of the encoders, each in the start's space."""
    tokenizers: Any = nlp.tokenizer, start.tokenizer
    tokenizers[0].from_bytes(tokenizers[1].to_bytes(exclude=["vocab"]), exclude=["vocab"])
    if (ours := segmenter_of(nlp)) and (theirs := segmenter_of(start)):
        ours.from_bytes(theirs.to_bytes())
    parser = parser_of(nlp)
    sources = sources_of(parser.embedder)
    vectors = torch.cat(parser_inputs(nlp, encoded(nlp, sample_words(treebank)))).cpu()
    widths = [source.get_dim("nO") for source in sources.values()]
    by_source = dict(zip(sources, vectors.split(widths, 1), strict=True))
    wanted = by_source[ADAPTED]

    def map_of(name: str) -> torch.Tensor:
        if name == ADAPTED:
            return torch.eye(wanted.shape[1])
        weight = fit_ridge(Sums.of(by_source[name], wanted))
        return weight * (sources[name].name == "encoder_listener")

    maps = torch.cat(list(map(map_of, sources)), 1)
    parser.take_over(parser_of(start), lambda weight: weight @ maps.to(weight.device))
    parser.add_labels(treebank)
    parser.network.has_learned = True  # Or its first scores would come from another runtime.


def read_the_mean(nlp: Language) -> None:
    """From the sum of the encoders that the mask leaves."""
    parser = parser_of(nlp)
    count = max(
        sum(layer.name == "encoder_listener" for layer in active_layers(parser.embedder)), 1
    )
    parser.network.load_state_dict(parser.network.weights_for_inputs(lambda weight: weight / count))


def sample_words(treebank: Sequence[Graph]) -> list[list[str]]:
    """Enough to fit a map between two encoders."""
    return [[w.form for w in graph.words] for graph in treebank[:: len(treebank) // _SAMPLE + 1]]
