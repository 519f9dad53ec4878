"""Fine-tuning a candidate encoder on the treebank, under the parser of the search's start."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import torch
from thinc.api import fix_random_seed

from ..files import sha256
from ..nn.least_squares import Sums, fit_ridge
from ..pipeline.blank import facts_code
from ..pipeline.encoder_io import load_pretrained
from ..pipeline.folders import pipeline_folder
from ..pipeline.loading import load_stored, parser_of
from ..pipeline.saving import save_pipeline
from ..training.checkpoint import Checkpoint
from ..training.corpus import count_batches, make_example
from ..training.loop import fine_tune
from ..training.swapping import encoded, parser_inputs, swap_encoder
from ..ud import Graph, format_conllu
from .report import say
from .settings import Encoder
from .start import sample_words

_WORDS_PER_BATCH = 250
_RATE, _RATE_SCALE = 0.001, 0.1


def tuned_pipeline(
    encoder: Encoder, start: str, treebank: Sequence[Graph], updates: int, cache: Path
) -> Path:
    """The folder of `start` with this encoder in place of its own. It is trained once, resumably.

    So the encoder has heads to learn under that know more than a small treebank can teach.
    """
    updates = max(updates, count_batches(treebank, _WORDS_PER_BATCH))  # At least one epoch.
    stored = sorted(pipeline_folder(start).glob("*/*.safetensors"))
    facts = [encoder.name, encoder.layers, encoder.tune, updates, *map(sha256, stored)]
    run = hashlib.sha256(repr([*facts, *map(format_conllu, treebank)]).encode()).hexdigest()
    if (folder := cache / f"tuned-{run[:12]}").exists():
        return folder
    say(f"Tuning {encoder.name} on the treebank")
    fix_random_seed(0)
    nlp, name = load_stored(start), str(encoder.name)
    own = load_pretrained(name, encoder.published_layers())
    words = sample_words(treebank, facts_code(nlp))
    sides = own.predict(words), parser_inputs(nlp, encoded(nlp, words))
    swap_encoder(nlp, name, own, fit_ridge(Sums.of(*map(torch.cat, sides))), _RATE_SCALE)
    parser_of(nlp).add_labels(treebank)
    examples = [make_example(nlp, graph, False) for graph in treebank]
    checkpoint = Checkpoint(folder.with_suffix(".checkpoint"), run)
    with own.tuning(encoder.tune, masked=0):
        fine_tune(nlp, examples, updates, _WORDS_PER_BATCH, _RATE, checkpoint)
    save_pipeline(nlp, folder, "A candidate of an ACE search.")
    checkpoint.path.unlink(missing_ok=True)
    return folder
