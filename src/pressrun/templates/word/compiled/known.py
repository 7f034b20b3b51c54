"""The elements and attributes that the compiled engine understands, or knows to change nothing on a page.

Anything else sends a template to LibreOffice, with a reason in the words of Word's users.
"""

from pressrun.templates.word.markup import MC, PR, Element, W, local_name
from pressrun.templates.word.seam import Unsupported

_OFF = ("0", "false", "off")
_THEMED = "themeColor themeTint themeShade"
_BORDER = f"val sz space color shadow frame {_THEMED}"
_SIDE = f"{_BORDER} w type"  # A border, or a cell's margin.
_SWITCHES = (
    "b i caps smallCaps strike vanish keepNext keepLines pageBreakBefore widowControl contextualSpacing "
    "cantSplit tblHeader hideMark titlePg"
)
_VALUES = (
    "pStyle rStyle tblStyle jc sz kern position vertAlign highlight numId ilvl gridSpan gridBefore gridAfter "
    "vMerge vAlign type start numFmt lvlText lvlJc suff isLgl"
)
_HOLDERS = (
    "document body hdr ftr p r t tbl tr tc pPr rPr tblPr tblPrEx trPr tcPr sectPr tblGrid tabs numPr pBdr "
    "tblBorders tcBorders tblCellMar tcMar cr noBreakHyphen txbxContent docDefaults rPrDefault pPrDefault"
)
# Each element, and its attributes.
_UNDERSTOOD = {
    **dict.fromkeys(_HOLDERS.split(), "conformance"),
    **dict.fromkeys(f"{_SWITCHES} {_VALUES}".split(), "val"),
    **dict.fromkeys(("top", "left", "bottom", "right", "start", "end", "insideH", "insideV"), _SIDE),
    **dict.fromkeys(("tblW", "tcW", "tblInd", "wBefore", "wAfter"), "w type"),
    **dict.fromkeys(("headerReference", "footerReference", "tblLayout", "tblStylePr"), "type"),
    "background": f"color {_THEMED}",
    "br": "type",
    "color": f"val {_THEMED}",
    "cols": "num space sep equalWidth",
    "docGrid": "type linePitch charSpace",
    "framePr": "w h hRule hSpace vSpace wrap hAnchor vAnchor x y xAlign yAlign anchorLock",
    "gridCol": "w",
    "hyperlink": "anchor history tooltip tgtFrame",
    "ind": "left right start end firstLine hanging",
    "lvl": "ilvl tplc tentative",
    "pgBorders": "offsetFrom display zOrder",
    "pgMar": "top bottom left right header footer gutter",
    "pgNumType": "start fmt",
    "pgSz": "w h orient code",
    "ptab": "relativeTo alignment leader",
    "rFonts": "ascii hAnsi cs eastAsia asciiTheme hAnsiTheme cstheme eastAsiaTheme hint",
    "shd": f"val color fill themeFill themeFillTint themeFillShade {_THEMED}",
    "spacing": "val before after line lineRule beforeAutospacing afterAutospacing",
    "style": "type styleId default customStyle",
    "sym": "font char",
    "tab": "val pos leader",
    "tblLook": "val firstRow lastRow firstColumn lastColumn noHBand noVBand",
    "tblpPr": "leftFromText rightFromText topFromText bottomFromText vertAnchor horzAnchor tblpX tblpY "
    "tblpXSpec tblpYSpec",
    "trHeight": "val hRule",
    "u": f"val color {_THEMED}",
}
# They concern editing, other scripts or other outputs, or LibreOffice too passes them over.
_HARMLESS = frozenset(
    [
        "bookmarkStart",
        "bookmarkEnd",
        "permStart",
        "permEnd",
        "lang",
        "noProof",
        "webHidden",
        "bCs",
        "iCs",
        "szCs",
        "cnfStyle",
        "divId",
        "outlineLvl",
        "suppressLineNumbers",
        "suppressAutoHyphens",
        "suppressOverlap",
        "autoSpaceDE",
        "autoSpaceDN",
        "kinsoku",
        "adjustRightInd",
        "snapToGrid",
        "overflowPunct",
        "topLinePunct",
        "wordWrap",
        "textboxTightWrap",
        "noWrap",
        "tblOverlap",
        "tblCaption",
        "tblDescription",
        "tblStyleRowBandSize",
        "tblStyleColBandSize",
        "formProt",
        "noEndnote",
        "paperSrc",
        "col",
        "printerSettings",
        "footnotePr",
        "endnotePr",
        "name",
        "aliases",
        "basedOn",
        "next",
        "link",
        "autoRedefine",
        "hidden",
        "uiPriority",
        "semiHidden",
        "unhideWhenUsed",
        "qFormat",
        "locked",
        "personal",
        "personalCompose",
        "personalReply",
        "rsid",
        "ligatures",
        "cntxtAlts",
        "numForm",
        "numSpacing",
        "specVanish",
        "legacy",
    ]
)
# Harmless with these values, which are their defaults.
_NEUTRAL = {
    **dict.fromkeys(
        [
            "bidi",
            "rtl",
            "cs",
            "bidiVisual",
            "rtlGutter",
            "dstrike",
            "outline",
            "shadow",
            "emboss",
            "imprint",
            "mirrorIndents",
            "tcFitText",
        ],
        _OFF,
    ),
    **dict.fromkeys(("between", "bar", "tl2br", "tr2bl", "bdr", "effect", "em"), ("nil", "none")),
    "textAlignment": ("auto", "baseline"),
    "textDirection": ("lrTb", "tb"),
    "tblCellSpacing": ("0",),
    "w": ("100",),
}
_REASONS = {
    "footnoteReference endnoteReference": "footnotes or endnotes: put the notes into the text",
    "bidi rtl cs bidiVisual rtlGutter": "text that runs from right to left",
    "dstrike outline shadow emboss imprint effect em glow reflection textOutline textFill props3d scene3d": (
        "a text effect: clear it under Font"
    ),
    "bdr": "a border around words: put it around the paragraph",
    "between bar": "a border between paragraphs: give each paragraph a bottom border",
    "tl2br tr2bl": "a diagonal line in a cell: remove it",
    "textDirection": "turned text: set its direction to horizontal",
    "tblCellSpacing": "spacing between cells: turn it off under Table Options",
    "w fitText tcFitText": "scaled letters: set their scale to 100% under Font",
    "object control": "an embedded object: paste it as a picture",
    "oMath oMathPara": "an equation: paste it as a picture",
    "lnNumType": "line numbers: turn them off",
    "softHyphen": "an optional hyphen: remove it",
    "lvlPicBulletId": "a picture as a bullet: choose a character",
    "hMerge": "cells merged by an old program: split them and merge them again",
    "dropCap lines": "a drop cap: remove it",
    "clear": "a text wrapping break: use a plain line break",
    "autoHyphenation": "automatic hyphenation: turn it off under Layout",
    "mirrorMargins gutterAtTop bookFoldPrinting printTwoOnOne": "facing pages: choose Normal under Margins",
}
_REASON_OF = {name: reason for names, reason in _REASONS.items() for name in names.split()}
# LibreOffice draws what they hold.
ART = (W + "drawing", W + "pict", MC + "AlternateContent")


def unsupported(name: str) -> Unsupported:
    return Unsupported(f"it has {_REASON_OF.get(name, f'a feature that Word stores as {name}: remove it')}")


def check(element: Element) -> None:
    """Raises `Unsupported` unless all of it is known. Art is left to the module that places it."""
    name = local_name(element)
    if name in _HARMLESS or element.tag in ART:
        return
    if name in _NEUTRAL and element.get(W + "val", element.get(W + "w")) in _NEUTRAL[name]:
        return
    if not element.tag.startswith(PR):
        if name not in _UNDERSTOOD or not element.tag.startswith(W):
            raise unsupported(name)
        for key, value in element.items():
            attribute = key.removeprefix(W)
            is_words = key.startswith(W) and not attribute.startswith("rsid")
            if is_words and attribute not in _UNDERSTOOD[name].split() and value not in ("0", "none"):
                raise unsupported(attribute if attribute in _REASON_OF else f"{name} {attribute}")
    for child in element:
        check(child)


def check_settings(settings: Element) -> None:
    """Most settings concern editing, so these are named by what is not known."""
    for name in ("autoHyphenation", "mirrorMargins", "gutterAtTop", "bookFoldPrinting", "printTwoOnOne"):
        if any(each.get(W + "val") not in _OFF for each in settings.iter(W + name)):
            raise unsupported(name)
    for name in ("noLeading", "splitPgBreakAndParaMark", "usePrinterMetrics"):
        if any(each.get(W + "val") not in _OFF for each in settings.iter(W + name)):
            raise Unsupported("it has the layout options of an old Word: choose File, Info, Convert")
