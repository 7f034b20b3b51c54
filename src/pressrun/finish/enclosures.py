"""The pages that follow a document's own: the same for all, or from a file that the record chooses."""

import os
from hashlib import sha256
from pathlib import Path

import pikepdf

from pressrun.finish.accessible_pages import (
    append_tags,
    claims_accessibility,
    make_tags_portable,
    renumber_tags,
)
from pressrun.finish.flattening import annotations
from pressrun.finish.opening import open_pdf
from pressrun.finish.outside_pdf import MAX_FILE_BYTES, Standards, UnusablePdfError, open_outside_pdf, saved
from pressrun.model.errors import ConfigurationError, FinishError, RenderManifestError
from pressrun.model.patterns import Pattern
from pressrun.model.records import decode_record
from pressrun.model.rendering import RenderJob
from pressrun.templates.assets import FOLDER_NAME, AssetFolder


class Enclosure:
    """`content` is a PDF of the pages, with their tags if the document must be PDF/UA."""

    def __init__(self, content: bytes, standards: Standards) -> None:
        self._is_tagged = standards.is_accessible
        with open_outside_pdf(content, standards) as pdf:
            if self._is_tagged:
                _check_accessible(content)
                make_tags_portable(pdf)
            for page in pdf.pages:
                if self._is_tagged:
                    page.Tabs = pikepdf.Name.S
                else:
                    _untie_from_tags(page)
            self.content = saved(pdf, *["/StructTreeRoot"] * self._is_tagged)

    def append_to(self, pdf: pikepdf.Pdf) -> None:
        with open_pdf(self.content) as source:
            if self._is_tagged:
                renumber_tags(pdf, source)
            pdf.pages.extend(source.pages)
            if self._is_tagged:
                append_tags(pdf, source)


def _check_accessible(content: bytes) -> None:
    with open_pdf(content) as pdf:
        if not claims_accessibility(pdf):
            raise UnusablePdfError(
                "it would break PDF/UA, since it is not tagged as PDF/UA. Export it as that"
            )
        if any(each.get("/Subtype") != "/Link" for page in pdf.pages for each in annotations(page)):
            raise UnusablePdfError("it would break PDF/UA, since it has form fields or comments. Remove them")


def _untie_from_tags(page: pikepdf.Page) -> None:
    """Its numbers would point at the tags of the document."""
    for holder in (page.obj, *annotations(page)):
        for key in {"/StructParent", "/StructParents"} & holder.keys():
            del holder[key]


class RecordFiles:
    """A record's own enclosure. It is an asset, so it lies in `assets/` beside the template."""

    def __init__(self, text: str, template_root: Path) -> None:
        fixed, brace, rest = text.partition("{")
        folder, start = os.path.split(fixed)
        place, assets = Path(folder).expanduser().resolve(), (template_root / FOLDER_NAME).resolve()
        if folder and place.is_relative_to(assets):  # As it is reached from the working directory.
            text = (FOLDER_NAME / place.relative_to(assets)).as_posix() + f"/{start}{brace}{rest}"
        self.text = text.removeprefix("./")
        if not self.text.startswith((f"{FOLDER_NAME}/", "{")):
            raise ConfigurationError(
                f"--append {text}: a record's own file must lie in {FOLDER_NAME}/ beside the template, "
                f'as in "{FOLDER_NAME}/{{id}}.pdf"'
            )
        self._pattern = Pattern(self.text, "--append")
        self.fields = tuple(self._pattern.fields)

    def read(self, job: RenderJob, template_root: Path, assets: dict[str, str]) -> tuple[str, bytes]:
        """Its path and content, which it also notes in `assets`."""
        try:
            path = self._pattern.fill(decode_record(job.record))
        except RenderManifestError as error:
            raise FinishError(str(error)) from None
        # A value may not lead out of the pattern's own folder either.
        is_plain = ".." not in path.replace("\\", "/").split("/")
        file = AssetFolder((template_root / job.template).parent).find(path) if is_plain else None
        if file is None:
            raise FinishError(f"the record's enclosure is missing, or lies outside {FOLDER_NAME}/\n{path!r}")
        try:
            with file.open("rb") as opened:
                content = opened.read(min(file.stat().st_size, MAX_FILE_BYTES) + 1)
        except OSError as error:
            raise FinishError(f"the record's enclosure cannot be read: {error.strerror}\n{path!r}") from None
        assets[path] = sha256(content).hexdigest()
        return path, content
