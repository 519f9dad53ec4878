"""Static word vectors: fastText's `.vec` files, and the source that reads a vocab's table."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from spacy import Language, Vocab, registry
from spacy.tokens import Doc
from spacy.vectors import Vectors
from thinc.api import Model, to_numpy
from torch import Tensor

from ...errors import ClbtError
from ...files import read_lines
from ...nn.feature_cache import Encode
from .sources import Embedded, Tok2Vec

# fastText lists words by frequency. Its files have millions, and the tail is mostly noise.
MAX_WORDS = 200_000


@registry.architectures("spacy_clbt.static_vectors.v1")
def static_vectors(width: int) -> Tok2Vec:
    """Each token's vector from the vocab, at unit length. An unknown word gets zeros."""
    return Model("static_vectors", _forward, dims={"nO": width})


@registry.callbacks("spacy_clbt.load_vec.v1")
def load_vec_callback(path: str | None) -> Callable[[Language], None]:
    """For `[initialize.before_init]`: fill the vocab from a `.vec` file."""

    def before_init(nlp: Language) -> None:
        if path is None:
            raise ClbtError("This config reads static vectors. Give a .vec file as --paths.vec.")
        load_vec(nlp.vocab, Path(path))

    return before_init


def drop_unread_vectors(nlp: Language) -> None:
    """Empty the vocab's table if no component reads it."""
    models = (pipe.model for _, pipe in nlp.components if hasattr(pipe, "model"))
    if all(layer.name != "static_vectors" for model in models for layer in model.walk()):
        nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings)


def load_vec(vocab: Vocab, path: Path) -> None:
    """Read lines of a word and its numbers. A first line `words width` is optional."""
    rows: dict[str, np.ndarray] = {}
    width = promised = count = 0
    for number, line in enumerate(read_lines(path), 1):
        # Only ASCII spaces separate: fastText has words with a no-break space in them.
        word, _, numbers = line.rstrip(" \t\r\n").replace("\t", " ").partition(" ")
        if number == 1 and word.isdecimal() and numbers.isdecimal():
            promised, width = int(word), int(numbers)
        elif word or numbers:
            vector = _parse_vector(numbers)
            width, count = width or len(vector), count + 1
            if len(vector) != width or not width:
                raise ClbtError(f"{path}, line {number}: expected {width or 'some'} numbers.")
            rows.setdefault(word, vector)
            if count == MAX_WORDS:
                break
    if not rows or count < min(promised, MAX_WORDS):
        raise ClbtError(f"{path} is empty or cut off: it ends after {count:,} vectors.")
    keys = [vocab.strings.add(word) for word in rows]
    vocab.vectors = Vectors(strings=vocab.strings, data=np.stack(list(rows.values())), keys=keys)


def look_up(vocab: Vocab) -> Encode:
    """Return a function that gives [words, width] for each sentence, as an encoder does."""
    return lambda sentences: [torch.from_numpy(_unit_vectors(vocab, words)) for words in sentences]


def rotate_vectors(vocab: Vocab, weight: Tensor) -> None:
    """Apply a map to the whole table. Unlike contextual vectors, these need it only once."""
    table = to_numpy(vocab.vectors.data) @ weight.numpy().T
    vocab.vectors = Vectors(strings=vocab.strings, data=table, keys=list(vocab.vectors.key2row))


def _parse_vector(numbers: str) -> np.ndarray:
    """Empty unless all are finite numbers."""
    try:
        vector = np.array(numbers.split(), np.float32)
    except ValueError:
        return np.empty(0)
    return vector if np.isfinite(vector).all() else np.empty(0)


def _unit_vectors(vocab: Vocab, words: Sequence[str]) -> np.ndarray:
    vectors = np.zeros((len(words), vocab.vectors_length), np.float32)
    for i, word in enumerate(words):
        if known := next(filter(vocab.has_vector, (word, word.lower())), None):
            vectors[i] = to_numpy(vocab.get_vector(known))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)


def _forward(model: Tok2Vec, docs: list[Doc], is_train: bool) -> Embedded:
    width = model.get_dim("nO")
    if docs and (found := docs[0].vocab.vectors_length) != width:
        raise ClbtError(f"The static vectors have width {found}, but {width} is configured.")
    vectors = (_unit_vectors(doc.vocab, [token.text for token in doc]) for doc in docs)
    return [model.ops.xp.asarray(rows) for rows in vectors], lambda d_outputs: []
