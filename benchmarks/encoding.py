"""How much of each UD 2.7 treebank's gold graphs survives being encoded and decoded, as ELAS."""

from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.ud import transformed
from spacy_clbt.ud.collapsing import collapse_empty_nodes, collapse_graph, expand_graph
from spacy_clbt.ud.markers import remove_markers, restore_markers
from spacy_clbt.workflow.assets import find_assets

from .data import treebank

if __name__ == "__main__":
    for lang in sorted({path.split("/")[-1][:2] for path in find_assets("*/r2.7/*.conllu")}):
        scores = []
        for split in ("dev", "test"):
            gold = treebank(lang, "2.7", split)
            steps = (remove_markers, collapse_graph, expand_graph, restore_markers)
            both = Comparison(
                *([transformed(g, *s, collapse_empty_nodes) for g in gold] for s in ((), steps))
            )
            scores.append(f"{split} {100 * both.scores()['ELAS'].f1:.2f}")
        print(lang, *scores)
