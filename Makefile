# `make` builds and installs es_clbt_dep. `make test` runs the linter, the type checker and the tests.
# `make configs` rewrites the configs that have a file in configs/overrides/.
# Variables of project.yml go in VARS: make VARS="--vars.recipe frozen"

PYTHON ?= python3
BIN := .venv/bin
VARS ?=
VARIANTS := $(subst overrides/,,$(wildcard configs/overrides/*.cfg))
DEMO := echo "Ana compró y vendió libros en el mercado del pueblo." | $(BIN)/clbt parse es_clbt_dep --input lines

# pip is told to compile nothing, as most modules are never imported. Python must keep the others.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: all configs test

all: .venv/.installed $(VARIANTS)
	$(BIN)/python -m spacy project run all . --vars.data auto $(VARS)
	$(if $(findstring --vars.lang,$(VARS)),,$(DEMO))

configs:
	$(PYTHON) configs/write_variants.py

$(VARIANTS): configs/%: configs/overrides/% configs/finetuned.cfg configs/paper_small.cfg
	$(PYTHON) configs/write_variants.py

test: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# spacy-transformers is for one test. Where spaCy finds it, every pipeline takes a second longer to load.
.venv/.installed: setup.py constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt torch
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --editable ".[dask,dev]"
	$(BIN)/python -m pip install --no-compile --constraint constraints.txt --no-deps --upgrade \
		--target .venv/stock spacy-transformers spacy-alignments
	touch $@
