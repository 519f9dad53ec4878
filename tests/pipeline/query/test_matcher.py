import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from spacy.matcher import DependencyMatcher
from spacy.tokens import Span, Token
from spacy.vocab import Vocab

from spacy_clbt import ClbtError, GraphMatcher
from spacy_clbt.pipeline.doc.conversion import doc_from_graphs
from spacy_clbt.pipeline.query.operators import OPERATORS
from spacy_clbt.ud import Dep, Graph, Node

VERB = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"POS": "VERB"}}


def then(operator, attributes=None, label=None, left="verb", name="other"):
    entry = {"LEFT_ID": left, "REL_OP": operator, "RIGHT_ID": name, "RIGHT_ATTRS": attributes or {}}
    return entry | ({"REL_LABEL": label} if label else {})


def matcher_for(doc, *pattern):
    matcher = GraphMatcher(doc.vocab)
    matcher.add("found", [list(pattern)])
    return matcher


def found(doclike, *pattern):
    matches = matcher_for(doclike, *pattern)(doclike, as_nodes=True)
    return [" ".join(node.form for node in nodes) for _, nodes in matches]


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
    ],
)
def test_bad_patterns_are_explained_and_not_added(patterns, message):
    matcher = GraphMatcher(Vocab())
    with pytest.raises(ClbtError, match=message):
        matcher.add("bad", patterns)
    assert "bad" not in matcher
