"""Fine-tuning a candidate encoder on the treebank, under the parser of the search's start."""

from collections.abc import Sequence
from pathlib import Path

from thinc.api import fix_random_seed

from ..core.encoder_io import load_pretrained
from ..files import sha256
from ..pipeline.folders import pipeline_folder
from ..pipeline.loading import core_of, load_stored
from ..pipeline.saving import save_pipeline
from ..pipeline.training.swapping import swap_encoder
from ..training.adaptation import WORDS_PER_BATCH, fine_tune
from ..training.batches import count_batches
from ..training.checkpoint import Checkpoint, run_digest
from ..ud import Analysis, Graph, format_conllu
from .report import say
from .settings import Encoder

_RATE, _RATE_SCALE = 0.001, 0.1


def tuned_pipeline(
    encoder: Encoder, start: str, treebank: Sequence[Graph], updates: int, cache: Path
) -> Path:
    """The folder of `start` with this encoder in place of its own. It is trained once, resumably.

    So the encoder has heads to learn under that know more than a small treebank can teach.
    """
    updates = max(updates, count_batches((len(g.words) for g in treebank), WORDS_PER_BATCH))
    stored = sorted(pipeline_folder(start).glob("*/*.safetensors"))
    facts = [encoder.name, encoder.layers, encoder.tune, updates, *map(sha256, stored)]
    run = run_digest([*facts, *map(format_conllu, treebank)])
    if (folder := cache / f"tuned-{run[:12]}").exists():
        return folder
    say(f"Tuning {encoder.name} on the treebank")
    fix_random_seed(0)
    nlp, name = load_stored(start), str(encoder.name)
    own = load_pretrained(name, encoder.published_layers())
    swap_encoder(nlp, name, own, treebank, _RATE_SCALE)
    parser, gold = core_of(nlp), list(map(Analysis.of, treebank))
    parser.network.add_labels(gold)
    checkpoint = Checkpoint(folder.with_suffix(".checkpoint"), run)
    with own.tuning(encoder.tune, masked=0):
        fine_tune(parser, list(map(parser.example, gold)), updates, _RATE, checkpoint=checkpoint)
    save_pipeline(nlp, folder, "A candidate of an ACE search.")
    checkpoint.path.unlink(missing_ok=True)
    return folder
