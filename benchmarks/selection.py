"""Do the sentences that `clbt select` picks teach more than random ones?

The pipeline parses the gold words of Hungarian's development file, and its gold trees stand in
for the corrections. The selection is the same for every seed, and the random sample is not.
"""

import random
from functools import cache, partial
from pathlib import Path
from statistics import fmean

import typer

from spacy_clbt import Graph, adapt_pipeline, read_conllu
from spacy_clbt.evaluation.scoring import Comparison, percentages
from spacy_clbt.pipeline.loading import parse_gold_words, use_gpu
from spacy_clbt.pipeline.shipped.loading import load_pipeline
from spacy_clbt.training.selection import select_sentences

from .commands import kept
from .data import treebank


def main(
    pipeline: str,
    size: int = 50,
    seeds: int = 3,
    epochs: float = 7,
    pool: Path | None = None,
    test: Path | None = None,
    gpu_id: int = -1,
) -> None:
    """PIPELINE is one for the pool's language, such as hu. --pool and --test replace Hungarian."""
    use_gpu(gpu_id)
    start = cache(partial(load_pipeline, pipeline))
    gold, held_out = (
        list(read_conllu(path)) if path else treebank("hu", "2.16", split)
        for path, split in ((pool, "dev"), (test, "test"))
    )

    def las(parses: list[Graph]) -> float:
        return percentages(Comparison(held_out, parses).scores())["LAS"]

    def select(_: Path) -> list[int]:
        return [place for place, _ in select_sentences(parse_gold_words(start(), gold), size)]

    def measure(places: list[int], seed: int, _: Path) -> dict[str, float]:
        sample = [gold[place] for place in places]
        nlp = adapt_pipeline(start(), sample, epochs=epochs, seed=seed) if sample else start()
        words = sum(len(graph.words) for graph in sample)
        return {"LAS": las(list(parse_gold_words(nlp, held_out))), "words": words}

    folder = "selection/" + "-".join(Path(p).name for p in (pipeline, pool, test) if p)
    print(f"Before: LAS {kept(f'{folder}/before', partial(measure, [], 0))['LAS']:.2f}")
    selected = kept(f"{folder}/sentences-{size}", select)
    runs: dict[str, list[dict[str, float]]] = {"selected": [], "random": []}
    for seed in range(seeds):
        drawn = random.Random(seed).sample(range(len(gold)), size)
        for kind, places in (("selected", selected), ("random", drawn)):
            run = kept(f"{folder}/{kind}-{size}-{epochs:g}-{seed}", partial(measure, places, seed))
            print(f"Seed {seed}, {kind}: LAS {run['LAS']:.2f}, {run['words']:,} words", flush=True)
            runs[kind].append(run)
    for kind, found in runs.items():
        scores, words = ([run[key] for run in found] for key in ("LAS", "words"))
        spread = f"{min(scores):.2f} to {max(scores):.2f}"
        print(f"{size} {kind}: mean LAS {fmean(scores):.2f} ({spread}), {fmean(words):,.0f} words")


if __name__ == "__main__":
    typer.run(main)
