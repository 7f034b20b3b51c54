"""The compiled engine: turns a Word template's styles, tables, sections and art into the model of `flow`.

Where Word and LibreOffice differ, it follows LibreOffice, which renders whatever this engine cannot.
"""
