"""The layout: imports point down the list of layers, and no files import each other."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from importlib.metadata import distribution, packages_distributions
from importlib.util import resolve_name

import pytest
import spacy
from tiny import ROOT

# Those in one string do not import each other. The last are single files that all may use.
LAYERS = [
    *("cli", "bulk", "workflow", "search", "pipeline", "transfer", "training", "pretrained"),
    *("core", "runtime", "nn", "lemmas", "segment", "decode", "query evaluation render", "ud"),
    *("files", "about batching errors process"),
]
RANKS = {name: rank for rank, names in enumerate(LAYERS) for name in names.split()}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "spacy_clbt").rglob("*.py")
}


def imports(module):
    """All that a file imports, also inside functions and for the type checker."""
    package = ".".join(FILES[module].relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            for name in (f"{source}.{alias.name}" for alias in node.names):
                yield source if source in FILES and name not in FILES else name


IMPORTS = {module: set(imports(module)) for module in FILES}


def layer(module):
    return [*module.split("."), "__main__"][1]


def used_by(*layers):
    return {name for module in FILES if layer(module) in layers for name in IMPORTS[module]}


@pytest.mark.parametrize("name", sorted(set(map(layer, FILES)) - {"__main__"}))
def test_imports_point_down(name):
    others = {layer(used) for used in used_by(name) if used in FILES} - {name}
    assert [other for other in others if RANKS.get(other, -1) <= RANKS[name]] == []


def test_no_files_import_each_other():
    graph = {module: used & FILES.keys() for module, used in IMPORTS.items()}
    order = list(TopologicalSorter(graph).static_order())
    assert order.index("spacy_clbt.ud.nodes") < order.index("spacy_clbt.cli")


def test_parsing_imports_no_training_code():
    reached = ["spacy_clbt.pipeline.factories", "spacy_clbt.cli.parse", "spacy_clbt.cli.view"]
    for module in reached:
        reached += IMPORTS[module] & FILES.keys() - set(reached)
    assert "spacy_clbt.nn.parser" in reached
    unwanted = ("spacy_clbt.search", "spacy_clbt.pipeline.training", "spacy_clbt.transfer.")
    assert [module for module in reached if module.startswith(unwanted)] == []


def test_core_needs_no_framework_and_knows_no_doc():
    used = used_by("ud", "decode", "evaluation", "render")
    frameworks = {name for name in used if name.startswith(("spacy.", "thinc", "torch"))}
    assert frameworks == {"spacy.tokens.Token"}  # for the type checker
    below = used_by(
        *(name for name in RANKS if RANKS[name] > RANKS["pipeline"] and name != "query")
    )
    assert {name.rpartition(".")[2] for name in below}.isdisjoint({"Doc", "Language", "Example"})


def test_network_imports_no_rule():
    rules = ("validity", "majority", "prepositions", "enhancer", "punctuation", "rules")
    assert [name for name in used_by("nn") if name.rpartition(".")[2] in rules] == []


def test_no_private_names_of_other_libraries_and_no_gpl():
    foreign = {name for name in used_by(*RANKS) if not name.startswith(("spacy_clbt", "__future"))}
    assert "torch" in foreign
    assert [name for name in foreign if "._" in name or name.startswith("udtools")] == []


def test_each_entry_point_is_the_function_registered_under_its_name():
    entries = [e for e in distribution("spacy-clbt").entry_points if e.name.endswith(".v1")]
    assert len(entries) > 10
    for entry in entries:
        function = entry.load()
        registry = getattr(spacy.registry, entry.group.removeprefix("spacy_"))
        assert registry.get_all()[entry.name] is function


def test_every_library_that_is_imported_is_required():
    owners = packages_distributions()
    required = {
        _plain(re.split(r"[^\w.-]", line)[0]) for line in distribution("spacy-clbt").requires
    }
    tops = {name.partition(".")[0] for name in used_by(*RANKS)} - sys.stdlib_module_names
    # Dask requires the first itself. The second is an extra that is not installed here.
    for top in tops - {"spacy_clbt", "distributed", "eflomal"}:
        assert required & set(map(_plain, owners[top])), top


def _plain(name):
    return name.lower().replace("_", "-")
