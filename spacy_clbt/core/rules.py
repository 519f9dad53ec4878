"""From the columns as the heads fill them to an analysis that keeps to UD's rules."""

from collections.abc import Mapping

from ..decode.arcs import Decoding
from ..decode.conventions import OWN
from ..decode.labels import LabelSet
from ..segment.facts import language_facts
from ..ud import Analysis, Dep
from ..ud.agents import with_agents
from ..ud.collapsing import STEP, expand_graph
from ..ud.enhancer import enhance, with_passive_control
from ..ud.majority import as_most_treebanks
from ..ud.markers import restore_markers, with_cases
from ..ud.prepositions import join_prepositions
from ..ud.validity import valid_graph, valid_tree


def with_rules(words: Analysis, labels: Mapping[str, LabelSet], decoding: Decoding) -> Analysis:
    """The CLBT paper's parsers, and others of one language, keep the trees that they give."""
    if labels["tree"].languages and not decoding.keep_tags:
        if labels["tree"].is_unseen(decoding.lang):
            words = join_prepositions(words, language_facts(decoding.lang or "").prepositions)
            words = as_most_treebanks(valid_tree(words))
        words = valid_tree(words)
        if OWN not in labels["tree"].conventions:
            words = with_agents(words, decoding.lang)
    graph = labels.get("graph")
    if not (graph and graph.annotated):  # The tree stands in for the graph.
        deps = map(Dep, map(str, words.head), map(str, words.deprel), words.head_probability)
        words = words.but(deps=[(dep,) for dep in deps])
    return _with_graph(words, graph, decoding) if graph else words


def _with_graph(words: Analysis, labels: LabelSet, decoding: Decoding) -> Analysis:
    # A multilingual parser that knows no graph of this language starts from its tree. Other
    # languages' graphs only propose the arcs to add, and the empty nodes.
    from_tree = labels.is_unseen(decoding.lang)
    if (
        from_tree
        and labels.annotated
        and not any(STEP in d.label for own in words.deps for d in own)
    ):
        rows = zip(map(str, words.head), words.deps, strict=True)
        words = words.but(deps=[tuple(d for d in own if d.head != head) for head, own in rows])
    words = expand_graph(words)
    words = enhance(words) if decoding.ud_rules or from_tree else words
    words = valid_graph(words) if labels.languages else words
    if OWN not in labels.conventions:  # A user's own treebank has the last word.
        words = with_passive_control(words)
    words = with_cases(words, everywhere=decoding.case_labels and from_tree)
    return restore_markers(words, labels.for_language(decoding.lang).conventions.spellings)
