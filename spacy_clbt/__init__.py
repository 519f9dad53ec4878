"""Enhanced Universal Dependencies for spaCy, also for languages that have no treebank."""

from .errors import ClbtError
from .graph.conllu import format_conllu, read_conllu
from .graph.types import Arc, Graph, Node
from .pipeline import factories as _factories  # noqa: F401
from .pipeline.extensions import install_extensions as _install_extensions
from .pipeline.matcher import GraphMatcher

__version__ = "0.1.0"
__all__ = ["Arc", "ClbtError", "Graph", "GraphMatcher", "Node", "format_conllu", "read_conllu"]

_install_extensions()
