"""Labelled dialogs on disk."""
