"""Adds a letterhead and enclosures to a document from `pdf.writer`, without opening it in pikepdf.

That would take several times as long as a form or a compiled Word template takes to render. The objects to
add are written out once, and only the pages' dictionaries and the table of objects are written anew.
"""

import re
import zlib
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple
from weakref import WeakKeyDictionary

from pressrun.finish.enclosures import Enclosure
from pressrun.finish.letterhead import Letterhead, Placement
from pressrun.finish.object_writer import ObjectWriter
from pressrun.finish.opening import open_pdf
from pressrun.pdf.writer import ENTRY, BaseDocument, complete, page_tree, stream

_END = re.compile(rb"\nendstream\nendobj\nstartxref\n(\d+)\n%%EOF\n")
_TABLE = re.compile(
    rb"\d+ 0 obj\n<</Type/XRef/W\[1 4 2]/Size \d+([^\n]*)/ID\[<(\w+)><\w+>]"
    rb"(/Filter/FlateDecode)?/Length \d+>>\nstream\n"
)
_TREE = re.compile(rb"\d+ 0 obj\n<</Type/Pages/Count \d+/Kids\[([\d R]+)]>>\n")
_CONTENTS = re.compile(rb"/Contents(?:\[(\d+ 0 R)([\d R]*)]| (\d+ 0 R))")
_SHARED_RESOURCES = re.compile(rb"/Resources (\d+) 0 R")
_GEOMETRY = re.compile(rb"/(?:MediaBox|CropBox|Rotate|UserUnit)[^/]*")
_XOBJECTS = b"/XObject<<"
# Added objects start at a multiple of this, so that documents of different lengths get the same bytes.
_NUMBER_STEP = 32
_KEPT_BLOCKS = 16
# From this page on, a template's pages of one size are taken to have the same background.
_ALIKE_FROM_PAGE = 8


class NotSpliceable(Exception):
    """The document is not as `pdf.writer` writes them."""


class _Block(NamedTuple):
    """Objects as they stand in a file."""

    data: bytes
    entries: int  # Their part of the table, as one number, so that one addition moves all offsets.
    step: int  # What a move by one byte adds to that.
    objects: int
    numbers: list[int]  # Of the forms or pages.


_blocks: WeakKeyDictionary[Letterhead | Enclosure, dict[object, _Block]] = WeakKeyDictionary()
_placements: WeakKeyDictionary[Letterhead, dict[object, Placement]] = WeakKeyDictionary()


class Splice:
    """One document. Its methods raise `NotSpliceable`."""

    def __init__(self, pdf: bytes) -> None:
        end = _END.fullmatch(pdf, pdf.rfind(b"\nendstream", -64))
        table = end and _TABLE.match(pdf, int(end[1]))
        if not (end and table):
            raise NotSpliceable
        entries = pdf[table.end() : end.start()]
        self._pdf, self._trailer, self._file_id = pdf, table[1], table[2]
        self._entries = bytearray(zlib.decompress(entries) if table[3] else entries)[: -ENTRY.size]
        self._parts: list[bytes | memoryview] = [memoryview(pdf)[: table.start()]]
        self._size = table.start()
        self._replaced: dict[int, bytes] = {}
        for number, (kind, offset, _) in enumerate(ENTRY.iter_unpack(self._entries)):
            if kind == 1 and (tree := _TREE.match(pdf, offset)):
                self._tree, self._kids = number, [int(kid) for kid in tree[1].split()[::3]]
                return
        raise NotSpliceable

    def lay_under(self, letterhead: Letterhead, template: str) -> bool:
        """Like `Letterhead.lay_under`. Call it before `append`."""
        known = _placements.setdefault(letterhead, {})
        pages = []
        for index, number in enumerate(self._kids):
            body = self._body(number)
            if shared := _SHARED_RESOURCES.search(body):
                body = body.replace(shared[0], b"/Resources" + self._body(int(shared[1])), 1)
            if not (contents := _CONTENTS.search(body)) or body.count(_XOBJECTS) != 1:
                raise NotSpliceable
            # A form's page begins with the content that all of its documents share.
            key = (template, min(index, _ALIKE_FROM_PAGE), contents[1], *_GEOMETRY.findall(body))
            if key not in known:
                with open_pdf(self._pdf) as pdf:
                    known[key] = letterhead.placement(pdf.pages[index], index)
            pages.append((number, body, contents, known[key]))
        forms = tuple(sorted({placement.form for *_, placement in pages}))
        numbers = dict(zip(forms, self._add(letterhead, forms), strict=True))
        for number, body, contents, placement in pages:
            before, after = self._add_stream(placement.before), self._add_stream(placement.after)
            body = body.replace(
                contents[0], b"/Contents[%b%b%b]" % (before, b"".join(contents.groups(b"")), after), 1
            )
            form = b"%b%b %d 0 R" % (_XOBJECTS, placement.name.encode(), numbers[placement.form])
            self._replaced[number] = body.replace(_XOBJECTS, form)
        return any(placement.after for *_, placement in pages)

    def append(self, enclosure: Enclosure) -> None:
        self._kids += self._add(enclosure, ())
        self._replaced[self._tree] = page_tree([f"{kid} 0 R" for kid in self._kids])

    def save(self, salt: str) -> bytes:
        trailer = self._trailer.decode("latin-1")
        base = BaseDocument(b"".join(self._parts), bytes(self._entries), trailer, self._tree, [])
        return complete(base, self._replaced, (), sha256(self._file_id + salt.encode()).hexdigest()[:32])

    def _body(self, number: int) -> bytes:
        kind, offset, _ = ENTRY.unpack_from(self._entries, number * ENTRY.size)
        if kind != 1:
            raise NotSpliceable
        return self._pdf[self._pdf.index(b"\n", offset) + 1 : self._pdf.index(b"\nendobj\n", offset)]

    def _add_stream(self, content: bytes) -> bytes:
        if not content:
            return b""
        self._replaced[number := len(self._entries) // ENTRY.size] = stream("", content)
        self._entries += bytes(ENTRY.size)
        return b" %d 0 R " % number

    def _add(self, source: Letterhead | Enclosure, forms: Sequence[int]) -> list[int]:
        self._entries += bytes(-len(self._entries) % (_NUMBER_STEP * ENTRY.size))
        kept, key = _blocks.setdefault(source, {}), (len(self._entries) // ENTRY.size, self._tree, forms)
        if (block := kept.get(key)) is None:
            if len(kept) >= _KEPT_BLOCKS:
                kept.clear()
            block = kept[key] = _block(source.content, *key)
        self._entries += (block.entries + block.step * self._size).to_bytes(block.objects * ENTRY.size)
        self._parts.append(block.data)
        self._size += len(block.data)
        return block.numbers


def _block(content: bytes, first: int, tree: int, forms: Sequence[int]) -> _Block:
    """These forms of a letterhead, or else the pages of an enclosure."""
    writer = ObjectWriter(first)
    with open_pdf(content) as pdf:
        pages = {page.obj.objgen: writer.reserve() for page in pdf.pages}
        copied = writer.copier(pdf, {pdf.Root.Pages.objgen: tree, **pages})
        numbers = [
            writer.put(number, copied(pdf.get_object(key).unparse(True))) for key, number in pages.items()
        ]
        numbers += [int(copied(pdf.Root.Forms[form].unparse()).split()[0]) for form in forms]
    writer.pack()
    steps = [ENTRY.pack(0, kind == 1, 0) for kind, _, _ in ENTRY.iter_unpack(writer.entries)]
    return _Block(
        writer.take(), int.from_bytes(writer.entries), int.from_bytes(b"".join(steps)), len(steps), numbers
    )
