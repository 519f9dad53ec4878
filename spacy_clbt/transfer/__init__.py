"""Carrying a parser to a new language with parallel text. The commands take these names."""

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
