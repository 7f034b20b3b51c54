"""One font: its glyphs, and the PDF objects that embed some of them. A glyph's code is its id."""

import re
import zlib
from functools import cached_property, lru_cache
from hashlib import sha256
from pathlib import Path

import uharfbuzz as hb

from pressrun.render.form.writing import packed_stream, stream

# A glyph, its rank among the claims to that glyph, and the text that a reader copies for it.
Claim = tuple[int, int, str]
# A character stands for the claim of its own glyph.
Usage = str | Claim

_CACHED_SUBSETS = 128
_MAX_CMAP_BLOCK = 100
_KEPT_TABLES = {"head", "hhea", "hmtx", "maxp", "loca", "glyf", "CFF "}
_CMAP_START = (
    "/CIDInit/ProcSet findresource begin 12 dict begin begincmap\n"
    "/CIDSystemInfo<</Registry(Adobe)/Ordering(UCS)/Supplement 0>>def\n"
    "/CMapName/Adobe-Identity-UCS def/CMapType 2 def\n"
    "1 begincodespacerange<0000><FFFF>endcodespacerange\n"
)
_CMAP_END = "endcmap CMapName currentdict/CMap defineresource pop end end"
_TAG_LETTERS = str.maketrans("0123456789abcdef", "ABCDEFGHIJKLMNOP")


class Face:
    """A font in a file, and how to tell it from others."""

    def __init__(self, path: Path, index: int = 0) -> None:
        self.path, self.index = path, index
        self.face = hb.Face(hb.Blob.from_file_path(path), index)
        self.shaper = hb.Font(self.face)
        self.name = self.face.get_name(hb.OTNameIdPredefined.POSTSCRIPT_NAME) or path.stem
        self.weight: float = self.shaper.get_style_value(hb.StyleTag.WEIGHT)
        self.is_italic = bool(self.shaper.get_style_value(hb.StyleTag.ITALIC))

    @property
    def has_outlines(self) -> bool:
        """A colour font's own outlines are empty or mere silhouettes."""
        tables = set(self.face.table_tags)
        return bool(tables & {"glyf", "CFF "}) and not tables & {"COLR", "CBDT", "sbix"}

    def has(self, characters: str) -> bool:
        return all(self.shaper.get_nominal_glyph(ord(character)) for character in characters)


class Font:
    """Lengths are in thousandths of the size."""

    def __init__(self, face: Face, salt: bytes) -> None:
        self.face = face
        self.scale: float = 1000 / face.face.upem
        extents = face.shaper.get_font_extents("ltr")
        self.ascent: float = extents.ascender * self.scale
        self.descent: float = -extents.descender * self.scale
        # The same in every worker, and unlike any name that the form's pages use.
        self.resource = (
            "/F" + sha256(salt + face.face.reference_table("head").data + face.name.encode()).hexdigest()[:8]
        )
        self._name = re.sub(r"[^A-Za-z0-9-]", "", face.name)
        self._is_cff = "CFF " in face.face.table_tags
        self._described: dict[Usage, tuple[int, int, str, str]] = {}
        self.embed = lru_cache(_CACHED_SUBSETS)(self._embed)

    def advance(self, glyph: int) -> int:
        return round(float(self.face.shaper.get_glyph_h_advance(glyph)) * self.scale)

    def _describe(self, usage: Usage) -> tuple[int, int, str, str]:
        if isinstance(usage, str):
            glyph, rank, text = self.face.shaper.get_nominal_glyph(ord(usage)), 0, usage
        else:
            glyph, rank, text = usage
        mapping = f"<{glyph:04X}><{text.encode('utf-16-be').hex()}>\n" if text else ""
        self._described[usage] = described = glyph, rank, f"{glyph}[{self.advance(glyph)}]", mapping
        return described

    def _embed(self, usages: frozenset[Usage], number: int) -> tuple[bytes, ...]:
        """Five objects, to be numbered from `number`. The first is the font."""
        if len(self._described) > 0xFFFF:
            self._described.clear()
        known = self._described
        claims = sorted([known.get(usage) or self._describe(usage) for usage in usages], reverse=True)
        best = {claim[0]: claim for claim in claims}
        widths = "".join([claim[2] for claim in best.values()])
        mappings = [claim[3] for claim in best.values() if claim[3]]
        cmap = _CMAP_START
        for start in range(0, len(mappings), _MAX_CMAP_BLOCK):
            block = mappings[start : start + _MAX_CMAP_BLOCK]
            cmap += f"{len(block)} beginbfchar\n{''.join(block)}endbfchar\n"
        name = f"/{f'{zlib.crc32(widths.encode()):08x}'[:6].translate(_TAG_LETTERS)}+{self._name}"
        kind, file = ("0", "3") if self._is_cff else ("2/CIDToGIDMap/Identity", "2")
        program = f"{number + 4} 0 R"
        return (
            f"<</Type/Font/Subtype/Type0/BaseFont{name}/Encoding/Identity-H"
            f"/DescendantFonts[{number + 1} 0 R]/ToUnicode {number + 2} 0 R>>".encode(),
            f"<</Type/Font/Subtype/CIDFontType{kind}/BaseFont{name}/FontDescriptor {number + 3} 0 R"
            f"/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>/W[{widths}]>>".encode(),
            packed_stream("", (cmap + _CMAP_END).encode()),
            f"<</Type/FontDescriptor/FontName{name}{self._metrics}/FontFile{file} {program}>>".encode(),
            self._program(list(best)),
        )

    def _program(self, glyphs: list[int]) -> bytes:
        source, request = self._subsetter
        wanted = request.glyph_set
        wanted.clear()
        wanted.update(glyphs)
        subset = hb.subset(source, request)
        if self._is_cff:
            return stream(
                "/Subtype/CIDFontType0C/Filter/FlateDecode",
                zlib.compress(subset.reference_table("CFF ").data, 1),
            )
        program = subset.blob.data
        return packed_stream(f"/Length1 {len(program)}", program)

    @cached_property
    def _subsetter(self) -> tuple[hb.Face, hb.SubsetInput]:
        request = hb.SubsetInput()
        flags = hb.SubsetFlags
        request.flags = (
            flags.RETAIN_GIDS | flags.NO_HINTING | flags.NO_LAYOUT_CLOSURE | flags.CFF_IDENTITY_CHARSET
        )
        for table in set(self.face.face.table_tags) - _KEPT_TABLES:
            request.drop_table_tag_set.add(int.from_bytes(table.encode()))
        # Each subset is then cut from a font that has nothing left to strip.
        request.glyph_set.add_range(0, self.face.face.glyph_count - 1)
        source = hb.subset_preprocess(hb.subset(self.face.face, request))
        if self._is_cff and not self.face.shaper.get_glyph_name(1):
            # A font with no names is keyed by CIDs, now equal to the ids. Its subsets keep those with no
            # gaps to fill, which would take 90 KB of a Chinese font.
            request.flags = flags.NO_HINTING | flags.NO_LAYOUT_CLOSURE
        return source, request

    @cached_property
    def _metrics(self) -> str:
        head = self.face.face.reference_table("head").data
        bounds = (
            round(int.from_bytes(head[at : at + 2], signed=True) * self.scale) for at in range(36, 44, 2)
        )
        return (
            f"/Flags 4/FontBBox[{' '.join(map(str, bounds))}]/ItalicAngle {-12 * self.face.is_italic}"
            f"/Ascent {self.ascent:.0f}/Descent {-self.descent:.0f}/CapHeight 700/StemV 80"
        )
