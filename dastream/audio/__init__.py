"""Samples in; speech marks, pitch and energy out."""
