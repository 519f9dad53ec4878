"""All that knows spaCy: components, Docs, queries, and loading and saving pipelines."""

# The word encoder's factory, and its usual name in a pipeline.
ENCODER = "clbt_word_encoder"
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
