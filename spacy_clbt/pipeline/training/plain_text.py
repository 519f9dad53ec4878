"""Text of the target language that has no translation."""

from pathlib import Path

from spacy import Language

from ...errors import ClbtError
from ...files import read_lines
from ...files.reading import given_words
from ...segment.sentences import BLANK_LINE
from ...segment.truecasing import plain_words
from ...transfer.self_training.sample import MAX_SENTENCE, MAX_WORDS
from ..blank import facts_code
from ..components.segmenter import segmenter_of
from ..doc.storage import load_graphs
from .corpus import is_treebank

# No more is read. That many hold `MAX_WORDS` in any language, and fit in a Doc.
_MAX_CHARACTERS = 12 * MAX_WORDS


def first_paragraphs(path: Path, encoding: str | None, tokenized: bool) -> list[str]:
    """The start of a file of running text. A `tokenized` one has a sentence a line."""
    if is_treebank(path):
        raise ClbtError(f"{path} is a treebank, not plain text. `clbt adapt` learns from those.")
    lines, room = [], _MAX_CHARACTERS
    for line in read_lines(path, encoding):
        lines.append(line[:room])
        if (room := room - len(line)) <= 0:
            break
    parts = lines if tokenized else BLANK_LINE.split("".join(lines))
    if not (paragraphs := list(filter(str.strip, parts))):
        raise ClbtError(f"{path} has no text.")
    return paragraphs


def first_sentences(nlp: Language, paragraphs: list[str], tokenized: bool) -> list[list[str]]:
    """The words of the first sentences."""
    sentences, room, segmenter = [], MAX_WORDS, segmenter_of(nlp)
    for text in paragraphs:
        found = [given_words(text)]
        if segmenter and not tokenized:
            graphs = load_graphs(segmenter(nlp.make_doc(text)))
            found = [[word.form for word in graph.words] for graph in graphs]
        for words in (words for words in found if len(words) <= MAX_SENTENCE):
            sentences.append(plain_words(words, facts_code(nlp)))
            if (room := room - len(words)) <= 0:
                return sentences
    return sentences
