"""A word's LEMMA, UPOS, XPOS and FEATS as the attributes of its token, and back."""

from collections.abc import Sequence
from dataclasses import replace

from spacy.parts_of_speech import IDS as POS_IDS
from spacy.tokens import Token

from ...ud import Analysis, as_column
from ...ud.rules import as_morph


def top_words(heads: Sequence[int | None], tokens: Sequence[int]) -> dict[int, int]:
    """For each token, the row of its word that is nearest the root. Their arcs form no cycle."""

    def depth(row: int) -> int:
        steps = 0
        while head := heads[row]:
            row, steps = head - 1, steps + 1
        return steps

    top: dict[int, int] = {}
    for row, token in enumerate(tokens):
        if token not in top or depth(row) < depth(top[token]):
            top[token] = row
    return top


def write_attributes(token: Token, words: Analysis, row: int, fill_tag: bool) -> None:
    """A lemma, tag or features that the token already has are kept.

    With `fill_tag`, UPOS stands in for a missing XPOS.
    """
    if not given_tag(token):
        token.tag_ = words.xpos[row] or (fill_tag and words.upos[row]) or ""
    if not token.lemma:
        token.lemma_ = words.lemma[row] or ""
    if not token.has_morph():
        token.set_morph(as_morph(words.feats[row]))  # type: ignore[attr-defined]
    token.pos = _as_pos(words.upos[row])


def with_changes(analysis: Analysis, tokens: list[Token], word_tokens: Sequence[int]) -> Analysis:
    """The analysis with what other components have set. An unset attribute changes nothing."""
    words, changes = analysis.words, []
    for place, row in top_words(words.head, word_tokens).items():
        token = tokens[place]
        if token.lemma and token.lemma_ != words.lemma[row] and _fits(token, words.form[row]):
            changes.append(("lemma", row, given_lemma(token)))
        if token.pos and token.pos != _as_pos(words.upos[row]):
            changes.append(("upos", row, token.pos_))
        if token.tag and token.tag_ != (words.xpos[row] or words.upos[row]):
            changes.append(("xpos", row, _as_xpos(token.tag_)))
        if token.has_morph() and as_morph(str(token.morph)) != as_morph(words.feats[row]):
            changes.append(("feats", row, given_feats(token)))
    columns = {name: list(getattr(analysis, name)) for name, _, _ in changes}
    for name, row, value in changes:
        columns[name][row if words is analysis else analysis.id.index(words.id[row])] = value
    return replace(analysis, **columns) if changes else analysis  # type: ignore[arg-type]


def given_lemma(token: Token) -> str | None:
    return as_column(" ".join(token.lemma_.split()))


def given_tag(token: Token) -> str | None:
    """The token's tag, unless an earlier parse put its UPOS there for want of an XPOS."""
    return None if token.dep and token.tag_ == token.pos_ else _as_xpos(token.tag_)


def given_feats(token: Token) -> str | None:
    return (as_morph(str(token.morph)) or None) if token.has_morph() else None


def _as_pos(upos: str | None) -> int:
    return POS_IDS.get(upos or "", POS_IDS["X"])


def _as_xpos(tag: str) -> str | None:
    return as_column("_".join(tag.split()))


def _fits(token: Token, form: str) -> bool:
    """Whether the token's lemma can be the word's. Lemmatisers give "del" or "de el" for `del`."""
    lemma = token.lemma_.lower()
    return form == " ".join(token.text.split()) or not (lemma == token.text.lower() or " " in lemma)
