import ast
from importlib.metadata import distribution

import pytest
import spacy
from tiny import ROOT

LAYERS = [
    "cli",
    "corpora",
    "workflow",
    "search",
    "transfer",
    "training",
    "pipeline",
    "models",
    "lang",
    "graph",
]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level != 1 and node.module:
            yield node.module.removeprefix("spacy_clbt.").split(".")[0]


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_down(layer):
    used = {name for path in (ROOT / "spacy_clbt" / layer).glob("*.py") for name in imports(path)}
    assert used
    assert used.isdisjoint([*LAYERS[: LAYERS.index(layer)], "udtools"])


def test_graph_core_needs_no_framework():
    # types.py names spaCy's Token, for the type checker only.
    paths = [path for path in (ROOT / "spacy_clbt/graph").glob("*.py") if path.name != "types.py"]
    assert {name for path in paths for name in imports(path)}.isdisjoint(
        {"spacy", "thinc", "torch"}
    )


def test_each_entry_point_is_the_function_registered_under_its_name():
    entries = [e for e in distribution("spacy-clbt").entry_points if e.name.endswith(".v1")]
    assert len(entries) > 10
    for entry in entries:
        function = entry.load()
        registry = getattr(spacy.registry, entry.group.removeprefix("spacy_"))
        assert registry.get_all()[entry.name] is function
