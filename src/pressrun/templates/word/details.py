"""What the snapshot of a Word template tells those who render it."""

from msgspec import Struct

PACKAGE_FILE = "normalised.docx"


class Details(Struct, frozen=True, kw_only=True):
    engine: str  # "auto" or "libreoffice".
    language: str  # That of --locale, or else as the document declares it.
    fonts: dict[str, list[tuple[str, int]]]  # The files of each family that was looked for on the system.
    stand_ins: dict[str, str]  # For each missing family that the text uses.
