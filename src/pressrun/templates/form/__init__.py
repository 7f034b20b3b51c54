"""PDF forms: prepared once, then filled by adding only each record's text."""
