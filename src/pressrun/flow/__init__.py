"""Sets paragraphs and tables on pages, and writes the pages as a PDF. It knows no file format.

Lengths are in twips, of which a point has 20. `x` counts from the left edge of the page and `y` downwards.
Heights are whole twips and follow LibreOffice's rules, so that both break lines and pages at the same places.
"""
