"""Finding the files that a user's folder stands for."""

from collections.abc import Callable, Iterator
from pathlib import Path

from ..errors import warn


def files_in(
    folder: Path,
    is_wanted: Callable[[Path], bool],
    is_entered: Callable[[Path], bool] = bool,
    skip: Path | None = None,
) -> list[Path]:
    """In and under it, in order. A warning names all else, but for what is hidden or in `skip`."""
    found = list(_walk(folder, is_entered, skip and skip.resolve()))
    files = [path for path in found if not path.is_dir() and is_wanted(path)]
    if others := sorted(set(found) - set(files)):
        names = (path.relative_to(folder).as_posix() + "/" * path.is_dir() for path in others)
        warn(f"Passed over in {folder}: {', '.join(names)}")
    return files


def _walk(folder: Path, is_entered: Callable[[Path], bool], skip: Path | None) -> Iterator[Path]:
    """A link to a folder is not followed, as it may lead in a circle."""
    for path in sorted(folder.iterdir()):
        if not path.name.startswith(".") and not (path.is_dir() and path.resolve() == skip):
            enters = path.is_dir() and not path.is_symlink() and is_entered(path)
            yield from _walk(path, is_entered, skip) if enters else [path]
