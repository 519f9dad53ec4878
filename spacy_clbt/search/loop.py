"""The search: draw a mask, train under it, and tell the controller its score."""

from pathlib import Path

import numpy as np
from spacy import Language
from thinc.api import Config

from ..errors import ClbtError
from ..pipeline.architectures.ace_embedder import sources_of
from ..pipeline.loading import parser_of
from ..pipeline.training.state import collect_state, restore_state
from ..training.checkpoint import State
from .candidates import build_candidates, weight_files
from .controller import Controller, Mask
from .masking import drop_masked, time_sources
from .record import Record, Step, load_record, record_name, without_added_defaults
from .report import say, write_reports
from .settings import read_settings
from .start import ADAPTED, encoder_sources, read_the_sum
from .trainer import Trainer


class Search:
    """A search in `folder`. It resumes what an earlier one with the same config left there."""

    def __init__(self, config: Config, folder: Path, gpu_id: int = -1) -> None:
        self.folder, self.settings = folder, read_settings(config)
        cache = Path(config.interpolate()["paths"].get("cache") or folder / "cache")
        self.nlp = build_candidates(config, self.settings, cache, gpu_id)
        self.trainer = Trainer(self.nlp, config, self.settings, cache)
        data, files = [*self.trainer.train, *self.trainer.gold], weight_files(self.nlp)
        configs = config, without_added_defaults(config)
        paths = [folder / record_name(one, data, files) for one in configs]
        self.path = next(filter(Path.exists, paths), paths[0])
        self.record = load_record(self.path) or self._new_record()
        if self.record.steps:
            say(f"Resuming after step {len(self.record.steps)}, saved in {self.path}")

    def run(self) -> None:
        record, settings = self.record, self.settings
        rates = settings.discount, settings.learn_rate, settings.momentum
        controller = Controller(len(record.sources), *rates)
        for mask, score, _ in record.steps:
            controller.learn(mask, self._priced(mask, score))
        opening = self.opening_masks()
        for number in range(len(record.steps), settings.steps):
            random = np.random.default_rng([self.trainer.seed, number])
            mask = opening[number] if opening[number:] else controller.draw(random, self._may_draw)
            score, weights = self._try(number, mask)
            controller.learn(mask, self._priced(mask, score))
            record.steps.append(Step(mask, score, tuple(controller.probabilities.tolist())))
            if self.best_step() == number:
                record.best = weights
            record.save(self.path)
            self._write_reports()
            say(f"Step {number + 1} of {settings.steps}: {self.describe(mask, score)}")

    def finish(self) -> tuple[Language, str]:
        """Return the best pipeline, cut down to its sources, and a line that describes it."""
        if (best := self.best_step()) is None:
            raise ClbtError("No step kept to the budget. The first never tries to: run more steps.")
        self._write_reports()
        (mask, score, _), weights = self.record.steps[best], self.record.best
        if len(self.trainer.sample) < len(self.trainer.train):
            say(f"Training step {best + 1}'s mask on all {len(self.trainer.train):,} sentences")
            final = self.trainer.run_on_all(mask, weights)
            score, weights = final if final[0] > score else (score, weights)
        restore_state(self.nlp, weights)
        drop_masked(self.nlp, mask)
        return self.nlp, self.describe(mask, score)

    def best_step(self) -> int | None:
        """The first step with the highest score after its price, of those within the budget."""
        values = {
            number: self._priced(mask, score)
            for number, (mask, score, _) in enumerate(self.record.steps)
            if self._affordable(mask)
        }
        return max(values, key=values.__getitem__, default=None)

    def describe(self, mask: Mask, score: float) -> str:
        names, time = " + ".join(self.record.names(mask)), self.record.time(mask)
        return f"development {self.trainer.metric} {score:.2f}, {time:.2f} s/1,000 words, {names}"

    def opening_masks(self) -> list[Mask]:
        """With a start: each encoder alone, each other one beside its own, and all together.

        So the result is never worse on the development set than any of these.
        """
        if not self.settings.start:
            return []
        names = list(dict.fromkeys([ADAPTED, *encoder_sources(self.nlp)]))
        groups = [*({name} for name in names), *({ADAPTED, name} for name in names), set(names)]
        masks = dict.fromkeys(tuple(map(own.__contains__, self.record.sources)) for own in groups)
        return list(filter(self._affordable, masks))

    def _try(self, number: int, mask: Mask) -> tuple[float, State]:
        record = self.record
        if not self.settings.start:
            score, record.last = self.trainer.run_step(number, mask, record.last)
            return score, record.last
        for step in record.steps:
            if step.mask == mask:  # It comes up again if no new one was drawn, and scores the same.
                return step.score, record.best
        return self.trainer.run_step(number, mask, record.last)

    def _new_record(self) -> Record:
        if self.settings.start:
            read_the_sum(self.nlp, self.trainer.train)
        start = collect_state(self.nlp)
        seconds = time_sources(self.nlp, self.trainer.gold)
        record = Record(list(sources_of(parser_of(self.nlp).embedder)), seconds, [], start)
        times = ", ".join(map("{} {:.3f}".format, record.sources, record.seconds))
        say(f"Seconds for 1,000 words: {times}")
        if self.settings.budget and min(record.seconds) > self.settings.budget:
            raise ClbtError(f"No source keeps to the budget of {self.settings.budget} s: {times}.")
        return record

    def _priced(self, mask: Mask, score: float) -> float:
        settings = self.settings
        return score - settings.price * self.record.time(mask) - settings.source_price * sum(mask)

    def _may_draw(self, mask: Mask) -> bool:
        if not self.opening_masks():
            return self._affordable(mask)
        # A start's parser is lost with no encoder, and so low a score would drown all rewards.
        has_encoder = set(self.record.names(mask)) & set(encoder_sources(self.nlp))
        is_new = all(step.mask != mask for step in self.record.steps)
        return bool(has_encoder) and is_new and self._affordable(mask)

    def _affordable(self, mask: Mask) -> bool:
        return self.settings.budget is None or self.record.time(mask) <= self.settings.budget

    def _write_reports(self) -> None:
        write_reports(self.record, self.best_step(), self.trainer.metric, self.folder)
