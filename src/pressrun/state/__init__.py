"""Checkpoints, marks and dead letters."""
