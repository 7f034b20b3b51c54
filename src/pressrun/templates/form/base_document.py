"""Strips a PDF of all that is interactive, and writes out the part that every document shares."""

import io
import zlib
from typing import Any

import pikepdf
from pikepdf import Array, Dictionary, Name, Stream

from pressrun.model.errors import TemplateError
from pressrun.pdf.archive_claim import ARCHIVE_PARTS
from pressrun.pdf.page_content import saves_and_restores
from pressrun.pdf.writer import ENTRY, BaseDocument, Page, stream
from pressrun.templates.form.widgets import annotations

# Tags and metadata go too: they would vouch for standards that the added text does not meet.
_KEPT_IN_CATALOG = {
    *("/Type", "/Pages", "/Lang", "/Outlines", "/Dests", "/Names", "/OCProperties", "/OutputIntents"),
    *("/PageLayout", "/PageMode", "/ViewerPreferences", "/URI", "/OpenAction"),
}
_KEPT_ACTIONS = ("/URI", "/GoTo", "/GoToR", "/Named")
_WRITTEN_PER_DOCUMENT = ("/Resources", "/Contents", "/Annots", "/Parent")


def make_base_document(pdf: pikepdf.Pdf, drawings: list[str], standard: str | None) -> BaseDocument:
    """`drawings` holds what to add to each page for good. `pdf` is changed."""
    _strip(pdf)
    for page, drawing in zip(pdf.pages, drawings, strict=True):
        before, after = saves_and_restores(page)
        page.contents_add(b"q\n" * before, prepend=True)
        page.contents_add(b"\nQ" * after + b"\n" + drawing.encode())
        page.contents_coalesce()
        page.obj.Parent = pdf.Root.Pages
    pages = [page.obj for page in pdf.pages]
    pdf.Root.Pages.Kids = Array(pages)
    if standard:
        from pressrun.pdf.archival import make_archival

        if obstacle := make_archival(pdf, ARCHIVE_PARTS[standard]):
            raise not_archival(obstacle)
    # Saving drops the objects that nothing refers to any longer, and compresses the rest.
    saved = io.BytesIO()
    pdf.save(saved, object_stream_mode=pikepdf.ObjectStreamMode.disable, fix_metadata_version=False)
    with pikepdf.open(saved) as clean:
        return _serialise(clean, "1.7" if standard else max(clean.pdf_version, "1.7"))


def not_archival(obstacle: str) -> TemplateError:
    return TemplateError(f"the form cannot be PDF/A, which --standard or --factur-x asks for: {obstacle}")


def _strip(pdf: pikepdf.Pdf) -> None:
    root: Any = pdf.Root
    _remove(root, *(set(root.keys()) - _KEPT_IN_CATALOG))
    if "/Names" in root:
        _remove(root.Names, "/JavaScript")
    for page in pdf.pages:
        page.obj.Annots = Array([each for each in annotations(page) if each.get("/Subtype") != "/Widget"])
        _remove(page.obj, "/StructParents", "/PieceInfo", "/Thumb", "/B")
    for each in pdf.objects:
        _remove_scripts(each)


def _remove_scripts(holder: Any) -> None:
    if isinstance(holder, Dictionary):
        if any(key in holder for key in ("/Rect", "/MediaBox", "/Title", "/Pages", "/S")):
            _remove(holder, "/AA", "/StructParent")
        for key in ("/A", "/OpenAction", "/Next"):
            action: Any = holder.get(key)
            is_chain = key == "/Next" and "/S" in holder
            if is_chain or (isinstance(action, Dictionary) and action.get("/S", "/URI") not in _KEPT_ACTIONS):
                _remove(holder, key)
    if isinstance(holder, Dictionary | Array):
        for child in holder.as_list() if isinstance(holder, Array) else [each for _, each in holder.items()]:
            if isinstance(child, Dictionary | Array) and not child.is_indirect:
                _remove_scripts(child)


def _remove(holder: Any, *keys: str) -> None:
    for key in keys:
        if key in holder:
            del holder[key]


def _serialise(pdf: pikepdf.Pdf, version: str) -> BaseDocument:
    pages = [_page(page) for page in pdf.pages]
    tree_number = pdf.Root.Pages.objgen[0]
    per_document = {tree_number, *(page.number for page in pages)}
    pack_number = int(pdf.trailer.Size)
    entries = [ENTRY.pack(0, 0, 0xFFFF)] * (pack_number + 1)
    head = bytearray(f"%PDF-{version}\n%\xb5\xb6\xb7\xb8\n", "latin-1")
    index: list[str] = []
    packed = bytearray()
    for number in sorted(set(range(1, pack_number)) - per_document):
        each = pdf.get_object(number, 0)
        if isinstance(each, Stream):
            entries[number] = ENTRY.pack(1, len(head), 0)
            body = stream(_entries(each.stream_dict, "/Length"), each.read_raw_bytes())
            head += b"%d 0 obj\n%b\nendobj\n" % (number, body)
        else:
            entries[number] = ENTRY.pack(2, pack_number, len(index))
            index.append(f"{number} {len(packed)} ")
            packed += (each.unparse(True) if isinstance(each, pikepdf.Object) else _scalar(each)) + b"\n"
    listing = "".join(index).encode()
    entries[pack_number] = ENTRY.pack(1, len(head), 0)
    described = f"/Type/ObjStm/N {len(index)}/First {len(listing)}/Filter/FlateDecode"
    head += b"%d 0 obj\n%b\nendobj\n" % (pack_number, stream(described, zlib.compress(listing + packed, 9)))
    trailer = _entries(pdf.trailer, *(set(pdf.trailer.keys()) - {"/Root", "/Info"}))
    return BaseDocument(bytes(head), b"".join(entries), trailer, tree_number, pages)


def _page(page: pikepdf.Page) -> Page:
    resources: Any = page.obj.get("/Resources", Dictionary())
    kept = annotations(page)
    return Page(
        number=page.obj.objgen[0],
        entries=_entries(page.obj, *_WRITTEN_PER_DOCUMENT),
        resources=_entries(resources, "/Font", "/XObject"),
        fonts=_entries(resources.get("/Font", Dictionary())),
        xobjects=_entries(resources.get("/XObject", Dictionary())),
        contents=page.obj.Contents.unparse().decode("latin-1"),
        annotations=Array(kept).unparse().decode("latin-1")[1:-1],
        annotation_copies=[
            f"<<{_entries(each, '/P', '/Popup')}>>" for each in kept if each.get("/Subtype") != Name.Popup
        ],
    )


def _entries(dictionary: Any, *without: str) -> str:
    copy = dictionary.copy()
    _remove(copy, *without)
    return str(copy.unparse(True).decode("latin-1")[2:-2].strip())


def _scalar(value: object) -> bytes:
    return Array([value]).unparse()[1:-1]
