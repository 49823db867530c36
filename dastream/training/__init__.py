"""Making models and profiles from corpora."""
