import re
from dataclasses import replace
from html.parser import HTMLParser
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import TREEBANK

from spacy_clbt.render.drawing import Style, draw
from spacy_clbt.render.layout import arcs_of, stack
from spacy_clbt.ud import Dep, Graph, Node, Range, format_conllu, parse_conllu
from spacy_clbt.ud.probabilities import probabilities_from_misc

SVG = "{http://www.w3.org/2000/svg}"


def arcs(svg, kind):
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    return [g.find(f"{SVG}title").text for g in groups if kind in g.get("class").split()]


def position(svg, text):
    (found,) = (e for e in ElementTree.fromstring(svg).iter(f"{SVG}text") if e.text == text)
    return float(found.get("x")), float(found.get("y"))


def test_tree_is_above_and_added_arcs_are_below(gold):
    svg = draw(gold["relative"])
    assert arcs(svg, "added") == ["obl:in(lives, house)", "ref(house, which)"]
    assert len(arcs(svg, "tree")) == 11
    assert "root(ROOT, know)" in arcs(svg, "tree")
    ys = [position(svg, text)[1] for text in ("root", "acl:relcl", "house", "don't", "ref")]
    assert ys == sorted(ys)
    assert "conj:and(likes, likes)" in arcs(draw(gold["gapping"]), "added")


def test_features_stand_under_their_word_and_above_the_added_arcs(gold):
    nodes = (
        replace(n, feats="Case=Acc|Number=Sing") if n.id == "6" else n
        for n in gold["relative"].nodes
    )
    svg = draw(graph := replace(gold["relative"], nodes=tuple(nodes)))
    places = [position(svg, text) for text in ("house", "6 NOUN", "Case=Acc", "Number=Sing")]
    assert len({x for x, _ in places}) == 1
    ys = [y for _, y in [*places, position(svg, "don't"), position(svg, "ref")]]
    assert all(b - a >= 12 for a, b in pairwise(ys))
    assert ">Case=Acc<" not in draw(graph, Style(features=False))


def test_only_the_least_sure_fifth_is_marked_when_most_arcs_are_unsure():
    words = (
        Node(str(i + 1), f"w{i}", head=i, deprel="dep", head_probability=1 - i / 10)
        for i in range(10)
    )
    graph = Graph(tuple(words))
    assert arcs(draw(graph), "unsure") == ["dep(w7, w8), 20.0%", "dep(w8, w9), 10.0%"]
    assert draw(graph).count('stroke-width="0.8"') == 5
    assert len(arcs(draw(graph, Style(unsure_below=0.8)), "unsure")) == 7


def test_right_to_left_sentences_start_on_the_right():
    for forms, sign in ((["one", "two"], 1), (["אחד", "שתיים"], -1)):
        svg = draw(Graph((Node("1", forms[0]), Node("2", forms[1]))))
        assert sign * (position(svg, forms[1])[0] - position(svg, forms[0])[0]) > 0


@given(st.lists(st.sets(st.integers(0, 6), max_size=3), min_size=6, max_size=6))
def test_no_arc_hides_another(heads):
    deps = [tuple(Dep(str(head), "dep") for head in sorted(own)) for own in heads]
    graph = Graph(tuple(Node(str(i), "a", deps=own) for i, own in enumerate(deps, 1)))
    stack(lines := arcs_of(graph))
    for a, b in combinations(lines, 2):
        assert a.level != b.level or a.span[1] <= b.span[0] or b.span[1] <= a.span[0]
        assert all(a.offsets[place] != b.offsets.get(place) for place in a.offsets)
    assert len(arcs(draw(graph), "added")) == sum(map(len, heads))


class Tags(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.seen, self.text = set(), ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.seen |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


def test_users_text_stays_text_and_the_page_needs_nothing_else(clbt, gold, tmp_path):
    mark = """</title>"'><i/onload=x>&amp;"""
    word = Node(
        "1", mark, mark, mark, mark, mark, head=0, deprel=mark, deps=(Dep("0", "dep:" + mark),)
    )
    words = (word, replace(word, id="2", form="\x07"))
    graph = Graph(words, (Range(1, 2, mark),), (f"# sent_id = {mark}",))
    assert len(arcs(draw(graph), "arc")) == 4
    (path := tmp_path / "<u>.conllu").write_text(format_conllu(graph))
    assert clbt("view", path, "-o", tmp_path / "page.html").error is None
    page = Tags((tmp_path / "page.html").read_text())
    assert mark in page.text
    assert "<u>.conllu" in page.text
    for seen in (page.seen, Tags(graph._repr_html_()).seen):
        assert "svg" in seen
        assert seen.isdisjoint({"i", "u", "onload", "script", "link", "src", "href"})


def test_probabilities_travel_in_misc_and_mark_unsure_arcs(clbt, pipeline, nlp, tmp_path):
    (text := tmp_path / "a.txt").write_text(sentence := "Tea of rain sold which Luis because.")
    clbt("parse", pipeline, text, "--probabilities", "-o", parsed := tmp_path / "a.conllu")
    (graph,) = map(probabilities_from_misc, parse_conllu(parsed.read_text()))
    view = nlp(sentence)._.dep_graph
    assert [n.deps for n in graph.nodes] == [n.deps for n in view.nodes]
    limit = sorted(word.head_probability for word in graph.words)[3]
    page = clbt("view", parsed, "--unsure-below", limit)
    assert (page.out.count('class="arc tree unsure"'), page.err) == (3, "")
    assert view._repr_html_().count("<svg") == 1
    assert "Prob=" not in clbt("parse", pipeline, parsed).out
    assert len(re.findall("HeadProb", clbt("parse", pipeline, parsed, "--probabilities").out)) == 8


def test_view_explains_what_it_cannot_show(clbt, tmp_path):
    assert "--probabilities" in clbt("view", TREEBANK).err
    (empty := tmp_path / "a.conllu").write_text("\n")
    (page := tmp_path / "a.html").write_text("earlier")
    with pytest.warns(UserWarning, match="no sentence"):
        clbt("view", empty, "-o", page)
    assert "would replace" in clbt("view", empty, "-o", empty).error
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == ["\n", "earlier"]
