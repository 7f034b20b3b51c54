"""Checks that a finishing step happened to a document."""

import io
import warnings

import pikepdf
from checking import page_texts

CLAIMS = {"a-2b": ("2B", None), "a-3b": ("3B", None), "ua-1": ("", "1")}


def marked(text):
    def check(path):
        assert all(text in page for page in page_texts(path)), f"{path.name} is not marked {text}"

    return check


def unbranded(path):
    assert "EVALUATION" not in "".join(page_texts(path)), f"{path.name} is marked"


def claims(standard):
    def check(path):
        with pikepdf.open(path) as pdf:
            metadata = pdf.open_metadata()
            claim = metadata.pdfa_status, metadata.get("{http://www.aiim.org/pdfua/ns/id/}part")
        assert claim == CLAIMS[standard], f"{path.name} does not claim {standard}"

    return check


def has_its_xml(path):
    claims("a-3b")(path)
    with pikepdf.open(path) as pdf:
        assert "factur-x.xml" in pdf.attachments, f"{path.name} has no XML"
        xml = pdf.attachments["factur-x.xml"].get_file().read_bytes()
    assert f"<ram:ID>{path.stem}</ram:ID>".encode() in xml, f"{path.name} has another's XML"


def locked(path):
    try:
        pikepdf.open(path).close()
    except pikepdf.PasswordError:
        return
    raise AssertionError(f"{path.name} opens without a password")


def signed(*, timestamps):
    def check(path):
        with warnings.catch_warnings(action="ignore"):  # pyHanko imports a deprecated algorithm.
            from pyhanko.pdf_utils.reader import PdfFileReader
            from pyhanko.sign.validation import validate_pdf_signature
            from pyhanko.sign.validation.generic_cms import extract_tst_data_iter
            from pyhanko_certvalidator import ValidationContext

        signatures = PdfFileReader(io.BytesIO(path.read_bytes())).embedded_signatures
        assert signatures, f"{path.name} is not signed"
        tokens = list(extract_tst_data_iter(signatures[0].signer_info, signed=False))
        assert len(tokens) == timestamps, f"{path.name} has {len(tokens)} timestamps"
        authorities = [each.chosen for token in tokens for each in token["certificates"]]
        trust = ValidationContext(trust_roots=[signatures[0].signer_cert, *authorities])
        status = validate_pdf_signature(signatures[0], trust, trust)
        assert status.bottom_line, f"{path.name} has a broken signature or timestamp"

    return check
