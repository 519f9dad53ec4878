import pytest
import spacy
import tiny

from spacy_clbt import ClbtError
from spacy_clbt.nn import heads

HEADS = "components.dep_graph.model.heads"
XPOS = """
from dataclasses import replace
from spacy_clbt.decode.labels import Target
from spacy_clbt.nn.heads.tags import Tags

class HEAD(Tags):
    target = staticmethod(lambda sentence: Target(sentence.words.xpos))

    def label(self, words, choice, decoding):
        return replace(words, xpos=[self.labels.names[tag] for tag in choice[: len(words)]])
"""


def test_new_column_is_one_file_and_one_line_of_config(encoder, tmp_path, monkeypatch):
    (tmp_path / "xpos.py").write_text(XPOS)
    monkeypatch.setattr(heads, "__path__", [*heads.__path__, str(tmp_path)])
    # Only two tags get an XPOS. The other words cost no loss.
    text = tiny.TREEBANK.read_text().replace("VERB\t_", "VERB\tV").replace("PROPN\t_", "PROPN\tN")
    (path := tmp_path / "train.conllu").write_text(text)
    nlp = tiny.initialized(encoder, **{HEADS: ["xpos", "tree"], "paths.train": str(path)})
    tiny.train(nlp, 60, path)
    nlp.to_disk(tmp_path / "out")
    ana, likes, _ = spacy.load(tmp_path / "out")("Ana likes tea")._.dep_graph.nodes
    assert (ana.xpos, likes.xpos, ana.upos, ana.lemma) == ("N", "V", None, None)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["tags"], "must have tree"),
        (["graph", "tree"], "graph only after it"),
        (["tree", "base"], "no head called 'base'. There are: graph, lemmas, tags, tree"),
    ],
)
def test_wrong_heads_are_explained(encoder, names, message):
    with pytest.raises(ClbtError, match=message):
        tiny.initialized(encoder, **{HEADS: names})


def test_stored_parser_keeps_its_heads(pipeline):
    with pytest.raises(ClbtError, match="was trained with the heads"):
        spacy.load(pipeline, config={HEADS: ["tags", "tree"]})
