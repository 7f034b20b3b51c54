"""HTML templates: Jinja fills them, and WeasyPrint lays them out."""
