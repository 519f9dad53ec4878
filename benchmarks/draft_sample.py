"""Label the embedded sample with the real pipelines. Run it after `make` has built them."""

from pathlib import Path

from spacy_clbt.files import writing
from spacy_clbt.graph.conllu import format_valid_conllu
from spacy_clbt.pipeline.streams import parse_file
from spacy_clbt.training.assembly import load_pipeline, parser_of

SAMPLE = Path("assets/sample")
SPLITS = {
    "en": {"train": slice(0, 240), "dev": slice(240, 270), "test": slice(270, None)},
    "es": {"test": slice(270, None)},
}

if __name__ == "__main__":
    for lang, splits in SPLITS.items():
        nlp = load_pipeline(f"pipelines/{lang}_clbt_dep")
        if parser_of(nlp).notice:
            raise SystemExit("The sample must be labelled by the real pipelines.")
        sentences = list(
            format_valid_conllu(parse_file(nlp, SAMPLE / f"{lang}.txt", "lines", None))
        )
        for split, part in splits.items():
            with writing(SAMPLE / f"{lang}-{split}.conllu") as out:
                out.writelines(sentences[part])
