"""Fitting a model to one speaker or site."""
