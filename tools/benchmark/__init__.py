"""Measures each speed target beside its peer, in one run: `python -m tools.benchmark DATA_DIR`."""
