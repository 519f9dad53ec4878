from pathlib import Path
from typing import Annotated

from typer import Argument

from ..files import claiming
from .options import Credits, OutputFolder


def assemble(
    checkpoint: Annotated[Path, Argument(help="A folder that `spacy train` wrote.")],
    output: OutputFolder,
    credits: Credits = None,
) -> None:
    """Turn a checkpoint into a complete pipeline, with the frozen weights that it left out."""
    from ..pipeline import loading, saving

    with claiming(output, [checkpoint, credits], folder=True):
        saving.check_destination(output)
        nlp = loading.load_stored(str(checkpoint))
        saving.add_credits(nlp, credits)
        saving.save_pipeline(
            nlp, output, "A Universal Dependencies parser, trained with spacy-clbt."
        )
