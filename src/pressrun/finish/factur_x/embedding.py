"""Puts the XML into a PDF/A-3 document, and declares it in the metadata."""

from datetime import date
from hashlib import md5

import pikepdf
from lxml import etree
from pikepdf import Dictionary, Name

from pressrun.finish.editing import Draft
from pressrun.finish.factur_x.invoices import InvoiceFiles, InvoiceTemplate
from pressrun.finish.factur_x.schemas import Profile, checked_profile, schema_folder
from pressrun.model.errors import FinishError
from pressrun.model.rendering import RenderJob

FILE_NAME = "factur-x.xml"

_FX = "urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#"
_NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "pdfaExtension": "http://www.aiim.org/pdfa/ns/extension/",
    "pdfaSchema": "http://www.aiim.org/pdfa/ns/schema#",
    "pdfaProperty": "http://www.aiim.org/pdfa/ns/property#",
}
_PROPERTIES = {
    "DocumentFileName": "The name of the embedded invoice",
    "DocumentType": "The kind of document",
    "Version": "The version of the Factur-X schema",
    "ConformanceLevel": "The profile of the embedded invoice",
}
_DECLARATIONS = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in _NAMESPACES.items())
_SCHEMA_LIST = (
    f'<rdf:Description rdf:about="" {_DECLARATIONS}>'
    "<pdfaExtension:schemas><rdf:Bag/></pdfaExtension:schemas></rdf:Description>"
)
_SCHEMA = (
    f'<rdf:li rdf:parseType="Resource" {_DECLARATIONS}>'
    "<pdfaSchema:schema>Factur-X PDFA Extension Schema</pdfaSchema:schema>"
    f"<pdfaSchema:namespaceURI>{_FX}</pdfaSchema:namespaceURI>"
    "<pdfaSchema:prefix>fx</pdfaSchema:prefix><pdfaSchema:property><rdf:Seq>"
    + "".join(
        f'<rdf:li rdf:parseType="Resource"><pdfaProperty:name>{name}</pdfaProperty:name>'
        "<pdfaProperty:valueType>Text</pdfaProperty:valueType>"
        "<pdfaProperty:category>external</pdfaProperty:category>"
        f"<pdfaProperty:description>{description}</pdfaProperty:description></rdf:li>"
        for name, description in _PROPERTIES.items()
    )
    + "</rdf:Seq></pdfaSchema:property></rdf:li>"
)


class FacturX:
    def __init__(self, option: str, locale: str | None = None) -> None:
        schema_folder()  # Fails now if the schemas are not installed.
        self._invoices = InvoiceFiles(option) if "{" in option else InvoiceTemplate(option, locale)
        self.fields: tuple[str, ...] = self._invoices.fields
        self.settings = {"factur-x": self._invoices.identity}

    def edit(self, draft: Draft, job: RenderJob) -> None:
        if draft.archive_part != 3:
            raise FinishError("Factur-X needs a PDF/A-3 document, and the template made another kind")
        if FILE_NAME in draft.pdf.attachments or _FX.encode() in draft.xmp:
            raise FinishError(f"the template has attached a {FILE_NAME} of its own: remove one of the two")
        xml = self._invoices.xml_of(job, draft.assets)
        profile = checked_profile(xml)
        _attach(draft.pdf, xml, profile, job.today)
        draft.pdf.Root.Metadata.write(_declared(draft.xmp, profile))

    def asset_digest(self, path: str) -> str | None:
        return self._invoices.asset_digest(path)


def _attach(pdf: pikepdf.Pdf, xml: bytes, profile: Profile, today: date) -> None:
    facts = Dictionary(
        Size=len(xml),
        ModDate=f"D:{today:%Y%m%d}120000Z",
        CheckSum=pikepdf.String(md5(xml, usedforsecurity=False).digest()),
    )
    stream = pdf.make_stream(xml, Type=Name.EmbeddedFile, Subtype=Name("/text/xml"), Params=facts)
    file = pdf.make_indirect(
        Dictionary(
            Type=Name.Filespec,
            F=FILE_NAME,
            UF=FILE_NAME,
            Desc="Factur-X invoice",
            AFRelationship=Name(profile.relationship),
            EF=Dictionary(F=stream, UF=stream),
        )
    )
    if "/Names" not in pdf.Root:
        pdf.Root.Names = Dictionary()
    if "/EmbeddedFiles" not in pdf.Root.Names:
        pdf.Root.Names.EmbeddedFiles = pikepdf.NameTree.new(pdf).obj
    if not pdf.Root.Names.EmbeddedFiles.is_indirect:
        pdf.Root.Names.EmbeddedFiles = pdf.make_indirect(pdf.Root.Names.EmbeddedFiles)
    pikepdf.NameTree(pdf.Root.Names.EmbeddedFiles)[FILE_NAME] = file
    pdf.Root.AF = pikepdf.Array([file, *pdf.Root.get("/AF", pikepdf.Array()).as_list()])


def _declared(xmp: bytes, profile: Profile) -> bytes:
    packet = etree.fromstring(xmp, etree.XMLParser(resolve_entities=False))
    rdf = next(packet.iter(f"{{{_NAMESPACES['rdf']}}}RDF"))
    # A packet has one list of extension schemas, and the renderer may have begun it.
    schemas = ".//pdfaExtension:schemas/rdf:Bag"
    if rdf.find(schemas, _NAMESPACES) is None:
        rdf.append(etree.fromstring(_SCHEMA_LIST))
    next(rdf.iterfind(schemas, _NAMESPACES)).append(etree.fromstring(_SCHEMA))
    description = etree.SubElement(
        rdf, f"{{{_NAMESPACES['rdf']}}}Description", {f"{{{_NAMESPACES['rdf']}}}about": ""}, {"fx": _FX}
    )
    for name, value in zip(_PROPERTIES, (FILE_NAME, "INVOICE", "1.0", profile.level), strict=True):
        etree.SubElement(description, f"{{{_FX}}}{name}").text = value
    declared: bytes = etree.tostring(packet.getroottree(), encoding="utf-8", xml_declaration=False)
    return declared
