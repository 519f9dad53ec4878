def select() -> None:
    """Not yet written."""
