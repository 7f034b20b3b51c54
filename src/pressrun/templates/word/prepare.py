"""Prepares a Word file once for all workers, and refuses one that can work for no record."""

import re
from pathlib import Path, PurePosixPath

import msgspec
from jinja2 import meta

from pressrun.model.errors import TemplateError
from pressrun.model.messages import missing_glyph
from pressrun.model.origins import digest_of
from pressrun.model.rendering import TemplateIdentity
from pressrun.templates.files import write_file
from pressrun.templates.html.snapshot import attributes_in
from pressrun.templates.kinds import Snapshot
from pressrun.templates.pictures import check_own_pictures
from pressrun.templates.word.fonts import Fonts, put_in_stand_ins, take_embedded_fonts
from pressrun.templates.word.markup import SCOPE, TODAY, text_within
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program
from pressrun.templates.word.snapshot_contents import PACKAGE_FILE, Details, Preparation


def prepare(content: bytes, main: str, digest: str, own_fonts: Path, locale: str | None) -> Preparation:
    """`digest` is that of the file and of the fonts beside it, which lie in `own_fonts`."""
    name, files = PurePosixPath(main).name, {}
    try:
        package = Package.read(content)
        check_own_pictures(package.parts)
        findings = normalise(package, name, locale)
        for number, font in enumerate(take_embedded_fonts(package)):
            write_file(own_fonts / f"embedded-{number}.ttf", font)
            files[f"{own_fonts.name}/embedded-{number}.ttf"] = font
        fonts = Fonts(own_fonts)
        stand_ins = put_in_stand_ins(package, fonts)
        fonts.faces("OpenSymbol")  # It has the bullets, and workers should not have to look for it.
        texts = (text_within(package.tree(part)) for part in package.text_parts)
        # Symbol fonts keep their signs among the private characters, and LibreOffice knows them.
        if character := fonts.first_missing(re.sub("[\uf000-\uf0ff]", "", "".join(texts))):
            raise TemplateError(missing_glyph(character))
        files[PACKAGE_FILE] = package.write()
        program = Program(package)
    except TemplateError as error:
        raise TemplateError(f"{main}: {error}") from None
    tree = program.jinja.parse(program.source)
    variables = meta.find_undeclared_variables(tree)
    if not variables - {"today", TODAY}:
        raise TemplateError(
            f"{main} never reads its record, so every document would be the same. "
            "Print a field with {{ name }}, or with Mailings > Insert Merge Field."
        )
    details = Details(language=findings.language, fonts=fonts.known, stand_ins=stand_ins)
    snapshot = Snapshot(
        identity=TemplateIdentity(
            digest_of(digest, name) if findings.reads_file_name else digest,
            reads_date=not variables.isdisjoint(("today", TODAY)),
        ),
        main=main,
        files=[main],
        fields=sorted(
            {*variables, *findings.merge_fields, *attributes_in(tree)} - {"today", "record", TODAY, SCOPE}
        ),
        details=msgspec.to_builtins(details),
    )
    return Preparation(snapshot, files, fonts.system_paths())
