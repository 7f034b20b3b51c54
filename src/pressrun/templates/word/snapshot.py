"""Prepares a Word file once for all workers, and refuses one that can work for no record."""

import re
from pathlib import Path, PurePosixPath

import msgspec
from jinja2 import meta
from msgspec import Struct

from pressrun.model.errors import TemplateError
from pressrun.model.messages import missing_glyph
from pressrun.model.origins import digest_of
from pressrun.model.rendering import TemplateIdentity
from pressrun.templates.files import copy_template, read_file, write_file
from pressrun.templates.html.snapshot import attributes_in
from pressrun.templates.kinds import Snapshot, TemplateSettings
from pressrun.templates.pictures import check_own_pictures
from pressrun.templates.word import installation
from pressrun.templates.word.details import PACKAGE_FILE, Details
from pressrun.templates.word.fonts import Fonts, put_in_stand_ins, take_embedded_fonts
from pressrun.templates.word.markup import SCOPE, TODAY, text_of
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program


class _Table(Struct, forbid_unknown_fields=True):
    """`[word]` in pressrun.toml."""

    engine: str = "auto"


def take_snapshot(root: Path, main: str, folder: Path, settings: TemplateSettings) -> Snapshot:
    """Fills `folder` with the normalised package, and `folder/fonts`."""
    engine, name, content = _engine(settings), PurePosixPath(main).name, read_file(root / main)
    digest = copy_template(root, main, {main: content}, folder)
    (folder / "files" / main).unlink()
    try:
        package = Package.read(content)
        check_own_pictures(package.parts)
        findings = normalise(package, name, settings.locale)
        for number, font in enumerate(take_embedded_fonts(package)):
            write_file(folder / "fonts" / f"embedded-{number}.ttf", font)
        fonts = Fonts(folder / "fonts")
        stand_ins = put_in_stand_ins(package, fonts)
        fonts.faces("OpenSymbol")  # It has the bullets, and workers should not have to look for it.
        texts = (text_of(package.tree(part)) for part in package.text_parts)
        # Symbol fonts keep their signs among the private characters, and LibreOffice knows them.
        if character := fonts.first_missing(re.sub("[\uf000-\uf0ff]", "", "".join(texts))):
            raise TemplateError(missing_glyph(character))
        write_file(folder / PACKAGE_FILE, package.write())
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
    if not installation.find_program():
        raise TemplateError(installation.NOT_INSTALLED)
    details = Details(
        engine=engine,
        language=findings.language,
        fonts=fonts.known,
        stand_ins=stand_ins,
    )
    return Snapshot(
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


def _engine(settings: TemplateSettings) -> str:
    try:
        engine = msgspec.convert(settings.table("word"), _Table).engine
    except msgspec.ValidationError as error:
        raise TemplateError(f"[word] in pressrun.toml: {error}") from None
    if engine not in ("auto", "libreoffice"):
        raise TemplateError(f'[word] in pressrun.toml: engine is "auto" or "libreoffice", not {engine!r}')
    return engine
