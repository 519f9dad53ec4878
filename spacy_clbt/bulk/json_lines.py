"""`--format jsonl`: one object for each of the user's documents."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..ud import Graph
from ..ud.probabilities import mean_probability
from .documents import Document
from .offsets import Places

# Some readers of lines break at the first three, and UTF-8 cannot hold the others.
_UNSAFE = re.compile("[\x85\u2028\u2029\ud800-\udfff]")


class Exported(NamedTuple):
    """A stretch of a document. Its sentences count characters and tokens from its own start."""

    text: str
    tokens: int
    sentences: list[dict[str, Any]]
    lang: str | None


class JsonLine(NamedTuple):
    text: str
    sentences: int


def export(doc: Doc, graphs: Sequence[Graph], text: str, places: Places) -> Exported:
    starts = {token.idx: places[token.i][0] for token in doc}
    ends = {token.idx + len(token): places[token.i][1] for token in doc}
    sentences = [graph.to_json() for graph in graphs]
    for item in _placed_items(sentences):
        item["start_char"], item["end_char"] = starts[item["start_char"]], ends[item["end_char"]]
    return Exported(text, len(doc), sentences, doc._.language)


def json_line(stretches: Iterable[tuple[Document, Exported | str]]) -> JsonLine:
    """Join the stretches of one document. One that could not be parsed comes with the cause."""
    head: dict[str, Any] = {}
    sentences: list[str] = []
    text, tokens, errors, lang, sure = "", 0, [], None, list[float | None]()
    for document, result in stretches:
        head = head or {"id": document.name, "start_char": document.start}
        if isinstance(result, str):
            errors.append(result)
            text += "" if document.kind == "conllu" else document.text
            continue
        for item in _placed_items(result.sentences):
            item["start_char"] += len(text)
            item["end_char"] += len(text)
            if "token" in item:
                item["token"] += tokens
        lang = lang or result.lang
        sure += (node["head_probability"] for own in result.sentences for node in own["nodes"])
        # As text, a long document's sentences take a fraction of the memory.
        sentences += map(_dumps, result.sentences)
        text, tokens = text + result.text, tokens + result.tokens
    head |= {"lang": lang, "confidence": mean_probability(sure)}
    head |= {"text": text, **({"error": " ".join(errors)} if errors else {})}
    return JsonLine(f'{_dumps(head)[:-1]}, "sents": [{", ".join(sentences)}]}}\n', len(sentences))


def _placed_items(sentences: list[dict[str, Any]]) -> list[dict[str, Any]]:
    items = (item for s in sentences for item in (s, *s["nodes"], *s["ents"]))
    return [item for item in items if item["start_char"] is not None]


def _dumps(value: object) -> str:
    return _UNSAFE.sub(lambda c: f"\\u{ord(c[0]):04x}", json.dumps(value, ensure_ascii=False))
