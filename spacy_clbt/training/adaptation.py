"""Training a finished parser further."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from thinc.api import fix_random_seed

from ..core.parser import Parser, TrainingExample
from ..decode.calibration import Calibration
from ..evaluation.scoring import Comparison
from ..nn.parser import collect_labels
from ..runtime.sessions import weights_digest
from ..ud import Analysis, Graph, has_tree
from ..ud.name_tags import name_tag
from .batches import count_batches, epochs
from .calibrating import expected_line
from .checkpoint import Checkpoint, run_digest
from .fit import Schedule, fit, ramp

WORDS_PER_BATCH = 250
_EPOCHS, _MIN_UPDATES = 10, 80
# At the whole rate a few sentences make a good parser forget: English falls from 92 LAS to 86 on
# 50 of its own. So it is lowered as far as there is little to learn, and little to learn from.
_RATE, _LOWEST_SHARE, _ENOUGH_WORDS = 0.002, 0.05, 20_000
_SAMPLE = 200  # sentences


def fine_tune(
    parser: Parser,
    examples: Sequence[TrainingExample],
    steps: int,
    rate: float,
    words: int = WORDS_PER_BATCH,
    seed: int = 0,
    checkpoint: Checkpoint | None = None,
) -> None:
    """All that is not frozen learns, at a rate that rises to `rate` and falls to zero."""
    fix_random_seed(seed)
    scales: Any = {encoder: encoder.rate_scale for encoder in parser.encoders.values()}
    batches = map(parser.batch, epochs(examples, words, Random(seed)))
    fit(parser, batches, Schedule(steps, ramp(rate, steps, steps // 10), scales), checkpoint)


def adapt(
    parser: Parser, treebank: Sequence[Graph], passes: float | None, seed: int, state: Path | None
) -> Calibration:
    """Learn the treebank, with its new labels. Return the calibration that is usual after that."""
    fix_random_seed(seed)
    novelty, gold = (
        _novelty(parser, treebank),
        _with_all_name_tags(list(map(Analysis.of, treebank))),
    )
    heads = [*parser.network.heads]
    if "names" not in heads and any(name_tag(misc) for words in gold for misc in words.misc):
        heads, novelty = [*heads, "names"], 1.0
    parser.network.extend(collect_labels(heads, gold))
    examples = list(map(parser.example, gold))
    batches = count_batches(map(len, examples), WORDS_PER_BATCH)
    steps = ceil(passes * batches) if passes else max(_MIN_UPDATES, _EPOCHS * batches)
    rate = _RATE * min(max(novelty**2, sum(map(len, examples)) / _ENOUGH_WORDS, _LOWEST_SHARE), 1)
    facts = [steps, seed, parser.decoding, *gold]
    checkpoint = Checkpoint(state, run_digest([*facts, weights_digest(parser)])) if state else None
    with TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        parser.fill_caches(Path(cache), gold)
        fine_tune(
            parser,
            examples,
            steps,
            rate,
            seed=seed,
            checkpoint=checkpoint,
        )
        parser.caches.clear()
    return expected_line(
        parser.decoding.calibration, treebank, novelty, min(steps / _MIN_UPDATES, 1)
    )


def _with_all_name_tags(treebank: list[Analysis]) -> list[Analysis]:
    """If a treebank marks any name, then a sentence with no `NE=` is known to have none."""
    if not any(name_tag(misc) for sentence in treebank for misc in sentence.misc):
        return treebank
    return [s.but(misc=[misc if name_tag(misc) else "NE=O" for misc in s.misc]) for s in treebank]


def _novelty(parser: Parser, treebank: Sequence[Graph]) -> float:
    """From 0 for trees that the parser already gives, to 1 where it gets half of the arcs wrong."""
    trees = list(filter(has_tree, treebank))
    sample = trees[:: len(trees) // _SAMPLE + 1]
    las = Comparison(sample, parser.parse(sample)).scores()["LAS"].f1
    return float(min(2 * (1 - las), 1) ** 0.75)
