"""Words in, acts out: the incremental CRF tagger."""
