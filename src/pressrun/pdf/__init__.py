"""Fonts, text shaping and PDF writing, for any kind of template."""

from pathlib import Path

SHIPPED_FONTS = Path(__file__).with_name("fallback")
