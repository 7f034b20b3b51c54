"""The press, which opens a template, workers, state and destination once, and its wiring."""
