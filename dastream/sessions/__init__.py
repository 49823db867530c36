"""Recorded sessions: everything that the engine saw, in order, so that it can see it again."""
