"""UD's graphs, CoNLL-U, labels and enhancement rules. Needs neither spaCy nor torch."""

from .analysis import Analysis, transformed
from .conllu import format_conllu, parse_conllu, read_conllu
from .graph import Graph, has_enhanced_graph, has_enhanced_graphs, has_tree, surface_tokens
from .nodes import ROOT, Arc, Dep, Node, Range, as_column, id_order, relation_of, universal
