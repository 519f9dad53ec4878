"""Facts about languages, as data, and the rules that read them."""
