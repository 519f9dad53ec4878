"""The ACE search against each of its encoders alone. Run the `ace` workflow for the language first.

The seeds share that run's adapted pipeline and tuned candidates, and differ in all that follows.
"""

from functools import cached_property, partial
from pathlib import Path
from statistics import fmean, stdev

import typer
from spacy.util import load_config

from spacy_clbt import read_conllu
from spacy_clbt.evaluation.scoring import Comparison
from spacy_clbt.pipeline.loading import parse_gold_words, use_gpu
from spacy_clbt.pipeline.training.state import restore_state
from spacy_clbt.search.controller import Mask
from spacy_clbt.search.loop import Search
from spacy_clbt.search.masking import set_mask
from spacy_clbt.training.checkpoint import State

from .commands import kept


class _KeepingSearch(Search):
    """It keeps each mask's weights, so that they can be scored on the test set."""

    @cached_property
    def trained(self) -> dict[Mask, tuple[float, State]]:
        return {}

    def _try(self, number: int, mask: Mask) -> tuple[float, State]:
        return self.trained.setdefault(mask, super()._try(number, mask))


def measure(
    lang: str, seed: int, without: list[str], gpu_id: int, scratch: Path
) -> dict[str, list[float]]:
    """Development and test scores: of the masks that open the search, and of the chosen one."""
    data = Path("assets/ace", lang)
    settings = {f"paths.{split}": str(data / f"{split}.conllu") for split in ("train", "dev")}
    settings |= {"paths.tuned": f"training/{lang}_adapted", "nlp.lang": lang}
    config = load_config("configs/ace.cfg", settings | {"system.seed": seed})
    for name in without:
        del config["search"]["encoders"][name]
    search = _KeepingSearch(config, Path(f"training/{lang}_ace"), gpu_id)
    search.run()
    record, test = search.record, list(read_conllu(data / "test.conllu"))

    def scores(mask: Mask) -> list[float]:
        dev, weights = search.trained.get(mask) or search.trainer.run_step(0, mask, record.last)
        restore_state(search.nlp, weights)
        set_mask(search.nlp, mask)
        found = Comparison(test, parse_gold_words(search.nlp, test)).scores()
        return [dev, 100 * found[search.trainer.metric].f1]

    found = {" + ".join(record.names(mask)): scores(mask) for mask in search.opening_masks()}
    singles = (found[name] for name in record.sources if name in found)
    found["The best single source"] = max(singles, key=lambda both: both[0])
    chosen = record.steps[search.best_step() or 0].mask
    print(f"Seed {seed} chose {(name := ' + '.join(record.names(chosen)))}")
    return found | {"The search": found.get(name) or scores(chosen)}


def main(lang: str = "ta", seeds: str = "0,1,2", without: str = "", gpu_id: int = -1) -> None:
    """`without` lists candidates of configs/ace.cfg to leave out."""
    use_gpu(gpu_id)
    left_out = list(filter(None, without.split(",")))
    stem = "-no-".join([lang, *left_out])
    runs = [
        kept(f"ace/{stem}-{seed}", partial(measure, lang, seed, left_out, gpu_id))
        for seed in map(int, seeds.split(","))
    ]
    print("| | Development | Test |\n| --- | --: | --: |")
    for name in runs[0]:
        columns = zip(*(run[name] for run in runs), strict=True)
        cells = (
            f"{fmean(own):.2f}" + (f" ± {stdev(own):.2f}" if own[1:] else "") for own in columns
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    typer.run(main)
