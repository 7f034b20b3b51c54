"""The Typst renderer."""
