"""Training and scoring the parser under one mask."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spacy import Language, registry
from spacy.training import Example
from spacy.util import resolve_dot_names
from thinc.api import Config, fix_random_seed
from tqdm import tqdm

from ..errors import ClbtError
from ..evaluation.scoring import Comparison
from ..pipeline.components.word_encoder import frozen_encoders
from ..pipeline.doc.trees import annotated_graphs
from ..pipeline.loading import parse_gold_words
from ..training.checkpoint import State
from ..training.loop import Schedule, run_updates
from ..training.state import collect_state, restore_state
from ..ud import has_enhanced_graphs, transformed
from ..ud.collapsing import collapse_graph
from .controller import Mask
from .masking import set_mask
from .settings import Settings
from .start import read_the_mean


class Trainer:
    """Each run depends only on its arguments, so a search can resume in a new process."""

    def __init__(self, nlp: Language, config: Config, settings: Settings, cache: Path) -> None:
        self.nlp, self.config, self.settings, self.cache = nlp, config, settings, cache
        training = nlp.config["training"]
        self.seed: int = training["seed"] or 0
        corpora = resolve_dot_names(nlp.config, [training["train_corpus"], training["dev_corpus"]])
        self.train, self._dev = (list(corpus(nlp)) for corpus in corpora)
        self.gold = [graph for eg in self._dev for graph in annotated_graphs(eg.reference)]
        if not self.gold:
            raise ClbtError("The development set has no sentences, so no mask can be scored.")
        # A treebank with only trees has no ELAS to speak of.
        self.metric = settings.metric if has_enhanced_graphs(self.gold) else "LAS"
        self.sample = self.train
        if settings.sentences and len(self.train) > settings.sentences:
            self.sample = random.Random(self.seed).sample(self.train, settings.sentences)
        self.updates = self._schedule().max_steps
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
        batches = sum(1 for _ in self._schedule().batcher(self.train))
        updates = max(round(self.settings.final_epochs * batches), 1)
        return self._run(self.train, updates, mask, start, self.seed)

    def _run(
        self,
        examples: Sequence[Example],
        updates: int,
        mask: Mask,
        start: State,
        seed: int,
        from_start: bool = False,
    ) -> tuple[float, State]:
        restore_state(self.nlp, start)
        set_mask(self.nlp, mask)
        for encoder in frozen_encoders(self.nlp):
            encoder.fill_cache(self.cache, [*examples, *self._dev], parses=True)
        best, weights = -1.0, start
        if from_start:
            read_the_mean(self.nlp)
            best, weights = self._score(), collect_state(self.nlp, moments=False)
        fix_random_seed(seed)
        schedule = self._schedule(updates)
        progress = run_updates(self.nlp, examples, schedule)
        for done in tqdm(progress, "Training", updates, leave=False, disable=None):
            if done == updates or (schedule.eval_frequency and done % schedule.eval_frequency == 0):
                if (score := self._score()) > best:
                    best, weights = score, collect_state(self.nlp, moments=False)
                else:
                    schedule.optimizer.learn_rate *= self.settings.decay
        return best, weights

    def _score(self) -> float:
        gold, system = self.gold, parse_gold_words(self.nlp, self.gold)
        if self.metric == "LF1":
            # The paper's measure: one label for each pair of words, as the parser learns them.
            sides = ((transformed(g, collapse_graph) for g in side) for side in (gold, system))
            return 100 * Comparison(*sides).scores()["ELAS"].f1
        return 100 * Comparison(gold, system).scores()[self.metric].f1

    def _schedule(self, updates: int | None = None) -> Schedule:
        """`[training]` anew, with its `max_steps` and whatever refers to it set to `updates`."""
        config = self.config.copy()
        if updates:
            config["training"]["max_steps"] = updates
        section: dict[str, Any] = self.nlp.config["training"] | config.interpolate()["training"]
        return Schedule(**registry.resolve({key: section[key] for key in Schedule._fields}))
