"""The kinds of e-invoice, by guideline ID: how each is declared in a PDF, and which files check it."""

import re
from dataclasses import dataclass, replace

from pressrun.model.errors import FinishError

EN_16931 = "urn:cen.eu:en16931:2017"
_WHOLE_CII = "cii-extended-ctc-fr/CrossIndustryInvoice_100pD22B.xsd"
# The publisher's part changed with version 3. An extension or a variant follows after another `#`.
_XRECHNUNG = re.compile(
    rf"{re.escape(EN_16931)}#compliant#urn:(?:xoev-de:kosit:standard|xeinkauf\.de:kosit):"
    r"xrechnung_([0-9]\.[0-9])(?:#(?:conformant|compliant)#urn:[^\s#]+)?"
)


@dataclass(frozen=True)
class Container:
    """How a standard attaches the XML and names it in the XMP metadata."""

    title: str = "Factur-X"
    file_name: str = "factur-x.xml"
    namespace: str = "urn:factur-x:pdfa:CrossIndustryDocument:invoice:1p0#"
    prefix: str = "fx"
    version: str = "1.0"


_FACTUR_X = Container()
_ZUGFERD_2_0 = Container(
    "ZUGFeRD", "zugferd-invoice.xml", "urn:zugferd:pdfa:CrossIndustryDocument:invoice:2p0#", "zf", "2p0"
)
CONTAINERS = (_FACTUR_X, _ZUGFERD_2_0, Container(file_name="xrechnung.xml"))


@dataclass(frozen=True)
class Profile:
    """Its files are those of the package `factur-x`."""

    name: str
    level: str  # As XMP spells it.
    schema: str
    schematron: str  # A pattern, since some names hold a version.
    relationship: str = "/Alternative"
    container: Container = _FACTUR_X
    base_id: str | None = None  # The ID that `schematron` wants, if that is another profile's.
    unchecked: str | None = None  # National rules that receivers apply as well.


def _factur_x(level: str, relationship: str = "/Alternative") -> Profile:
    name = level.replace(" ", "")
    folder = f"facturx-{name.lower()}"
    return Profile(level, level, f"{folder}/Factur-X_{name}.xsd", f"{folder}/*.xsl*", relationship)


_PROFILES = {
    # The two smallest profiles hold too little to stand in for the page.
    "urn:factur-x.eu:1p0:minimum": _factur_x("MINIMUM", "/Data"),
    "urn:factur-x.eu:1p0:basicwl": _factur_x("BASIC WL", "/Data"),
    f"{EN_16931}#compliant#urn:factur-x.eu:1p0:basic": _factur_x("BASIC"),
    EN_16931: _factur_x("EN 16931"),
    f"{EN_16931}#conformant#urn:factur-x.eu:1p0:extended": _factur_x("EXTENDED"),
}
_PROFILES |= {
    guideline.replace("factur-x.eu:1p0", "zugferd.de:2p0"): replace(profile, container=_ZUGFERD_2_0)
    for guideline, profile in _PROFILES.items()
    if guideline != EN_16931
}
# The dot after `urn` is the specification's. XMP has no level for it, and it is a subset of EXTENDED.
_PROFILES[f"{EN_16931}#conformant#urn.cpro.gouv.fr:1p0:extended-ctc-fr"] = Profile(
    "EXTENDED-CTC-FR",
    "EXTENDED",
    _WHOLE_CII,
    "cii-extended-ctc-fr/*.xsl*",
    unchecked="BR-FR",
)


def profile_of(guideline: str) -> Profile:
    if guideline in _PROFILES:
        return _PROFILES[guideline]
    if found := _XRECHNUNG.fullmatch(guideline):
        return Profile(
            "XRechnung",
            "XRECHNUNG",
            _WHOLE_CII,
            _PROFILES[EN_16931].schematron,
            container=Container(file_name="xrechnung.xml", version=found[1]),
            base_id=EN_16931,
            unchecked="BR-DE",
        )
    raise FinishError(
        "the invoice's guideline ID names no Factur-X profile, and is none of ZUGFeRD 2.0, XRechnung or "
        f"EXTENDED-CTC-FR. A usual one is {EN_16931}\n{guideline!r}"
    )
