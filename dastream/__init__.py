"""dastream: says what each speaker is doing, while they speak."""

__version__ = "0.1.0"
