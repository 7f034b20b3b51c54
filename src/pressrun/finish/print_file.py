"""Many documents in one PDF, for a printer."""

from pathlib import Path

import pikepdf

from pressrun.finish.opening import open_pdf


class PrintFile:
    """It holds its documents in memory until it is saved."""

    def __init__(self, *, duplex: bool) -> None:
        self.pages = 0
        self.source_bytes = 0
        self._duplex = duplex
        self._pdf = pikepdf.new()
        self._version = self._pdf.pdf_version
        self._bookmarks: list[pikepdf.OutlineItem] = []

    def add(self, document: "PrintableDocument", title: str) -> None:
        source = document.pdf
        if "/OCProperties" in source.Root:  # Slower, but hidden layers stay hidden.
            self._pdf.add_pages_from(source, outlines="ignore")
        else:
            self._pdf.pages.extend(source.pages)
        # This finds the copy just made. Finding it by its number takes longer with each page.
        first = self._pdf.copy_foreign(source.pages[0].obj)
        self._bookmarks.append(pikepdf.OutlineItem(title, pikepdf.Array([first, pikepdf.Name.Fit])))
        if document.padding(self._duplex):
            # The back of the last sheet, so that the next document starts on a front.
            last, blank = source.pages[-1], self._pdf.add_blank_page()
            blank.mediabox = pikepdf.Rectangle(last.mediabox).as_array()
            blank.cropbox = pikepdf.Rectangle(last.cropbox).as_array()
            for name in ("/Rotate", "/UserUnit"):
                if name in last.obj:
                    blank.obj[name] = last.obj[name]
        self.pages += document.pages + document.padding(self._duplex)
        self.source_bytes += document.size
        self._version = max(self._version, source.pdf_version)

    def save(self, path: Path) -> None:
        with self._pdf as pdf:
            with pdf.open_outline() as outline:
                outline.root.extend(self._bookmarks)
            if self._duplex:
                pdf.Root.ViewerPreferences = pikepdf.Dictionary(Duplex=pikepdf.Name.DuplexFlipLongEdge)
            pdf.save(path, min_version=max(self._version, "1.7"), deterministic_id=True)


class PrintableDocument:
    """Only what prints. Raises `ValueError` with the reason if it cannot be opened."""

    def __init__(self, content: bytes) -> None:
        try:
            self.pdf = open_pdf(content)
            self._flatten()
        except pikepdf.PasswordError:
            raise ValueError("encrypted, and pressrun keeps no passwords") from None
        except pikepdf.PdfError:
            raise ValueError("not a readable PDF") from None
        self.size = len(content)
        self.pages = len(self.pdf.pages)
        if not self.pages:
            raise ValueError("without pages")

    def padding(self, duplex: bool) -> int:
        return self.pages % 2 if duplex else 0

    def _flatten(self) -> None:
        pages = [page.obj for page in self.pdf.pages]
        if any("/Annots" in page for page in pages):
            self.pdf.generate_appearance_streams()
            self.pdf.flatten_annotations("print")
        for page in pages:
            # Links, signatures and tags point into a document that the print file is not.
            for name in ("/Annots", "/StructParents"):
                if name in page:
                    del page[name]
