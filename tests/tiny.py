"""A treebank of five sentences, and an encoder small enough to learn it in seconds."""

import random
import string
from pathlib import Path

import spacy
import torch
from spacy.training.initialize import init_nlp
from thinc.api import Adam
from transformers import BertConfig, BertModel, BertTokenizer

from spacy_clbt.pipeline.training.corpus import corpus
from spacy_clbt.ud import Graph, Node, Range

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "tests/fixtures"
TREEBANK = FIXTURES / "tiny.conllu"
SAMPLE = ROOT / "assets/sample"
WIDTH = 32


def make_encoder(folder, width=WIDTH, seed=0, layers=3):
    characters = string.ascii_lowercase + string.digits + ".,'-!?"
    words = ["ana", "luis", "and", "the", "in", "of", "books", "tea", "know"]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *characters]
    pieces += [f"##{character}" for character in characters]
    vocab = {piece: i for i, piece in enumerate(pieces)}
    BertTokenizer(vocab=vocab, model_max_length=64).save_pretrained(folder)
    torch.manual_seed(seed)
    shape = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(vocab), num_hidden_layers=layers, max_position_embeddings=64, **shape
    )
    BertModel(config).save_pretrained(folder)
    return str(folder)


def overrides(encoder, recipe="finetuned", **more):
    """What turns a shipped config into one for the tiny encoder and treebank."""
    model = "components.dep_graph.model"
    settings = {"paths.train": str(TREEBANK), "paths.dev": str(TREEBANK)}
    if encoder:
        source = "encoder" if recipe.startswith("paper") else "xlmr"
        settings |= {
            "components.clbt_word_encoder.model.name": encoder,
            "components.clbt_word_encoder.model.layers": [2],
            f"{model}.tok2vec.sources.{source}.width": WIDTH,
        }
    small = {"lstm_width": 24, "arc_width": 24, "label_width": 16, "dropout": 0.0}
    return settings | {f"{model}.{name}": value for name, value in small.items()} | more


def initialized(encoder, recipe="finetuned", **more):
    path = ROOT / f"configs/{recipe}.cfg"
    return init_nlp(spacy.util.load_config(path, overrides(encoder, recipe, **more)))


def train(nlp, steps, path=TREEBANK, upos=False):
    examples = list(corpus(str(path), upos=upos)(nlp))
    optimizer, losses = Adam(0.01, use_averages=False), []
    for step in range(steps):
        # The rate falls to zero, so that the end does not depend on a processor's rounding.
        optimizer.learn_rate = 0.01 * (1 - step / steps)
        losses.append(nlp.update(examples, sgd=optimizer)["dep_graph"])
    return examples, losses


def invented_treebank(size, seed=0):
    """Sentences with no full stops. Only the first word has a capital, and -une is -u + ne."""
    draw, graphs = random.Random(seed), []
    for _ in range(size):
        forms, ranges = [], []
        for _ in range(draw.randint(3, 7)):
            stem = "".join(draw.choice(letters) for letters in ("bkmt", "aio", "lmnr"))
            stem = stem if forms else stem.title()
            ending = draw.choice(["a", "o", "os", "ane", "une"])
            if ending == "une":
                ranges.append(Range(len(forms) + 1, len(forms) + 2, stem + ending))
            forms += [stem + "u", "ne"] if ending == "une" else [stem + ending]
        nodes = (
            Node(str(i + 1), f, head=i, deprel="dep" if i else "root") for i, f in enumerate(forms)
        )
        graphs.append(Graph(tuple(nodes), tuple(ranges)))
    return graphs


def search_config(encoders, recipe="ace"):
    """A shipped search, cut down to seconds, with `encoders` as its frozen candidates."""
    short = {"search.steps": 2, "training.max_steps": 12, "paths.cache": None}
    config = spacy.util.load_config(ROOT / f"configs/{recipe}.cfg", overrides(None, **short))
    config["search"].update(encoders=encoders, first_step=2)
    if recipe == "ace":
        config["search"].update(
            price=0.0, source_price=0.0, skip_unreadable=False, tuning_updates=6
        )
        config["training"]["optimizer"]["learn_rate"].update(initial_rate=0.02, warmup_steps=1)
        for source in config["components"]["dep_graph"]["model"]["tok2vec"]["sources"].values():
            source["width"] = 8
    return config
