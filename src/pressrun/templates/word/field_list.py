"""Lists what a Word template reads of a record, for a person who has to supply it."""

from pathlib import Path

from jinja2 import meta

from pressrun.model.errors import TemplateError
from pressrun.templates.files import read_file
from pressrun.templates.jinja.field_list import fields_in
from pressrun.templates.kinds import TemplateField
from pressrun.templates.word.markup import SCOPE, TODAY
from pressrun.templates.word.normalise import normalise
from pressrun.templates.word.package import Package
from pressrun.templates.word.program import Program


def list_fields(template: Path) -> list[TemplateField]:
    """Unlike a snapshot, this needs neither LibreOffice nor the template's fonts."""
    content = read_file(template)
    try:
        package = Package.read(content)
        normalise(package, template.name)
        return fields_of(package)
    except TemplateError as error:
        raise TemplateError(f"{template}: {error}") from None


def fields_of(normalised: Package) -> list[TemplateField]:
    program = Program(normalised)
    tree = program.jinja.parse(program.source)
    return fields_in([tree], meta.find_undeclared_variables(tree) - {"today", TODAY}, ("record", SCOPE))
