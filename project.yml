title: spacy-clbt
description: >
  Train an enhanced dependency parser on English, and carry it to a language that has no treebank.
  Override a variable with, for example, `spacy project run all . --vars.lang de`.

vars:
  # The target language.
  lang: es
  # ud: the public data. sample: the embedded demonstration. auto: ud if it can be fetched.
  data: ud
  # The config under configs/: finetuned, or frozen for a quick build.
  recipe: finetuned
  # The encoder of the small pipelines.
  small_encoder: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  # The paper's setting: its encoders, and paper_small or the full-size parser, paper.
  bert: google-bert/bert-base-uncased
  mbert: google-bert/bert-base-multilingual-uncased
  paper_recipe: paper_small
  # A supervised pipeline: the search's config under configs/, and CoNLL-U files of your own.
  search: ace
  search_steps: 30
  train: ""
  dev: ""
  test: ""
  # The GPU to use, or -1 for the CPU.
  gpu: -1
  # The version of the wheels.
  version: 0.1.0

workflows:
  all:
    - fetch
    - convert-source
    - convert-target
    - train
    - assemble
    - evaluate-source
    - align
    - transfer
    - evaluate-target
    - package-source
    - package-target
    - install
  small:
    - fetch
    - convert-source
    - convert-target
    - train
    - assemble
    - align
    - transfer
    - small-source
    - small-target
    - small-package
  zero-shot:
    - paper-fetch
    - zero-shot-train
    - zero-shot-tables
  ace:
    - ace-fetch
    - ace-tune
    - ace-search
    - ace-evaluate
    - ace-package
  paper:
    - paper-fetch
    - paper-train-bert
    - paper-train-mbert
    - paper-svd
    - paper-gd
    - paper-baseline
  paper-tables:
    - paper-fetch
    - paper-train-bert
    - paper-train-mbert
    - paper-17

commands:
  - name: fetch
    help: Fetch and verify the treebanks and the parallel text
    script:
      - python -m spacy_clbt fetch --lang ${vars.lang} --data ${vars.data}
    outputs:
      - assets/en
      - assets/${vars.lang}
    # Whether the real data can be had now is not something that a checksum tells.
    no_skip: true

  - name: convert-source
    help: Convert the English treebank to DocBins
    script:
      - python -m spacy_clbt convert assets/en corpus/en --lang en
    deps:
      - assets/en
    outputs:
      - corpus/en

  - name: convert-target
    help: Convert the target language's evaluation sets to DocBins
    script:
      - python -m spacy_clbt convert assets/${vars.lang} corpus/${vars.lang} --lang ${vars.lang}
    deps:
      - assets/${vars.lang}
    outputs:
      - corpus/${vars.lang}

  - name: train
    help: Train the parser on English
    script:
      - >-
        python -m spacy train configs/${vars.recipe}.cfg --output training/en --gpu-id ${vars.gpu}
        --paths.train corpus/en/train.spacy --paths.dev corpus/en/dev.spacy
        --paths.state training/en/state.safetensors
    deps:
      - configs/${vars.recipe}.cfg
      - assets/en/train.conllu
      - assets/en/dev.conllu
    outputs:
      - training/en/model-last

  - name: assemble
    help: Make en_clbt_dep from the last checkpoint
    script:
      - >-
        python -m spacy_clbt assemble training/en/model-last --output pipelines/en_clbt_dep
        --credits assets/en/credits.json
    deps:
      - training/en/model-last
      - assets/en/credits.json
    outputs:
      - pipelines/en_clbt_dep

  - name: evaluate-source
    help: Score en_clbt_dep on gold words
    script:
      - >-
        python -m spacy_clbt evaluate pipelines/en_clbt_dep corpus/en/test.spacy
        --output metrics/en_clbt_dep.json --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_clbt_dep
      - corpus/en/test.spacy
    outputs:
      - metrics/en_clbt_dep.json

  - name: align
    help: Align the words of the parallel text
    script:
      - >-
        python -m spacy_clbt align assets/${vars.lang}/source.txt assets/${vars.lang}/target.txt
        --lang ${vars.lang} --output training/${vars.lang}/links.txt --gpu-id ${vars.gpu}
    deps:
      - assets/${vars.lang}/source.txt
      - assets/${vars.lang}/target.txt
    outputs:
      - training/${vars.lang}/links.txt

  - name: transfer
    help: Fit the map, and teach the target language's pipeline
    script:
      - >-
        python -m spacy_clbt transfer pipelines/en_clbt_dep --lang ${vars.lang}
        --source-text assets/${vars.lang}/source.txt --target-text assets/${vars.lang}/target.txt
        --alignments training/${vars.lang}/links.txt --credits assets/${vars.lang}/credits.json
        --output pipelines/${vars.lang}_clbt_dep --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_clbt_dep
      - assets/${vars.lang}
      - training/${vars.lang}/links.txt
    outputs:
      - pipelines/${vars.lang}_clbt_dep

  - name: evaluate-target
    help: Score the target language's pipeline on gold words, if it has a treebank
    script:
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_clbt_dep corpus/${vars.lang}/test.spacy
        --output metrics/${vars.lang}_clbt_dep.json --missing-ok --gpu-id ${vars.gpu}
    deps:
      - pipelines/${vars.lang}_clbt_dep
      - corpus/${vars.lang}
    outputs:
      - metrics/${vars.lang}_clbt_dep.json

  - name: package-source
    help: Build the wheel of en_clbt_dep
    script:
      - python -m spacy_clbt package pipelines/en_clbt_dep --output packages --version ${vars.version}
    deps:
      - pipelines/en_clbt_dep
    outputs:
      - packages/en_clbt_dep-${vars.version}-py3-none-any.whl

  - name: package-target
    help: Build the wheel of the target language's pipeline
    script:
      - >-
        python -m spacy_clbt package pipelines/${vars.lang}_clbt_dep --output packages
        --version ${vars.version}
    deps:
      - pipelines/${vars.lang}_clbt_dep
    outputs:
      - packages/${vars.lang}_clbt_dep-${vars.version}-py3-none-any.whl

  - name: install
    help: Install both wheels
    script:
      - >-
        python -m spacy_clbt install packages/en_clbt_dep-${vars.version}-py3-none-any.whl
        packages/${vars.lang}_clbt_dep-${vars.version}-py3-none-any.whl

  - name: small-source
    help: Distil and score en_clbt_dep_sm
    script:
      - >-
        python -m spacy_clbt distill pipelines/en_clbt_dep assets/en/train.conllu
        --encoder ${vars.small_encoder} --output pipelines/en_clbt_dep_sm --gpu-id ${vars.gpu}
      - >-
        python -m spacy_clbt evaluate pipelines/en_clbt_dep_sm corpus/en/test.spacy
        --output metrics/en_clbt_dep_sm.json --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_clbt_dep
      - assets/en
    outputs:
      - pipelines/en_clbt_dep_sm
      - metrics/en_clbt_dep_sm.json

  - name: small-target
    help: Distil and score the target language's small pipeline
    script:
      - >-
        python -m spacy_clbt distill pipelines/${vars.lang}_clbt_dep assets/${vars.lang}/target.txt
        --encoder pipelines/en_clbt_dep_sm --output pipelines/${vars.lang}_clbt_dep_sm
        --gpu-id ${vars.gpu}
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_clbt_dep_sm
        corpus/${vars.lang}/test.spacy --output metrics/${vars.lang}_clbt_dep_sm.json --missing-ok
        --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_clbt_dep_sm
      - pipelines/${vars.lang}_clbt_dep
    outputs:
      - pipelines/${vars.lang}_clbt_dep_sm

  - name: small-package
    help: Build and install the wheels of the two small pipelines
    script:
      - python -m spacy_clbt package pipelines/en_clbt_dep_sm --output packages --version ${vars.version}
      - >-
        python -m spacy_clbt package pipelines/${vars.lang}_clbt_dep_sm --output packages
        --version ${vars.version}
      - >-
        python -m spacy_clbt install packages/en_clbt_dep_sm-${vars.version}-py3-none-any.whl
        packages/${vars.lang}_clbt_dep_sm-${vars.version}-py3-none-any.whl

  - name: zero-shot-train
    help: Train the default recipe on EWT 2.2, which the CLBT paper used
    script:
      - >-
        python -m spacy train configs/finetuned.cfg --output training/en_ewt22 --gpu-id ${vars.gpu}
        --paths.train assets/paper/en/train.conllu --paths.dev assets/paper/en/dev.conllu
        --paths.state training/en_ewt22/state.safetensors
      - python -m spacy_clbt assemble training/en_ewt22/model-last --output pipelines/en_ewt22_dep
    deps:
      - configs/finetuned.cfg
      - assets/paper/en
    outputs:
      - pipelines/en_ewt22_dep

  - name: zero-shot-tables
    help: Transfer that parser to 20 languages, and print the tables
    script:
      - python -m benchmarks.zero_shot

  - name: ace-fetch
    help: Fetch and verify a UD 2.7 treebank, or check your own
    script:
      - >-
        python -m spacy_clbt fetch-treebank --lang ${vars.lang} --output assets/ace/${vars.lang}
        "--train=${vars.train}" "--dev=${vars.dev}" "--test=${vars.test}"
    outputs:
      - assets/ace/${vars.lang}
    no_skip: true

  - name: ace-tune
    help: Fine-tune XLM-R on the treebank, as one of the search's candidates
    script:
      - >-
        python -m spacy train configs/finetuned.cfg --output training/${vars.lang}_tuned --nlp.lang xx
        --paths.train assets/ace/${vars.lang}/train.conllu --steps.at_least 300
        --paths.dev assets/ace/${vars.lang}/dev.conllu --gpu-id ${vars.gpu}
        --paths.state training/${vars.lang}_tuned/state.safetensors
    deps:
      - configs/finetuned.cfg
      - assets/ace/${vars.lang}/train.conllu
    outputs:
      - training/${vars.lang}_tuned/model-last

  - name: ace-search
    help: Search for the best embeddings, and assemble the supervised pipeline
    script:
      - >-
        python -m spacy_clbt search configs/${vars.search}.cfg --output training/${vars.lang}_ace
        --nlp.lang ${vars.lang} --paths.train assets/ace/${vars.lang}/train.conllu
        --paths.dev assets/ace/${vars.lang}/dev.conllu --gpu-id ${vars.gpu}
        --paths.tuned training/${vars.lang}_tuned/model-last --search.steps ${vars.search_steps}
      - >-
        python -m spacy_clbt assemble training/${vars.lang}_ace/model-best
        --output pipelines/${vars.lang}_ace_dep --credits assets/ace/${vars.lang}/credits.json
    deps:
      - configs/${vars.search}.cfg
      - training/${vars.lang}_tuned/model-last
      - assets/ace/${vars.lang}
    outputs:
      - pipelines/${vars.lang}_ace_dep

  - name: ace-evaluate
    help: Score the supervised pipeline on gold words
    script:
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_ace_dep
        assets/ace/${vars.lang}/dev.conllu --output metrics/${vars.lang}_ace_dep_dev.json
        --gpu-id ${vars.gpu}
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_ace_dep
        assets/ace/${vars.lang}/test.conllu --output metrics/${vars.lang}_ace_dep.json
        --missing-ok --gpu-id ${vars.gpu}
    deps:
      - pipelines/${vars.lang}_ace_dep
      - assets/ace/${vars.lang}
    outputs:
      - metrics/${vars.lang}_ace_dep_dev.json
      - metrics/${vars.lang}_ace_dep.json

  - name: ace-package
    help: Build the supervised pipeline's wheel, and install it
    script:
      - >-
        python -m spacy_clbt package pipelines/${vars.lang}_ace_dep --output packages
        --version ${vars.version}
      - python -m spacy_clbt install packages/${vars.lang}_ace_dep-${vars.version}-py3-none-any.whl
    deps:
      - pipelines/${vars.lang}_ace_dep
    outputs:
      - packages/${vars.lang}_ace_dep-${vars.version}-py3-none-any.whl

  - name: paper-fetch
    help: Fetch and verify UD 2.2 and the parallel text
    script:
      - python -m spacy_clbt fetch --lang ${vars.lang} --release 2.2 --output assets/paper
    outputs:
      - assets/paper/en
      - assets/paper/${vars.lang}

  - name: paper-train-bert
    help: Train the paper's English parser on English BERT
    script:
      - >-
        python -m spacy train configs/${vars.paper_recipe}.cfg --output training/en_paper_bert
        --paths.train assets/paper/en/train.conllu --paths.dev assets/paper/en/dev.conllu
        --paths.state training/en_paper_bert/state.safetensors --gpu-id ${vars.gpu}
        --components.clbt_word_encoder.model.name ${vars.bert}
      - >-
        python -m spacy_clbt assemble training/en_paper_bert/model-last
        --output pipelines/en_paper_bert --credits assets/paper/en/credits.json
    deps:
      - configs/${vars.paper_recipe}.cfg
      - assets/paper/en
    outputs:
      - pipelines/en_paper_bert

  - name: paper-train-mbert
    help: Train the paper's English parser on multilingual BERT
    script:
      - >-
        python -m spacy train configs/${vars.paper_recipe}.cfg --output training/en_paper_mbert
        --paths.train assets/paper/en/train.conllu --paths.dev assets/paper/en/dev.conllu
        --paths.state training/en_paper_mbert/state.safetensors --gpu-id ${vars.gpu}
        --components.clbt_word_encoder.model.name ${vars.mbert}
      - >-
        python -m spacy_clbt assemble training/en_paper_mbert/model-last
        --output pipelines/en_paper_mbert --credits assets/paper/en/credits.json
    deps:
      - configs/${vars.paper_recipe}.cfg
      - assets/paper/en
    outputs:
      - pipelines/en_paper_mbert

  - name: paper-svd
    help: Build and score the paper's pipeline with the orthogonal map
    script:
      - >-
        python -m spacy_clbt transfer pipelines/en_paper_bert --lang ${vars.lang} --map svd
        --encoder ${vars.mbert} --source-text assets/paper/${vars.lang}/source.txt
        --target-text assets/paper/${vars.lang}/target.txt
        --credits assets/paper/${vars.lang}/credits.json
        --output pipelines/${vars.lang}_paper_svd --gpu-id ${vars.gpu}
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_paper_svd
        assets/paper/${vars.lang}/test.conllu --output metrics/${vars.lang}_paper_svd.json
        --missing-ok --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_paper_bert
      - assets/paper/${vars.lang}
    outputs:
      - pipelines/${vars.lang}_paper_svd
      - metrics/${vars.lang}_paper_svd.json

  - name: paper-gd
    help: Build and score the paper's pipeline with the map from gradient descent
    script:
      - >-
        python -m spacy_clbt transfer pipelines/en_paper_bert --lang ${vars.lang} --map gd
        --encoder ${vars.mbert} --source-text assets/paper/${vars.lang}/source.txt
        --target-text assets/paper/${vars.lang}/target.txt
        --credits assets/paper/${vars.lang}/credits.json
        --output pipelines/${vars.lang}_paper_gd --gpu-id ${vars.gpu}
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_paper_gd
        assets/paper/${vars.lang}/test.conllu --output metrics/${vars.lang}_paper_gd.json
        --missing-ok --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_paper_bert
      - assets/paper/${vars.lang}
    outputs:
      - pipelines/${vars.lang}_paper_gd
      - metrics/${vars.lang}_paper_gd.json

  - name: paper-baseline
    help: Build and score the paper's baseline, multilingual BERT with no map
    script:
      - >-
        python -m spacy_clbt transfer pipelines/en_paper_mbert --lang ${vars.lang} --map identity
        --output pipelines/${vars.lang}_paper_mbert
      - >-
        python -m spacy_clbt evaluate pipelines/${vars.lang}_paper_mbert
        assets/paper/${vars.lang}/test.conllu --output metrics/${vars.lang}_paper_mbert.json
        --missing-ok --gpu-id ${vars.gpu}
    deps:
      - pipelines/en_paper_mbert
      - assets/paper/${vars.lang}
    outputs:
      - pipelines/${vars.lang}_paper_mbert
      - metrics/${vars.lang}_paper_mbert.json

  - name: paper-17
    help: Run the paper's 17 languages, and write its tables to metrics/paper/tables.md
    script:
      - python -m benchmarks.paper_tables
