import copy

import pytest
import spacy
import tiny
import torch
from oracles import assert_well_formed

from spacy_clbt import ClbtError, transfer_pipeline

pytestmark = pytest.mark.filterwarnings("ignore:Too few", "ignore:The encoder hardly")

SIDES = [
    (tiny.SAMPLE / name).read_text(encoding="utf-8").splitlines()[:20]
    for name in ("en.txt", "es.txt")
]
PAIRS = list(zip(*SIDES, strict=True))


@pytest.mark.parametrize("self_train", [False, True])
def test_given_pipeline_does_not_change_even_if_the_new_one_trains_on(pipeline, self_train):
    source = spacy.load(pipeline)
    source.meta.update(performance={"dep_las": 0.9}, sources=[{"license": "MIT"}])
    stored, meta = source.to_bytes(), copy.deepcopy(source.meta)
    nlp = transfer_pipeline(source, "es", zip(*SIDES, strict=True), self_train=self_train)
    learned_from = {"name": "the parallel text", "license": "unknown"}
    assert (nlp.meta["lang"], nlp.meta["sources"]) == ("es", [*meta["sources"], learned_from])
    assert "performance" not in nlp.meta
    assert nlp.meta["transfer"]["report"][0] == "Sentence pairs: 20 used, 0 skipped"
    assert ("LAS" in nlp.meta["transfer"]["report"][-1]) == self_train
    tiny.train(nlp, 1)
    assert source.meta == meta
    assert source.to_bytes() == stored


def test_paths_give_what_pairs_in_memory_give(pipeline, nlp, tmp_path):
    (table := tmp_path / "a.tsv").write_text("\n".join(map("\t".join, PAIRS)), encoding="utf-8")
    files = [str(tmp_path / "en"), tmp_path / "es"]
    for name, side in zip(("en", "es"), SIDES, strict=True):
        (tmp_path / name).write_text("\n".join(side), encoding="utf-8")
    calls = [(nlp, PAIRS), (pipeline, str(table)), (str(pipeline), files)]
    results = [transfer_pipeline(source, "es", text, self_train=False) for source, text in calls]
    first, *others = (result.get_pipe("clbt_projector").weight for result in results)
    assert not torch.equal(first, torch.eye(tiny.WIDTH))
    assert all(torch.equal(first, other) for other in others)
    results[0].to_disk(tmp_path / "saved")
    assert_well_formed(doc := spacy.load(tmp_path / "saved")("Vengo del mercado."))
    assert "2-3\tdel" in doc._.conllu


def test_pipeline_that_cannot_be_a_source_is_named(tmp_path):
    with pytest.raises(ClbtError, match="has no dep_graph"):
        transfer_pipeline(spacy.blank("en"), "es", PAIRS)
    with pytest.raises(ClbtError, match="nowhere"):
        transfer_pipeline(tmp_path / "nowhere", "es", PAIRS)
