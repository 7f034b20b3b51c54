"""Each finishing step as its library does it. It keeps what it can: its stamp and its signer."""

import io
import warnings
from pathlib import Path

import facturx
import pikepdf
import typst

warnings.filterwarnings("ignore", "DSA")
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter  # noqa: E402
from pyhanko.sign import fields, signers  # noqa: E402


def saved(pdf, **options):
    # Packing objects is the quicker way to save a tagged document.
    pdf.save(buffer := io.BytesIO(), object_stream_mode=pikepdf.ObjectStreamMode.generate, **options)
    return buffer.getvalue()


class Plain:
    def __init__(self):
        source = b"#set page(fill: none)\n#place(horizon, rotate(-55deg, text(150pt, luma(50%, 35%))[PROOF]))"
        self.stamp = pikepdf.open(io.BytesIO(typst.compile(source)))
        self.signer = signers.SimpleSigner.load_pkcs12("key.p12")

    def watermark(self, pdf, record):
        with pikepdf.open(io.BytesIO(pdf)) as document:
            for page in document.pages:
                page.add_overlay(self.stamp.pages[0])
            return saved(document)

    def factur_x(self, pdf, record):
        xml = Path(f"xml/{record['number']}.xml").read_bytes()
        return facturx.generate_from_binary(pdf, xml, check_xsd=True, check_schematron=False)

    def password(self, pdf, record):
        with pikepdf.open(io.BytesIO(pdf)) as document:
            return saved(
                document, encryption=pikepdf.Encryption(user=record["pin"], owner=record["pin"], R=6)
            )

    def sign(self, pdf, record, password=None):
        writer = IncrementalPdfFileWriter(io.BytesIO(pdf))
        if password:
            writer.encrypt(password)
        terms = signers.PdfSignatureMetadata(field_name="Signature", subfilter=fields.SigSeedSubFilter.PADES)
        return signers.sign_pdf(writer, terms, self.signer).getvalue()

    def three(self, pdf, record):
        return self.sign(self.password(self.watermark(pdf, record), record), record, record["pin"])


def merge_plainly(documents):
    merged = pikepdf.new()
    with merged.open_outline() as outline:
        for pdf, record in documents:
            outline.root.append(pikepdf.OutlineItem(record["number"], len(merged.pages)))
            with pikepdf.open(io.BytesIO(pdf)) as source:
                merged.pages.extend(source.pages)
    merged.save("merged.pdf")
