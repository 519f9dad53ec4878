import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
(VERSION,) = re.findall(r'__version__ = "(.+)"', (HERE / "spacy_clbt/about.py").read_text())

REGISTERED = {
    "architectures": {
        "ace_embedder": "pipeline.architectures.ace_embedder:ace_embedder",
        "encoder_listener": "pipeline.architectures.sources:encoder_listener",
        "graph_parser": "pipeline.architectures.networks:graph_parser",
        "static_vectors": "pipeline.architectures.static_vectors:static_vectors",
        "upos_embedding": "pipeline.architectures.sources:upos_embedding",
        "word_encoder": "pipeline.architectures.networks:word_encoder",
    },
    "batchers": {"batch_by_length": "pipeline.training.corpus:length_batcher"},
    "callbacks": {
        "load_vec": "pipeline.architectures.static_vectors:load_vec_callback",
        "omit_frozen_weights": "pipeline.training.callbacks:omit_frozen_weights",
        "resume": "pipeline.training.callbacks:resume",
    },
    "loggers": {"progress": "pipeline.training.callbacks:progress_logger"},
    "misc": {
        "count_steps": "pipeline.training.corpus:count_steps",
        "own_encoder": "search.offering:own_encoder",
        "paper_encoders": "search.offering:paper_encoders",
    },
    "tokenizers": {
        "learned_tokenizer": "pipeline.learned_tokenizer:learned_tokenizer",
        "tokenizer": "pipeline.tokenizer:ud_tokenizer",
        "whitespace_tokenizer": "pipeline.tokenizer:whitespace_tokenizer",
    },
    "readers": {
        "corpus": "pipeline.training.corpus:corpus",
        "sampler": "pipeline.training.corpus:sampler",
    },
}
FACTORIES = {
    "clbt_projector": "make_projector",
    "clbt_segmenter": "make_segmenter",
    "clbt_word_encoder": "make_word_encoder",
    "dep_graph": "make_dep_graph",
}

setup(
    name="spacy-clbt",
    version=VERSION,
    description="Enhanced Universal Dependencies for spaCy, also for languages with no treebank",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    # The code, the shipped weights, and the published model under the small ones.
    license="MIT AND CC-BY-SA-4.0 AND Apache-2.0",
    license_files=["LICENSE", "spacy_clbt/pretrained/NOTICE.md"],
    python_requires=">=3.11",
    packages=find_packages(include=["spacy_clbt*"]),
    package_data={"spacy_clbt": ["py.typed", "*/*.toml", "*/*.sha256", "*/*.md", "*/*weights/*"]},
    install_requires=[
        "spacy>=3.8.21,<3.9",
        "thinc>=10.0,<11",
        "torch>=2.13,<3",
        "transformers>=5.27,<6",
        "charset-normalizer>=3.4,<4",
        "conllu>=6.1,<7",
        "cyrtranslit>=1.2,<2",
        "build>=1.2",
        "setuptools>=70.1",
        "filelock>=4.7,<5",
        "filetype>=1.2,<2",
        "huggingface-hub>=1.0",
        "langcodes[data]>=3.5,<4",
        "marisa-trie>=1.2,<2",
        "networkx>=3.2,<4",
        "numpy>=2.0,<3",
        "onnx>=1.17,<2",
        "onnxruntime>=1.32,<2",
        "pip>=23",
        "platformdirs>=4.2,<5",
        "pooch>=1.8,<2",
        "pydantic>=2.7,<3",
        "pydantic-core>=2.18,<3",
        "regex>=2025.10",
        "requests>=2.32,<3",
        "safetensors>=0.8,<1",
        "simplemma>=2.0,<3",
        "srsly>=2.5,<3",
        "tokenizers>=0.23,<1",
        "tqdm>=4.66,<5",
        "typer>=0.20,<1",
        "weasel>=1.1,<2",
    ],
    extras_require={
        "benchmarks": ["matplotlib", "scikit-learn", "scipy"],
        "dask": ["dask[distributed]>=2026.1", "cryptography>=43"],
        "eflomal": ["eflomal>=2.0,<3"],
        # udtools is GPL. It is an oracle for the tests, and the package never imports it.
        "dev": ["hypothesis", "mypy", "pytest", "pytest-xdist", "ruff", "scipy", "udtools"],
    },
    entry_points={
        "console_scripts": ["clbt = spacy_clbt.cli:main"],
        "spacy_factories": [
            f"{name} = spacy_clbt.pipeline.factories:{maker}" for name, maker in FACTORIES.items()
        ],
        **{
            f"spacy_{kind}": [f"spacy_clbt.{n}.v1 = spacy_clbt.{at}" for n, at in names.items()]
            for kind, names in REGISTERED.items()
        },
    },
)
