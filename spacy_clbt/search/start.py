"""A search that starts from an adapted pipeline: from its segmenter, its parser and its heads.

An encoder that has memorised the treebank leaves the parser no error to learn from, so training
would never come to use a second one. Each encoder is therefore mapped into the start's space, and
the parser begins by reading the mean of those in the mask.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any

import torch
from spacy import Language
from thinc.api import Config
from torch import nn

from ..errors import ClbtError
from ..nn.least_squares import Sums, fit_ridge
from ..pipeline.architectures.ace_embedder import sources_of
from ..pipeline.blank import facts_code
from ..pipeline.components.segmenter import segmenter_of
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.loading import core_of, full_name, load_stored, parser_of
from ..pipeline.training.adapting import in_language
from ..pipeline.training.swapping import check_swappable, sample_words
from ..ud import Analysis, Graph

# The name of the start's own encoder among the sources.
ADAPTED = "adapted"


def load_start(name: str, lang: str, treebank: Sequence[Graph]) -> Language:
    start = load_stored(name)
    check_swappable(start, "start a search")
    layers = [layer for layer in parser_of(start).embedder.walk() if layer.name != "ace_embedder"]
    if len(encoders_of(start)) != 1 or len(layers) != 1:
        raise ClbtError(
            f"{full_name(start)} cannot start a search: it must read one encoder alone."
        )
    if start.meta["lang"] == lang:
        return start
    start = in_language(start, lang)
    if segmenter := segmenter_of(start):
        segmenter.adapt(treebank, start)
    return start


def configure_as(start: Language, config: Config, parser: str) -> None:
    """Give a search's config the start's tokenizer and segmenter, and its parser's shape."""
    components, own = config["components"], start.config.interpolate()
    config["nlp"]["tokenizer"] = own["nlp"]["tokenizer"]
    segmenter = segmenter_of(start)
    for name, component in components.items():
        if segmenter and component.get("factory") == "clbt_segmenter":
            components[name] = own["components"][segmenter.name]
            config["initialize"].setdefault("components", {})[name] = {"learn": False}
    theirs = own["components"][parser_of(start).name]
    model = theirs["model"] | {"tok2vec": components[parser]["model"]["tok2vec"]}
    # A treebank is the authority on its language.
    components[parser] = theirs | {"ud_rules": False, "model": model}


def inherit(nlp: Language, start: Language, treebank: Sequence[Graph]) -> None:
    """The parser then reads the start's encoder as the start does, and no other source."""
    tokenizers: Any = nlp.tokenizer, start.tokenizer
    tokenizers[0].from_bytes(tokenizers[1].to_bytes(exclude=["vocab"]), exclude=["vocab"])
    if (ours := segmenter_of(nlp)) and (theirs := segmenter_of(start)):
        ours.from_bytes(theirs.to_bytes())
    parser, own = parser_of(nlp), _columns(nlp)[ADAPTED]
    margins = own.start, parser.embedder.get_dim("nO") - own.stop
    parser.take_over(parser_of(start), lambda weight: nn.functional.pad(weight, margins))
    parser.network.add_labels(map(Analysis.of, treebank))
    parser.network.has_learned = True  # Or its first scores would come from another runtime.


def read_the_sum(nlp: Language, treebank: Sequence[Graph]) -> None:
    """After `inherit`: let the parser read the other encoders too, each in the start's space."""
    columns, network = _columns(nlp), parser_of(nlp).network
    vectors = torch.cat(core_of(nlp).read(sample_words(treebank, facts_code(nlp)))).cpu()
    wanted = vectors[:, columns[ADAPTED]]
    maps = torch.zeros(wanted.shape[1], vectors.shape[1])
    for name in encoder_sources(nlp):
        own = vectors[:, columns[name]]
        fitted = torch.eye(len(maps)) if name == ADAPTED else fit_ridge(Sums.of(own, wanted))
        maps[:, columns[name]] = fitted
    maps = maps.to(network.root.device)
    network.load_state_dict(network.weights_for_inputs(lambda w: w[..., columns[ADAPTED]] @ maps))


def read_the_mean(nlp: Language) -> None:
    """From that sum, over the encoders that the mask leaves.

    The start's encoder has learned from many treebanks, so it weighs as much as all the others.
    """
    parser, columns = parser_of(nlp), _columns(nlp)
    mask = parser.embedder.attrs["mask"]
    shares = {name: 1 for name in encoder_sources(nlp) if mask[name]}
    if ADAPTED in shares:
        shares[ADAPTED] = max(len(shares) - 1, 1)
    scales = torch.ones(parser.embedder.get_dim("nO"), device=parser.network.root.device)
    for name, share in shares.items():
        scales[columns[name]] = share / sum(shares.values())
    parser.network.load_state_dict(parser.network.weights_for_inputs(lambda w: w * scales))


def encoder_sources(nlp: Language) -> list[str]:
    sources = sources_of(parser_of(nlp).embedder)
    return [name for name, source in sources.items() if source.name == "encoder_listener"]


def _columns(nlp: Language) -> dict[str, slice]:
    """Where each source lies in the vectors that the parser reads."""
    sources = sources_of(parser_of(nlp).embedder)
    edges = accumulate((source.get_dim("nO") for source in sources.values()), initial=0)
    return dict(zip(sources, starmap(slice, pairwise(edges)), strict=True))
