"""The error for what a user can mend, and the check on stored formats."""


class ClbtError(ValueError):
    """Bad input or set-up. The message names the cause, so the commands print it alone."""


def check_format(what: str, found: object, newest: int) -> None:
    """Refuse stored data that a later release wrote, or that has no format version."""
    if not isinstance(found, int):
        raise ClbtError(f"{what} has no format version: it is damaged, or not spacy-clbt's.")
    if found > newest:
        raise ClbtError(
            f"{what} has format version {found}, but this spacy-clbt reads up to {newest}. "
            "Upgrade spacy-clbt."
        )
