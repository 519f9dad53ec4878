"""Enhanced Universal Dependencies for spaCy, also for languages that have no treebank."""

from importlib import import_module
from typing import TYPE_CHECKING

from .about import __version__ as __version__
from .errors import ClbtError
from .pipeline import factories as _factories
from .pipeline.doc.extensions import install_extensions as _install_extensions
from .process import collector_paused as _collector_paused
from .query.matcher import GraphMatcher
from .ud import Arc, Graph, Node, format_conllu, read_conllu

__all__ = ["Arc", "ClbtError", "Graph", "GraphMatcher", "Node", "format_conllu", "read_conllu"]
__all__ += ["adapt_pipeline", "load", "transfer_pipeline"]

if TYPE_CHECKING:
    from .pipeline.shipped.loading import load
    from .pipeline.training.adapting import adapt_pipeline
    from .pipeline.training.transfer_run import transfer_pipeline
else:

    def __getattr__(name: str) -> object:
        """spaCy imports this package for every pipeline, and most need none of these."""
        modules = {
            "adapt_pipeline": "pipeline.training.adapting",
            "load": "pipeline.shipped.loading",
            "transfer_pipeline": "pipeline.training.transfer_run",
        }
        if name not in modules:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        with _collector_paused():
            return getattr(import_module(f".{modules[name]}", __name__), name)


_install_extensions()
