import pytest

from spacy_clbt.ud import Analysis, Dep
from spacy_clbt.ud.agents import with_agents


def tree(text):
    rows = [[*word.split("/"), None][:5] for word in text.split()]
    form, upos, head, deprel, feats = map(list, zip(*rows, strict=True))
    deps = [(Dep(*arc),) for arc in zip(head, deprel, strict=True)]
    heads = list(map(int, head))
    return Analysis.of_words(form, upos=upos, head=heads, deprel=deprel, feats=feats, deps=deps)


@pytest.mark.parametrize(
    ("lang", "text", "agent"),
    [
        ("pl", "zjedzony/ADJ/0/root/Voice=Pass przez/ADP/3/case kota/NOUN/1/obl", "kota"),
        ("pl", "idzie/VERB/0/root przez/ADP/3/case las/NOUN/1/obl", None),
        ("pl", "jedzony/ADJ/0/root/Voice=Pass przez/ADP/3/case rok/NOUN/1/obl:tmod", None),
        ("es", "visto/VERB/0/root/VerbForm=Part por/ADP/3/case Ana/PROPN/1/obl", "Ana"),
        ("es", "ha/AUX/2/aux ido/VERB/0/root/VerbForm=Part por/ADP/4/case pan/NOUN/2/obl", None),
        ("cs", "snědena/ADJ/0/root/Voice=Pass psem/NOUN/1/obl:arg/Case=Ins", "psem"),
        ("cs", "se/PRON/2/expl:pass jede/VERB/0/root vlakem/NOUN/2/obl/Case=Ins", None),
        ("hu", "Anna/PROPN/3/obl által/ADP/1/case írt/VERB/0/root", "Anna"),
        ("zh", "鱼/NOUN/4/nsubj 被/AUX/4/aux:pass 猫/NOUN/4/nsubj 吃/VERB/0/root", "猫"),
        ("zh", "鱼/NOUN/3/nsubj 被/AUX/3/aux:pass 吃/VERB/0/root 头/NOUN/3/obj", None),
    ],
)
def test_agent_is_marked_in_the_tree_and_the_graph(lang, text, agent):
    words = with_agents(tree(text), lang)
    rows = list(zip(words.form, words.deprel, words.deps, strict=True))
    assert [form for form, label, _ in rows if label == "obl:agent"] == [agent] * bool(agent)
    assert all(dep.label == label for _, label, (dep,) in rows)
