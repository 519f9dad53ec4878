from dataclasses import replace

import pytest
import tiny
from hypothesis import assume, given
from hypothesis import strategies as st
from spacy.matcher import DependencyMatcher
from spacy.tokens import Span, Token
from spacy.vocab import Vocab

from spacy_clbt import ClbtError, GraphMatcher, read_conllu
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.query.search import OPERATORS
from spacy_clbt.ud import Dep, Graph, Node

VERB = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB"}}


def then(operator, attributes=None, label=None, left="verb", name="other", op=None):
    entry = {"LEFT_ID": left, "REL_OP": operator, "RIGHT_ID": name, "RIGHT_ATTRS": attributes or {}}
    return entry | ({"REL_LABEL": label} if label else {}) | ({"OP": op} if op else {})


def matcher_for(doc, *pattern):
    matcher = GraphMatcher(getattr(doc, "vocab", None))
    matcher.add("found", [list(pattern)])
    return matcher


def found(doclike, *pattern):
    matches = matcher_for(doclike, *pattern)(doclike, as_nodes=True)
    return [" ".join(node.form if node else "-" for node in nodes) for _, nodes in matches]


@pytest.fixture
def docs(nlp, gold):
    return {name: doc_from_graphs(nlp.vocab, [graph]) for name, graph in gold.items()}


@st.composite
def trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(2, 6)) + 1)))
    heads = {w: draw(st.sampled_from(order[:i])) if i else 0 for i, w in enumerate(order)}
    nodes = []
    for word, head in sorted(heads.items()):
        label = draw(st.sampled_from(["nsubj", "obj"])) if head else "root"
        form, deps = draw(st.sampled_from("ab")), (Dep(str(head), label),)
        nodes.append(Node(str(word), form, upos="VERB", head=head, deprel=label, deps=deps))
    return Graph(tuple(nodes))


@pytest.mark.parametrize("operator", OPERATORS)
@given(
    st.lists(trees(), min_size=1, max_size=2),
    st.sampled_from(list(OPERATORS)),
    st.sampled_from(["verb", "other"]),
    st.sampled_from([{}, {"ORTH": "a"}, {"DEP": {"IN": ["obj", "ROOT"]}}]),
)
def test_on_trees_it_finds_what_spacys_matcher_does(operator, graphs, second, left, attributes):
    doc = doc_from_graphs(Vocab(), graphs)
    # spaCy takes a sentence to be its root's edges, and can miss those of a non-projective tree.
    assume(
        all((s.root.left_edge.i, s.root.right_edge.i + 1) == (s.start, s.end) for s in doc.sents)
    )
    pattern = [VERB, then(operator, attributes), then(second, left=left, name="third")]
    stock = DependencyMatcher(doc.vocab)
    stock.add("found", [pattern])
    # In spaCy a root is its own head, which makes it a sibling of its children.
    lefts = [place for place, op in ((0, operator), (left == "other", second)) if "$" in op]
    expected = [m for m in stock(doc) if all(doc[m[1][place]].dep_ != "ROOT" for place in lefts)]
    assert sorted(matcher_for(doc, *pattern)(doc)) == sorted(expected)


@st.composite
def graphs(draw):
    """Any arcs at all, with cycles and parallel arcs."""
    size = draw(st.integers(2, 5))
    arcs = st.builds(
        Dep, st.integers(0, size).map(str), st.sampled_from(["nsubj", "obj"]), st.none()
    )
    words = (
        draw(st.tuples(st.sampled_from("ab"), st.lists(arcs, max_size=3))) for _ in range(size)
    )
    rows = enumerate(words, 1)
    return Graph(tuple(Node(str(i), form, deps=tuple(deps)) for i, (form, deps) in rows))


@st.composite
def patterns(draw):
    attributes = st.sampled_from([{}, {}, {"ORTH": "a"}])
    pattern = [{"RIGHT_ID": "0", "RIGHT_ATTRS": draw(attributes)}]
    for number in range(1, draw(st.integers(2, 5))):
        operator, left = draw(st.sampled_from([">", "<", ">>"])), draw(st.integers(0, number - 1))
        label = draw(st.sampled_from([None, "nsubj", "obj"]))
        op = draw(st.sampled_from([None, "?", "!", "&"]))
        pattern.append(then(operator, draw(attributes), label, str(left), str(number), op))
    return pattern


def brute_force(graph, pattern, entry, word):
    """Every way to give words to an entry and those that hang on it, from the definitions."""
    if entry["RIGHT_ATTRS"].get("ORTH", word.form) != word.form:
        return []
    ways = [{entry["RIGHT_ID"]: int(word.id) - 1}]
    for child in (other for other in pattern if other.get("LEFT_ID") == entry["RIGHT_ID"]):
        fitting = (a for a in graph.arcs if a.head and child.get("REL_LABEL", a.label) == a.label)
        pairs = {(arc.head, arc.dependent) for arc in fitting}
        for _ in graph.words if child["REL_OP"] == ">>" else ():
            pairs |= {(a, d) for a, b in pairs for c, d in pairs if b == c}
        pairs = {pair[::-1] for pair in pairs} if child["REL_OP"] == "<" else pairs
        others = [other for other in graph.words if other != word and (word, other) in pairs]
        below = [way for other in others for way in brute_force(graph, pattern, child, other)]
        by_op = {None: below, "?": below or [{}], "!": [{}] * (not below), "&": [{}] * bool(below)}
        ways = [way | more for way in ways for more in by_op[child.get("OP")]]
    return ways


@given(st.lists(graphs(), min_size=4, max_size=4), patterns())
def test_optional_and_negated_entries_match_as_by_brute_force(some, pattern):
    shown = ["0"]
    for entry in pattern[1:]:
        shown += [entry["RIGHT_ID"]] * (entry.get("OP", "?") == "?" and entry["LEFT_ID"] in shown)
    matcher = matcher_for(None, *pattern)
    for graph in some:
        ways = [way for w in graph.words for way in brute_force(graph, pattern, pattern[0], w)]
        expected = [[way.get(name) for name in shown] for way in ways]
        assert sorted((ids for _, ids in matcher(graph)), key=str) == sorted(expected, key=str)


def test_verb_with_no_subject_and_optional_object(gold, docs):
    pattern = [VERB, then(">", label="nsubj", name="s", op="!"), then(">", label="obj", op="?")]
    assert [match for graph in gold.values() for match in found(graph, *pattern)] == ["Vengo -"]
    doc = docs["contraction"]
    assert [ids for _, ids in matcher_for(doc, *pattern)(doc)] == [[0, None]]
    # The subject is outside the span, but the verbs still have one.
    assert found(docs["shared"][1:], *pattern) == []


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"FEATS": "Number=Sing"}, "ab"),
        ({"FEATS": "Number=Sing|Case=Acc"}, "a"),
        ({"FEATS": {"Case": "Dat", "Person": 3}}, "a"),
        ({"FEATS": {"Case": "Acc,Dat"}}, "a"),
        ({"FEATS": {"Case": None}}, "bd"),
        ({"FEATS": {"Case": {"IN": ["Acc", "Nom"]}}}, "ac"),
        ({"FEATS": {"Case": {"NOT_IN": ["Acc"]}}}, "bcd"),
        ({"MORPH": {"IS_SUPERSET": ["Number=Sing"]}}, "ab"),
        ({"MORPH": "Number=Sing"}, "b"),
        ({"LOWER": "c", "TAG": "X", "LEMMA": {"NOT_IN": ["a"]}}, "c"),
    ],
)
def test_features_match_on_graphs_and_docs(attributes, expected):
    feats = {"a": "Case=Acc,Dat|Number=Sing|Person=3", "b": "Number=Sing", "c": "Case=Nom", "d": ""}
    rows = enumerate(feats, 1)
    graph = Graph(tuple(Node(str(i), f, f, "X", feats=feats[f], head=i - 1) for i, f in rows))
    for given_as in (graph, doc_from_graphs(Vocab(), [graph])):
        assert "".join(found(given_as, {"RIGHT_ID": "w", "RIGHT_ATTRS": attributes})) == expected


def test_graph_from_a_file_gives_places_in_its_words(gold):
    graph = gold["gapping"]
    matcher = matcher_for(graph, {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"LOWER": "luis"}}, then("."))
    assert [[graph.words[i].form for i in ids] for _, ids in matcher(graph)] == [["Luis", "coffee"]]
    with pytest.raises(ClbtError, match="one Doc, Span or Graph at a time"):
        matcher(read_conllu(tiny.TREEBANK))
    with pytest.raises(ClbtError, match="only the tokens of a Doc"):
        found(graph, VERB, then(">", {"ENT_TYPE": "GPE"}))


def test_sentence_with_no_deps_is_searched_by_its_tree(gold):
    plain = Graph(tuple(replace(word, deps=()) for word in gold["shared"].words))
    assert found(plain, VERB, then(">", label="nsubj")) == ["bought Ana"]


def test_shared_subject_is_found_for_both_verbs(nlp):
    doc = nlp("Ana bought and sold books in Lima.")
    matches = matcher_for(doc, VERB, then(">", label="nsubj"))(doc)
    assert matches == [(doc.vocab.strings["found"], [1, 0]), (doc.vocab.strings["found"], [3, 0])]


@pytest.mark.parametrize(
    ("name", "entry", "expected"),
    [
        ("parallel", then(">", label={"REGEX": "^obl:"}), ["left rain", "left wind", "left snow"]),
        ("parallel", then(">", label="obl"), []),
        ("parallel", then(">", label={"IN": ["nsubj", "obj"]}), ["left Luis"]),
        ("relative", then(">", {"LEMMA": "house"}), ["know house", "lives house"]),
        ("relative", then("<<"), ["lives know", "lives house"]),
        ("relative", then(">>", {"POS": "VERB"}, {"NOT_IN": ["acl:relcl"]}), []),
        ("gapping", then(">", label="obj"), ["likes tea", "likes coffee"]),
        ("contraction", then(">>", {"POS": "DET", "LOWER": "el"}), ["Vengo el"]),
    ],
)
def test_labels_cycles_empty_nodes_and_words_inside_tokens(docs, name, entry, expected):
    assert found(docs[name], VERB, entry) == expected


def test_token_indices_leave_out_empty_nodes_and_repeats(docs):
    doc = docs["gapping"]
    assert [ids for _, ids in matcher_for(doc, VERB, then(">", label="obj"))(doc)] == [[1, 2]]
    doc = docs["contraction"]
    assert [ids for _, ids in matcher_for(doc, VERB, then(">>"))(doc)] == [[0, 1], [0, 2], [0, 3]]


def test_entities_extensions_spans_and_callbacks(nlp, gold):
    doc = doc_from_graphs(nlp.vocab, [gold["gapping"], gold["shared"]])
    doc.ents = [Span(doc, 13, 14, "GPE")]
    assert found(doc, VERB, then(">", {"ENT_TYPE": "GPE", "POS": "PROPN"})) == ["bought Lima"]
    Token.set_extension("is_short", getter=lambda token: len(token) == 3, force=True)
    assert found(doc[7:], VERB, then(">", {"_": {"is_short": True}}, "nsubj")) == [
        "bought Ana",
        "sold Ana",
    ]
    matcher, seen = GraphMatcher(doc.vocab), []
    matcher.add("a", [[VERB, then(">", label="nsubj")]], on_match=lambda *a: seen.append(a[2]))
    assert [ids for _, ids in matcher(doc[7:10])] == [[1, 0]]
    assert (seen, len(matcher), "a" in matcher) == ([0], 1, True)
    matcher.remove("a")
    assert matcher(doc) == []


@pytest.mark.parametrize(
    ("patterns", "message"),
    [
        ([VERB], "needs a list of patterns"),
        ([[then(">")]], "entry 1: it must be a dict with RIGHT_ATTRS, RIGHT_ID"),
        ([[VERB, then(">", left="noun")]], "entry 2: LEFT_ID is 'noun'"),
        ([[VERB, then(">", name="verb")]], "an earlier entry is called 'verb'"),
        ([[VERB, then("->")]], "REL_OP is '->'"),
        ([[VERB, then(".", label="obj")]], "follows no arc"),
        ([[VERB, then(">", label=["obj"])]], "REL_LABEL must be a label"),
        ([[VERB, then(">", label={"REGEX": "("})]], "entry 2: missing"),
        ([[VERB, then(">", {"COLOUR": "red"})]], "(?s)entry 2.*COLOUR"),
        ([[VERB, then(">", {"OP": "+"})]], "with no OP"),
        ([[VERB, then(">", op="*")]], "OP is '\\*'"),
        ([[VERB | {"OP": "?"}]], "entry 1: .* It has RIGHT_ID, RIGHT_ATTRS, OP"),
        ([[VERB, then(">", {"FEATS": "Sing"})]], "FEATS must be like"),
        ([[VERB, then(">", {"FEATS": {"Case": ["Acc"]}})]], "Case must be a label"),
    ],
)
def test_bad_patterns_are_explained_and_not_added(patterns, message):
    matcher = GraphMatcher(Vocab())
    with pytest.raises(ClbtError, match=message):
        matcher.add("bad", patterns)
    assert "bad" not in matcher
