"""The `clbt` command. Each subcommand imports what it needs when it runs, to start quickly."""

import io
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer
from safetensors import SafetensorError

from ..about import __version__
from ..errors import ClbtError
from .adapt import adapt
from .align import align
from .assemble import assemble
from .build import build
from .convert import convert
from .distill import distill
from .evaluate import evaluate
from .fetch import fetch, fetch_treebank
from .languages import languages
from .package import install, package
from .parse import parse
from .query import query
from .recipe import recipe
from .score import score
from .search import search
from .select import select
from .transfer import transfer
from .view import view

app = typer.Typer(
    help="Enhanced Universal Dependencies for spaCy, also for languages with no treebank.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_COMMANDS: list[Any] = [parse, languages, build, query, view, select, convert, score, evaluate]
for _command in [*_COMMANDS, align, transfer, adapt, distill]:
    app.command()(_command)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(search)
for _step in (fetch, fetch_treebank, recipe, assemble, package, install):
    app.command(rich_help_panel="Steps of the workflows")(_step)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"spacy-clbt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    pass


@contextmanager
def _checked_output() -> Iterator[None]:
    """Raise an error unless all that was printed is written."""
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # With PYTHONUNBUFFERED, the rest of a write that fills the disk would just be dropped.
        raw = io.FileIO(sys.stdout.fileno(), "w", closefd=False)
        encoding = sys.stdout.encoding
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), encoding, line_buffering=True)
    try:
        yield
    finally:
        try:
            print(end="", flush=True)
        except OSError:  # Python must not try again on the way out.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        with _checked_output():
            app(prog_name="clbt")
    except BrokenPipeError:  # The reader has had enough, as `head` has.
        sys.exit(1)
    except (ClbtError, SafetensorError) as error:  # The second, when weights fill the disk.
        sys.exit(f"Error: {error}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        sys.exit(f"Error: {cause}")
