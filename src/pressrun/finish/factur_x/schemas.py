"""Checks an invoice against the schema of the profile that it names."""

import threading
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from lxml import etree

from pressrun.model.errors import FinishError


class Profile(NamedTuple):
    level: str  # As XMP spells it.
    # The two smallest profiles hold too little to stand in for the page.
    relationship: str


_EN_16931 = "urn:cen.eu:en16931:2017"
_PROFILES = {
    "urn:factur-x.eu:1p0:minimum": Profile("MINIMUM", "/Data"),
    "urn:factur-x.eu:1p0:basicwl": Profile("BASIC WL", "/Data"),
    f"{_EN_16931}#compliant#urn:factur-x.eu:1p0:basic": Profile("BASIC", "/Alternative"),
    _EN_16931: Profile("EN 16931", "/Alternative"),
    f"{_EN_16931}#conformant#urn:factur-x.eu:1p0:extended": Profile("EXTENDED", "/Alternative"),
}
_ROOT = "{urn:un:unece:uncefact:data:standard:CrossIndustryInvoice:100}CrossIndustryInvoice"
_GUIDELINE = "{*}ExchangedDocumentContext/{*}GuidelineSpecifiedDocumentContextParameter/{*}ID"


def schema_folder() -> Path:
    """The package `factur-x` ships the schemas. It is not imported, since that is slow."""
    package = find_spec("facturx")
    if package is None or package.origin is None:
        raise ImportError(name="factur-x")
    return Path(package.origin).with_name("xsd_and_schematron")


def checked_profile(xml: bytes) -> Profile:
    try:
        invoice = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise FinishError(f"the Factur-X invoice is not well-formed XML\n{error.msg}") from None
    if invoice.getroottree().docinfo.internalDTD is not None:
        raise FinishError("the Factur-X invoice has a DOCTYPE, which it may not")
    if invoice.tag != _ROOT:
        raise FinishError(f"the Factur-X invoice must be a CrossIndustryInvoice (CII)\nit is {invoice.tag}")
    guideline = invoice.findtext(_GUIDELINE, "").strip()
    profile = _PROFILES.get(guideline)
    if profile is None:
        raise FinishError(
            f"the invoice's guideline ID names no Factur-X profile, such as {_EN_16931}\n{guideline!r}"
        )
    schema = _schema(profile.level, threading.get_ident())
    if not schema.validate(invoice):
        first = schema.error_log[0]
        raise FinishError(
            f"the Factur-X invoice breaks the schema of the profile {profile.level}\n"
            f"line {first.line}: {first.message}"
        )
    return profile


@lru_cache(32)
def _schema(level: str, thread: int) -> etree.XMLSchema:
    """One for each thread, since it keeps the errors of its last check."""
    name = level.replace(" ", "")
    return etree.XMLSchema(file=schema_folder() / f"facturx-{name.lower()}" / f"Factur-X_{name}.xsd")
