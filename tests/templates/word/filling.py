"""Fills a template with no engine, and reads the Word file that LibreOffice would get."""

import datetime
import io
import zipfile
from pathlib import Path

from lxml import etree

from pressrun.templates.assets import AssetFolder
from pressrun.templates.word.docx_writer import DocxWriter
from pressrun.templates.word.markup import W
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program

TODAY = datetime.date(2027, 3, 9)
_SIGNS = {W + "br": "\n", W + "tab": "\t"}


def filled(template, record):
    """The parts by name."""
    package = Package.read(template.read_bytes())
    findings = normalise(package, template.name)
    package = Package.read(package.write())  # As it reaches a worker.
    parts = Program(package, findings.language, AssetFolder(Path.cwd())).fill(record, TODAY)
    with zipfile.ZipFile(io.BytesIO(DocxWriter(package).write(parts))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tree(template, record, part="document"):
    return etree.fromstring(filled(template, record)[f"word/{part}.xml"])


def text_in(element):
    return "".join(each.text or _SIGNS.get(each.tag, "") for each in element.iter(W + "t", *_SIGNS))


def lines(template, record, part="document"):
    return [text_in(each) for each in tree(template, record, part).iter(W + "p")]


def rows(template, record):
    return [[*map(text_in, row.iter(W + "tc"))] for row in tree(template, record).iter(W + "tr")]
