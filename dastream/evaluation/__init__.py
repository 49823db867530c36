"""Scoring a model against labelled acts."""
