"""Training and scoring the parser under one mask."""

import random
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from spacy import Language, registry
from spacy.util import resolve_dot_names
from thinc.api import Config, fix_random_seed, set_dropout_rate

from ..core.parser import Parser
from ..errors import ClbtError
from ..evaluation.scoring import Comparison
from ..pipeline.architectures.networks import torch_shim
from ..pipeline.architectures.shim import torch_settings
from ..pipeline.components.word_encoder import encoders_of
from ..pipeline.doc.trees import annotated_graphs
from ..pipeline.loading import core_of, parser_of
from ..pipeline.training.state import collect_state, restore_state
from ..training.checkpoint import State
from ..training.fit import Schedule, fit
from ..ud import Analysis, Graph, has_enhanced_graphs, transformed
from ..ud.collapsing import collapse_graph
from .controller import Mask
from .masking import set_mask
from .settings import Settings
from .start import read_the_mean

_TRAINING = ("optimizer", "batcher", "max_steps", "dropout", "eval_frequency")


def read_corpus(config: Config, name: str, nlp: Language) -> list[Graph]:
    (corpus,) = resolve_dot_names(config, [name])
    return [graph for eg in corpus(nlp) for graph in annotated_graphs(eg.reference)]


class Trainer:
    """Each run depends only on its arguments, so a search can resume in a new process."""

    def __init__(self, nlp: Language, config: Config, settings: Settings, cache: Path) -> None:
        self.nlp, self.config, self.settings, self.cache = nlp, config, settings, cache
        training = nlp.config["training"]
        self.seed: int = training["seed"] or 0
        self.train = read_corpus(nlp.config, training["train_corpus"], nlp)
        self.gold = read_corpus(nlp.config, training["dev_corpus"], nlp)
        if not self.gold:
            raise ClbtError("The development set has no sentences, so no mask can be scored.")
        # A treebank with only trees has no ELAS to speak of.
        self.metric = settings.metric if has_enhanced_graphs(self.gold) else "LAS"
        self.sample = self.train
        if settings.sentences and len(self.train) > settings.sentences:
            self.sample = random.Random(self.seed).sample(self.train, settings.sentences)
        self.updates = self._training()["max_steps"]
        if self.updates < 1:
            raise ClbtError("[training] needs max_steps: the updates in one step of the search.")

    def run_step(self, number: int, mask: Mask, start: State) -> tuple[float, State]:
        """Train on the sample. Return the best development score, and the weights that had it."""
        if self.settings.start:
            # With one start and one order of batches, two scores differ only by their masks.
            return self._run(self.sample, self.updates, mask, start, self.seed, from_start=True)
        updates = round(self.updates * (self.settings.first_step if number == 0 else 1))
        return self._run(self.sample, max(updates, 1), mask, start, self.seed + number)

    def run_on_all(self, mask: Mask, start: State) -> tuple[float, State]:
        batches = sum(1 for _ in self._training()["batcher"]([graph.words for graph in self.train]))
        updates = max(round(self.settings.final_epochs * batches), 1)
        return self._run(self.train, updates, mask, start, self.seed)

    def _run(
        self,
        treebank: Sequence[Graph],
        updates: int,
        mask: Mask,
        start: State,
        seed: int,
        from_start: bool = False,
    ) -> tuple[float, State]:
        restore_state(self.nlp, start)
        set_mask(self.nlp, mask)
        training = self._training(updates)
        set_dropout_rate(parser_of(self.nlp).embedder, training["dropout"])
        parser, gold = core_of(self.nlp), list(map(Analysis.of, treebank))
        parser.fill_caches(self.cache, [*gold, *map(Analysis.of, self.gold)])
        best, weights, optimizer = -1.0, start, training["optimizer"]
        if from_start:
            read_the_mean(self.nlp)
            best, weights = self._score(parser), collect_state(self.nlp)

        def evaluate(done: int) -> None:
            nonlocal best, weights
            optimizer.step_schedules()
            if done == updates or done % (training["eval_frequency"] or updates) == 0:
                if (score := self._score(parser)) > best:
                    best, weights = score, collect_state(self.nlp)
                else:
                    optimizer.learn_rate *= self.settings.decay

        fix_random_seed(seed)
        examples = list(map(parser.example, gold))
        shuffled = (random.sample(examples, len(examples)) for _ in range(updates))
        batches = chain.from_iterable(map(training["batcher"], shuffled))
        scales: Any = {p.encoder: torch_shim(p.model).rate_scale for p in encoders_of(self.nlp)}
        scales |= dict.fromkeys(parser.sources, 1.0)
        schedule = Schedule(
            updates, lambda _: optimizer.learn_rate, scales, *torch_settings(optimizer)
        )
        fit(parser, map(parser.batch, batches), schedule, after=evaluate)
        return best, weights

    def _score(self, parser: Parser) -> float:
        gold, system = self.gold, parser.parse(self.gold)
        if self.metric == "LF1":
            # The paper's measure: one label for each pair of words, as the parser learns them.
            sides = ((transformed(g, collapse_graph) for g in side) for side in (gold, system))
            return 100 * Comparison(*sides).scores()["ELAS"].f1
        return 100 * Comparison(gold, system).scores()[self.metric].f1

    def _training(self, updates: int | None = None) -> dict[str, Any]:
        """`[training]` anew, with its `max_steps` and whatever refers to it set to `updates`."""
        config = self.config.copy()
        if updates:
            config["training"]["max_steps"] = updates
        section: dict[str, Any] = self.nlp.config["training"] | config.interpolate()["training"]
        return registry.resolve({key: section[key] for key in _TRAINING})
