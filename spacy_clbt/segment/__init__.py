"""Facts about languages, as data, and the rules for sentences and words that read them."""
