"""A renderer that costs next to nothing, for timing all else."""

PAGE = b"""%%PDF-1.7
%%%b
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 48>> stream
BT /F 12 Tf 50 800 Td (%-20b) Tj ET
endstream endobj
trailer <</Root 1 0 R>>
%%%%EOF
"""


def constant_pdf(number, padding=40_000):
    """It has no cross-reference table, which readers rebuild."""
    return PAGE % (b"x" * padding, str(number).encode())
