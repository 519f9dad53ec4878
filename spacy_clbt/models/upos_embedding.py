"""Given part-of-speech tags as an embedding source, as in the CLBT paper."""

from collections.abc import Callable
from functools import partial
from typing import Any

from spacy import registry
from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Doc
from thinc.api import Embed, Model, chain, uniform_init, with_array
from thinc.types import Ints1d

from ..errors import ClbtError
from .sources import Tok2Vec

# The order is part of the stored weights.
_TAGS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
_ROWS = {POS_IDS[tag]: row for row, tag in enumerate(_TAGS)}


@registry.architectures("spacy_clbt.upos_embedding.v1")
def upos_embedding(width: int) -> Tok2Vec:
    """A learned vector for each token's UPOS. A parser that reads it keeps the given tags."""
    rows: Model[Any, Any] = Model("upos_rows", _rows, attrs={"reads_upos": True})
    spread = partial(uniform_init, lo=-1.0, hi=1.0)
    table: Model[Any, Any] = Embed(width, len(_TAGS), initializer=spread)
    model: Tok2Vec = chain(rows, with_array(table))
    model.set_dim("nO", width)
    return model


def _rows(
    model: Model[Any, Any], docs: list[Doc], is_train: bool
) -> tuple[list[Ints1d], Callable[[object], list[Doc]]]:
    for doc in docs:
        if untagged := next((token for token in doc if not token.pos), None):
            raise ClbtError(
                f"This pipeline reads UPOS, and the word {untagged.text!r} has none. "
                "Give it CoNLL-U with tags, or Docs whose tokens have pos_."
            )
    rows = ([_ROWS.get(token.pos, len(_TAGS) - 1) for token in doc] for doc in docs)
    return [model.ops.asarray1i(row) for row in rows], lambda gradient: []
