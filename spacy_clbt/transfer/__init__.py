"""Building a pipeline for a new language. Here are the names that the commands take."""

from enum import StrEnum


class Aligner(StrEnum):
    vectors = "vectors"
    statistical = "statistical"


class MapKind(StrEnum):
    shrunk = "shrunk"
    svd = "svd"
    ridge = "ridge"
    gd = "gd"
    identity = "identity"
