"""How much of each UD 2.7 treebank's gold graphs survives being encoded and decoded, as ELAS."""

from spacy_clbt.graph.encoding import collapse_empty_nodes, decode_graph, encode_graph
from spacy_clbt.graph.markers import remove_markers, restore_markers
from spacy_clbt.graph.scoring import Comparison
from spacy_clbt.workflow.catalogue import find_assets

from .data import treebank

if __name__ == "__main__":
    for lang in sorted({path.split("/")[-1][:2] for path in find_assets("*/r2.7/*.conllu")}):
        scores = []
        for split in ("dev", "test"):
            gold = treebank(lang, "2.7", split)
            back = (restore_markers(decode_graph(encode_graph(remove_markers(g)))) for g in gold)
            both = Comparison(map(collapse_empty_nodes, gold), map(collapse_empty_nodes, back))
            scores.append(f"{split} {100 * both.scores()['ELAS'].f1:.2f}")
        print(lang, *scores)
