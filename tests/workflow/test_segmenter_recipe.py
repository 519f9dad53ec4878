"""The recipe of the shipped segmenter, on a tiny encoder and an invented language."""

import tiny

from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.blank import blank_pipeline
from spacy_clbt.pipeline.doc.storage import load_graphs
from spacy_clbt.pipeline.shipped.segmenting import load_segmenter
from spacy_clbt.workflow import segmenter_recipe
from spacy_clbt.workflow.treebanks import listed_treebanks


def test_its_weights_split_new_text_of_the_language(encoder, tmp_path, monkeypatch):
    # English comes after as many languages as the real recipe has.
    others = {bank.lang: tiny.invented_treebank(1) for bank in listed_treebanks() if bank.learn}
    del others["en"]
    patches = {
        "source_sentences": lambda assets: others | {"en": tiny.invented_treebank(300)},
        "parallel_lines": lambda lang, assets: ["Ana likes tea.", "Luis left!"],
    }
    for name, value in patches.items():
        monkeypatch.setattr(segmenter_recipe, name, value)
    recipe = segmenter_recipe.RECIPE._replace(steps=50, rows=6, rate=0.01, anonymous=0.1)
    segmenter_recipe.train_segmenter(tmp_path, tmp_path / "first", encoder, None, recipe)
    # One step teaches nothing, so all that the second weights know is from the first.
    again = recipe._replace(steps=1, rate=1e-5)
    segmenter_recipe.train_segmenter(
        tmp_path, tmp_path / "weights", encoder, tmp_path / "first", again
    )
    nlp = blank_pipeline("en", "spacy_clbt.learned_tokenizer.v1")
    load_segmenter(nlp.get_pipe("clbt_segmenter"), nlp, tmp_path / "weights")
    gold = tiny.invented_treebank(60, seed=1)
    scores = Comparison(gold, load_graphs(nlp(" ".join(graph.text for graph in gold)))).scores()
    assert scores["Words"].f1 > 0.95
    assert scores["Sentences"].f1 > 0.85  # There is no full stop, so the rule finds none.
    assert "NTREX-128" in str(nlp.meta["sources"])
