"""Label the embedded sample with the real pipelines. Run it after `make` has built them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from spacy_clbt import format_conllu, read_conllu
from spacy_clbt.files import writing
from spacy_clbt.pipeline.loading import load_stored, parser_of

from .commands import clbt

SAMPLE = Path("assets/sample")
SPLITS = {
    "en": {"train": slice(0, 240), "dev": slice(240, 270), "test": slice(270, None)},
    "es": {"test": slice(270, None)},
}

if __name__ == "__main__":
    for lang, splits in SPLITS.items():
        pipeline = f"pipelines/{lang}_clbt_dep"
        if parser_of(load_stored(pipeline)).notice:
            raise SystemExit("The sample must be labelled by the real pipelines.")
        with TemporaryDirectory() as scratch:
            parsed = Path(scratch, "parsed.conllu")
            clbt("parse", pipeline, SAMPLE / f"{lang}.txt", "--input", "lines", "-o", parsed)
            sentences = list(map(format_conllu, read_conllu(parsed)))
        for split, part in splits.items():
            with writing(SAMPLE / f"{lang}-{split}.conllu") as out:
                out.writelines(sentences[part])
