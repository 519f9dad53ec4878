"""Enhanced Universal Dependencies for spaCy, also for languages that have no treebank."""

from .about import __version__ as __version__
from .errors import ClbtError
from .pipeline import factories as _factories
from .pipeline.doc.extensions import install_extensions as _install_extensions
from .pipeline.query.matcher import GraphMatcher
from .ud import Arc, Graph, Node, format_conllu, read_conllu

__all__ = ["Arc", "ClbtError", "Graph", "GraphMatcher", "Node", "format_conllu", "read_conllu"]

_install_extensions()
