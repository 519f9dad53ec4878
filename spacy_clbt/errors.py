"""Errors and warnings for users, and the check on stored formats."""

import warnings


class ClbtError(ValueError):
    """Bad input or set-up. The message names the cause, so the commands print it alone."""


def check_format(what: str, found: object, newest: int) -> None:
    """Refuse stored data that a later release wrote, or that has no format version."""
    if not isinstance(found, int):
        raise ClbtError(f"{what} has no format version: it is damaged, or not spacy-clbt's.")
    if found > newest:
        raise ClbtError(f"{what} has format version {found}, above {newest}. Upgrade spacy-clbt.")


def warn(message: str) -> None:
    warnings.warn(message, stacklevel=3)
