"""Docs made from graphs, for input that comes with its sentences and words."""

from collections.abc import Iterable, Sequence

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..graph.types import Graph, Node, has_tree, surface_tokens
from .storage import Sentence, store_sentences
from .trees import write_trees


def doc_from_graphs(vocab: Vocab, graphs: Sequence[Graph]) -> Doc:
    """A Doc that spells the sentences and holds their graphs with nothing lost."""
    texts: list[str] = []
    spaces: list[bool] = []
    places = []
    for graph in graphs:
        start = len(texts)
        word_tokens: list[int] = []
        for form, words, space_after in surface_tokens(graph):
            forms = [word.form for word in words]
            if "".join(forms) == form:
                word_tokens += range(len(texts) - start, len(texts) - start + len(forms))
            else:
                word_tokens += [len(texts) - start] * len(forms)
                forms = [form]
            texts += forms
            spaces += [False] * (len(forms) - 1) + [space_after]
        places.append((start, len(texts), word_tokens))
    if spaces:
        spaces[-1] = False
    starts = {start for start, _, _ in places}
    doc = Doc(vocab, texts, spaces, sent_starts=[i in starts for i in range(len(texts))])
    sentences = [
        Sentence(graph, list(doc[start:end]), word_tokens)
        for graph, (start, end, word_tokens) in zip(graphs, places, strict=True)
    ]
    store_sentences(doc, sentences)
    if all(map(has_tree, graphs)):
        write_trees(doc, sentences)
    return doc


def words_only(graph: Graph, upos: bool = False) -> Graph:
    """The sentence as a parser may see it when it is given gold words, or those and their UPOS."""
    words = (Node(w.id, w.form, upos=w.upos if upos else None, misc=w.misc) for w in graph.words)
    return Graph(tuple(words), graph.ranges)


def graph_of_words(words: Iterable[str]) -> Graph:
    return Graph(tuple(Node(str(i), word) for i, word in enumerate(words, 1)))
