import re
from dataclasses import replace

import pytest
from tiny import TREEBANK

from spacy_clbt import Graph, Node, format_conllu
from spacy_clbt.ud.probabilities import probabilities_to_misc


def names(html):
    return re.findall("<bdi>(.*?)</bdi>", html)


def links(html):
    return set(re.findall('href="(.*?)"', html))


@pytest.mark.parametrize(("size", "pages"), [(2, [2, 2, 1]), (5, [5])])
def test_one_file_holds_every_page(clbt, gold, size, pages):
    html = clbt("view", TREEBANK, "--page-size", size).out
    assert names(html) == list(gold)
    assert [len(names(section)) for section in html.split("<section")[1:]] == pages
    targets = {f"#{name}" for name in re.findall('<section id="(.*?)"', html)}
    assert links(html) == (targets if len(pages) > 1 else set())


def test_a_folder_has_linked_pages_and_replaces_only_such_pages(clbt, gold, tmp_path):
    folder = tmp_path / "pages"
    for size in (1, 2):
        assert clbt("view", TREEBANK, "--page-size", size, "-o", f"{folder}/").error is None
    index, *pages = (path.read_text() for path in sorted(folder.iterdir()))
    assert [name for page in pages for name in names(page)] == list(gold)
    assert links(index) == {"page-1.html", "page-2.html", "page-3.html"}
    assert links(pages[1]) == {"page-1.html", "page-3.html", "index.html"}
    assert links(pages[2]) == {"page-2.html", "index.html"}
    for page in folder.glob("page-*"):
        page.unlink()
    assert "holds index.html" in clbt("view", TREEBANK, "-o", folder).error


def test_the_least_sure_come_first_under_their_own_numbers(clbt, tmp_path):
    word = Node("1", "a", head=0, deprel="root")
    graphs = (Graph((replace(word, head_probability=p),)) for p in (0.9, None, 0.2, 0.5))
    path = tmp_path / "a.conllu"
    path.write_text("".join(format_conllu(probabilities_to_misc(graph)) for graph in graphs))
    html = clbt("view", path, "--sort", "confidence").out
    assert names(html) == ["3", "4", "1", "2"]
    assert re.findall(r"confidence (\d+)%", html) == ["20", "50", "90"]
    assert "--probabilities" in clbt("view", TREEBANK, "--sort", "confidence").error
