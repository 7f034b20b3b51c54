"""Fonts, text shaping and PDF writing, for any kind of template."""
