"""Engines, which run renderers, and the built-in renderers."""
