title: spacy-clbt
description: >
  Carry an enhanced dependency parser to a language that has no treebank, with parallel text.
  Override a variable with, for example, `spacy project run all . --vars.lang de`.

vars:
  # The target language.
  lang: es
  # ud: the public data. sample: a few embedded sentences. auto: ud if it can be fetched.
  data: ud
  # pretrained starts from the shipped weights, and multilingual trains them further. The others are
  # configs under configs/: finetuned and frozen train on English alone.
  recipe: pretrained
  # For multilingual: a file or folder with treebanks of your own.
  treebanks: ""
  # The encoder into which the target pipeline is distilled: a pipeline's, or a Hugging Face model.
  small_encoder: pipelines/en_clbt_dep_sm
  # The paper's setting: its encoders, and paper_small or the full-size parser, paper.
  bert: google-bert/bert-base-uncased
  mbert: google-bert/bert-base-multilingual-uncased
  paper_recipe: paper_small
  # A supervised pipeline: the search's config under configs/, and CoNLL-U files of your own.
  search: ace
  search_steps: 12
  # The pipeline that is adapted first, and an option for `clbt adapt`, such as epochs=1.
  start: ${vars.lang}
  adapt: seed=0
  train: ""
  dev: ""
  test: ""
  # The GPU to use, or -1 for the CPU.
  gpu: -1
  # The version of the wheels.
  version: 0.1.0

  # Abbreviations for the commands below.
  clbt: python -m spacy_clbt
  spacy_train: python -m spacy train --gpu-id ${vars.gpu}
  evaluate: ${vars.clbt} evaluate --gpu-id ${vars.gpu}
  package: ${vars.clbt} package --output packages --version ${vars.version}
  wheel: ${vars.version}-py3-none-any.whl
  target: ${vars.lang}_clbt_dep
  ace_data: assets/ace/${vars.lang}
  ace_paths: --paths.train ${vars.ace_data}/train.conllu --paths.dev ${vars.ace_data}/dev.conllu
  paper_data: assets/paper/${vars.lang}
  paper_paths: --paths.train assets/paper/en/train.conllu --paths.dev assets/paper/en/dev.conllu
  paper_map: >-
    ${vars.clbt} transfer pipelines/en_paper_bert --lang ${vars.lang} --encoder ${vars.mbert}
    --source-text ${vars.paper_data}/source.txt --target-text ${vars.paper_data}/target.txt
    --credits ${vars.paper_data}/credits.json --gpu-id ${vars.gpu}

workflows:
  all: [fetch, convert, train, assemble, align, transfer, evaluate, package, install]
  small:
    [fetch, convert, train, assemble, align, transfer, small-build, distill, small-evaluate,
     small-package]
  zero-shot: [paper-fetch, zero-shot-train, zero-shot-tables]
  ace: [ace-fetch, ace-tune, ace-search, ace-evaluate, ace-package]
  paper: [paper-fetch, paper-train, paper-transfer, paper-evaluate]
  paper-tables: [paper-fetch, paper-train, paper-17]

# A step is skipped or repeated as a whole, so one that trains on English must not use vars.lang.
# Only the last command of a script may end in a variable: Weasel would join it to the next.
commands:
  - name: fetch
    help: Fetch and verify the treebanks and the parallel text
    script:
      - ${vars.clbt} fetch --lang ${vars.lang} --data ${vars.data} "--treebanks=${vars.treebanks}"
        --recipe ${vars.recipe}
    outputs: [assets/en, "assets/${vars.lang}"]
    # A checksum cannot tell whether the real data has become reachable.
    no_skip: true

  - name: convert
    help: Convert the treebanks to DocBins
    script:
      - ${vars.clbt} convert assets/en corpus/en --lang en
      - ${vars.clbt} convert assets/${vars.lang} corpus/${vars.lang} --lang ${vars.lang}
    deps: [assets/en, "assets/${vars.lang}"]
    outputs: [corpus/en, "corpus/${vars.lang}"]

  - name: train
    help: Take the English parser from the shipped weights, or train it
    script:
      - ${vars.clbt} recipe ${vars.recipe} --output training/en "--treebanks=${vars.treebanks}"
        --gpu-id ${vars.gpu}
    deps: [configs, assets/en]
    outputs: [training/en/model-last, training/en/credits.json]

  - name: assemble
    help: Make en_clbt_dep from the last checkpoint
    script:
      - ${vars.clbt} assemble training/en/model-last --output pipelines/en_clbt_dep
        --credits training/en/credits.json
    deps: [training/en/model-last, training/en/credits.json]
    outputs: [pipelines/en_clbt_dep]

  - name: align
    help: Align the words of the parallel text
    script:
      - ${vars.clbt} align assets/${vars.lang}/source.txt assets/${vars.lang}/target.txt
        --lang ${vars.lang} --output training/${vars.lang}/links.txt --gpu-id ${vars.gpu}
    deps: ["assets/${vars.lang}"]
    outputs: ["training/${vars.lang}/links.txt"]

  - name: transfer
    help: Fit the map, and self-train the target language's pipeline
    script:
      - ${vars.clbt} transfer pipelines/en_clbt_dep --lang ${vars.lang}
        --source-text assets/${vars.lang}/source.txt --target-text assets/${vars.lang}/target.txt
        --alignments training/${vars.lang}/links.txt --credits assets/${vars.lang}/credits.json
        --output pipelines/${vars.target} --gpu-id ${vars.gpu}
    deps: [pipelines/en_clbt_dep, "assets/${vars.lang}", "training/${vars.lang}/links.txt"]
    outputs: ["pipelines/${vars.target}"]

  - name: evaluate
    help: Score both pipelines on gold words, where there is a treebank
    script:
      - ${vars.evaluate} pipelines/en_clbt_dep corpus/en/test.spacy
        --output metrics/en_clbt_dep.json --missing-ok
      - ${vars.evaluate} pipelines/${vars.target} corpus/${vars.lang}/test.spacy
        --output metrics/${vars.target}.json --missing-ok
    deps: [pipelines/en_clbt_dep, "pipelines/${vars.target}", corpus/en, "corpus/${vars.lang}"]
    outputs: [metrics/en_clbt_dep.json, "metrics/${vars.target}.json"]

  - name: package
    help: Build both wheels
    script:
      - ${vars.package} pipelines/en_clbt_dep --scores metrics/en_clbt_dep.json
      - ${vars.package} pipelines/${vars.target} --scores metrics/${vars.target}.json
    deps:
      [pipelines/en_clbt_dep, "pipelines/${vars.target}", metrics/en_clbt_dep.json,
       "metrics/${vars.target}.json"]
    outputs: ["packages/en_clbt_dep-${vars.wheel}", "packages/${vars.target}-${vars.wheel}"]

  - name: install
    help: Install both wheels
    script:
      - ${vars.clbt} install packages/en_clbt_dep-${vars.wheel}
        packages/${vars.target}-${vars.wheel}

  - name: small-build
    help: Build en_clbt_dep_sm from the shipped small weights
    script:
      - ${vars.clbt} build en --size small --output pipelines/en_clbt_dep_sm
    deps: [assets/en]
    outputs: [pipelines/en_clbt_dep_sm]

  - name: distill
    help: Distil the target pipeline into the small encoder
    script:
      - ${vars.clbt} distill pipelines/${vars.target} assets/${vars.lang}/target.txt
        --encoder ${vars.small_encoder} --credits assets/en/credits.json
        --output pipelines/${vars.target}_sm --gpu-id ${vars.gpu}
    deps: [pipelines/en_clbt_dep_sm, "pipelines/${vars.target}"]
    outputs: ["pipelines/${vars.target}_sm"]

  - name: small-evaluate
    help: Score both small pipelines on gold words
    script:
      - ${vars.evaluate} pipelines/en_clbt_dep_sm corpus/en/test.spacy
        --output metrics/en_clbt_dep_sm.json --missing-ok
      - ${vars.evaluate} pipelines/${vars.target}_sm corpus/${vars.lang}/test.spacy
        --output metrics/${vars.target}_sm.json --missing-ok
    deps:
      [pipelines/en_clbt_dep_sm, "pipelines/${vars.target}_sm", corpus/en, "corpus/${vars.lang}"]
    outputs: [metrics/en_clbt_dep_sm.json, "metrics/${vars.target}_sm.json"]

  - name: small-package
    help: Build and install the wheels of both small pipelines
    script:
      - ${vars.package} pipelines/en_clbt_dep_sm --scores metrics/en_clbt_dep_sm.json
      - ${vars.package} pipelines/${vars.target}_sm --scores metrics/${vars.target}_sm.json
      - ${vars.clbt} install packages/en_clbt_dep_sm-${vars.wheel}
        packages/${vars.target}_sm-${vars.wheel}

  - name: zero-shot-train
    help: Train the finetuned recipe on EWT 2.2, which the CLBT paper used
    script:
      - ${vars.spacy_train} configs/finetuned.cfg --output training/en_ewt22 ${vars.paper_paths}
        --paths.state training/en_ewt22/state.safetensors
      - ${vars.clbt} assemble training/en_ewt22/model-last --output pipelines/en_ewt22_dep
    deps: [configs/finetuned.cfg, assets/paper/en]
    outputs: [pipelines/en_ewt22_dep]

  - name: zero-shot-tables
    help: Transfer that parser to 20 languages, and print the tables
    script:
      - python -m benchmarks.zero_shot

  - name: ace-fetch
    help: Fetch and verify a UD 2.7 treebank, or check your own
    script:
      - ${vars.clbt} fetch-treebank --lang ${vars.lang} --output ${vars.ace_data}
        "--train=${vars.train}" "--dev=${vars.dev}" "--test=${vars.test}"
    outputs: ["${vars.ace_data}"]
    no_skip: true

  - name: ace-tune
    help: Adapt the shipped parser to the treebank, as the start of the search
    script:
      - ${vars.clbt} adapt ${vars.start} ${vars.ace_data}/train.conllu --lang ${vars.lang}
        --${vars.adapt} --credits ${vars.ace_data}/credits.json
        --output training/${vars.lang}_adapted --gpu-id ${vars.gpu}
    deps: ["${vars.ace_data}"]
    outputs: ["training/${vars.lang}_adapted"]

  - name: ace-search
    help: Tune the candidates, search for the best of them, and assemble the supervised pipeline
    script:
      - ${vars.clbt} search configs/${vars.search}.cfg --output training/${vars.lang}_ace
        --nlp.lang ${vars.lang} ${vars.ace_paths} --gpu-id ${vars.gpu}
        --search.steps ${vars.search_steps} --paths.tuned training/${vars.lang}_adapted
      - ${vars.clbt} assemble training/${vars.lang}_ace/model-best
        --output pipelines/${vars.lang}_ace_dep --credits ${vars.ace_data}/credits.json
    deps: ["configs/${vars.search}.cfg", "training/${vars.lang}_adapted", "${vars.ace_data}"]
    outputs: ["pipelines/${vars.lang}_ace_dep"]

  - name: ace-evaluate
    help: Score the supervised pipeline on gold words
    script:
      - ${vars.evaluate} pipelines/${vars.lang}_ace_dep ${vars.ace_data}/dev.conllu
        --output metrics/${vars.lang}_ace_dep_dev.json
      - ${vars.evaluate} pipelines/${vars.lang}_ace_dep ${vars.ace_data}/test.conllu
        --output metrics/${vars.lang}_ace_dep.json --missing-ok
    deps: ["pipelines/${vars.lang}_ace_dep", "${vars.ace_data}"]
    outputs: ["metrics/${vars.lang}_ace_dep_dev.json", "metrics/${vars.lang}_ace_dep.json"]

  - name: ace-package
    help: Build the supervised pipeline's wheel, and install it
    script:
      - ${vars.package} pipelines/${vars.lang}_ace_dep --scores metrics/${vars.lang}_ace_dep.json
      - ${vars.clbt} install packages/${vars.lang}_ace_dep-${vars.wheel}
    deps: ["pipelines/${vars.lang}_ace_dep"]
    outputs: ["packages/${vars.lang}_ace_dep-${vars.wheel}"]

  - name: paper-fetch
    help: Fetch and verify UD 2.2 and the parallel text
    script:
      - ${vars.clbt} fetch --lang ${vars.lang} --release 2.2 --output assets/paper
    outputs: [assets/paper/en, "${vars.paper_data}"]

  # If this step is repeated, a finished training resumes from its last state, near its end.
  - name: paper-train
    help: Train the paper's English parser on English BERT, and on multilingual BERT
    script:
      - ${vars.spacy_train} configs/${vars.paper_recipe}.cfg --output training/en_paper_bert
        ${vars.paper_paths} --components.clbt_word_encoder.model.name ${vars.bert}
        --paths.state training/en_paper_bert/state.safetensors
      - ${vars.clbt} assemble training/en_paper_bert/model-last
        --output pipelines/en_paper_bert --credits assets/paper/en/credits.json
      - ${vars.spacy_train} configs/${vars.paper_recipe}.cfg --output training/en_paper_mbert
        ${vars.paper_paths} --components.clbt_word_encoder.model.name ${vars.mbert}
        --paths.state training/en_paper_mbert/state.safetensors
      - ${vars.clbt} assemble training/en_paper_mbert/model-last
        --output pipelines/en_paper_mbert --credits assets/paper/en/credits.json
    deps: ["configs/${vars.paper_recipe}.cfg", assets/paper/en]
    outputs: [pipelines/en_paper_bert, pipelines/en_paper_mbert]

  - name: paper-transfer
    help: Build the paper's pipelines with the SVD map, the gradient descent map, and no map
    script:
      - ${vars.paper_map} --map svd --output pipelines/${vars.lang}_paper_svd
      - ${vars.paper_map} --map gd --output pipelines/${vars.lang}_paper_gd
      - ${vars.clbt} transfer pipelines/en_paper_mbert --lang ${vars.lang} --map identity
        --output pipelines/${vars.lang}_paper_mbert
    deps: [pipelines/en_paper_bert, pipelines/en_paper_mbert, "${vars.paper_data}"]
    outputs:
      - pipelines/${vars.lang}_paper_svd
      - pipelines/${vars.lang}_paper_gd
      - pipelines/${vars.lang}_paper_mbert

  - name: paper-evaluate
    help: Score those three pipelines on gold words
    script:
      - ${vars.evaluate} pipelines/${vars.lang}_paper_svd ${vars.paper_data}/test.conllu
        --output metrics/${vars.lang}_paper_svd.json --missing-ok
      - ${vars.evaluate} pipelines/${vars.lang}_paper_gd ${vars.paper_data}/test.conllu
        --output metrics/${vars.lang}_paper_gd.json --missing-ok
      - ${vars.evaluate} pipelines/${vars.lang}_paper_mbert ${vars.paper_data}/test.conllu
        --output metrics/${vars.lang}_paper_mbert.json --missing-ok
    deps:
      - pipelines/${vars.lang}_paper_svd
      - pipelines/${vars.lang}_paper_gd
      - pipelines/${vars.lang}_paper_mbert
      - ${vars.paper_data}
    outputs:
      - metrics/${vars.lang}_paper_svd.json
      - metrics/${vars.lang}_paper_gd.json
      - metrics/${vars.lang}_paper_mbert.json

  - name: paper-17
    help: Run the paper's 17 languages, and write its tables to metrics/paper/tables.md
    script:
      - python -m benchmarks.paper_tables
