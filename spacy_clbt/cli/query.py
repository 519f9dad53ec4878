def query() -> None:
    """Not yet written."""
