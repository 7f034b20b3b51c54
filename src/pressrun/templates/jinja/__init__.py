"""Jinja as every kind of template that uses it runs it."""
