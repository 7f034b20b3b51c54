"""Print files."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pikepdf
import pytest
from command import pressrun, summary
from finishing import is_signed, pages_of, saved, write_p12
from pdfs import files_in, write
from servers import program

import pressrun as library
from pressrun.operations import merge as merging
from pressrun.press.batch_choice import open_batch

TEMPLATE = """#let r = json("data.json")
#set page(flipped: r.pages == 3)
#range(r.pages).map(page => link("mailto:a@paper.example")[#r.n/#page]).join(pagebreak())
"""
LENGTHS = {"z": 1, "=b": 2, "ü": 3, "a": 1}


def run(lengths=LENGTHS, **options):
    records = [{"n": name, "pages": pages, "pin": "1234"} for name, pages in lengths.items()]
    write("t.typ", TEMPLATE)
    library.run(records, **{"template": "t.typ", "out": "out", "name": "{n}.pdf", "workers": 0} | options)


def merge(max_pages=100, **options):
    with open_batch() as batch:
        return merging.merge_batch(batch, "print", max_pages=max_pages, **options)


def printed():
    return [pages_of(path.read_bytes()) for path in sorted(Path("print").glob("*.pdf"))]


def test_duplex_files_in_source_order_with_bookmarks_and_an_index():
    run({"ü": 3})
    run()
    result = summary("merge", "--duplex", "--max-pages", "7")
    assert (result["documents"], result["pages"], len(result["files"])) == (4, 10, 2)
    assert printed() == [["z/0", "", "=b/0", "=b/1"], ["ü/0", "ü/1", "ü/2", "", "a/0", ""]]
    with open("print/index.csv", encoding="utf-8-sig", newline="") as index:
        assert [row[:5] for row in csv.reader(index)] == [
            ["file", "first_page", "last_page", "blank_pages", "job_id"],
            ["print-0001.pdf", "1", "1", "1", "z.pdf"],
            ["print-0001.pdf", "3", "4", "0", "'=b.pdf"],
            ["print-0002.pdf", "1", "3", "1", "ü.pdf"],
            ["print-0002.pdf", "5", "5", "1", "a.pdf"],
        ]
    with pikepdf.open("print/print-0002.pdf") as pdf:
        assert [page.mediabox[2] > page.mediabox[3] for page in pdf.pages] == [True] * 4 + [False] * 2
    words = [program("qpdf"), "--json", "--json-key=outlines", "print/print-0002.pdf"]
    bookmarks = json.loads(subprocess.check_output(words))["outlines"]
    assert [(mark["title"], mark["destpageposfrom1"]) for mark in bookmarks] == [("ü.pdf", 1), ("a.pdf", 5)]


def test_earlier_files_are_replaced_only_when_asked_and_none_is_left_over():
    run()
    merge(max_pages=3)
    write("print/notes.txt", "mine")
    before = files_in("print")
    with pytest.raises(library.ConfigurationError, match="--overwrite"):
        merge()
    with pytest.raises(library.ConfigurationError, match="never split"):
        merge(max_pages=2, overwrite=True)
    assert files_in("print") == before
    merge(overwrite=True)
    assert sorted(os.listdir("print")) == ["index.csv", "notes.txt", "print-0001.pdf"]
    assert printed() == [["z/0", "=b/0", "=b/1", "ü/0", "ü/1", "ü/2", "a/0"]]


def test_large_documents_start_a_new_file_before_the_page_limit(monkeypatch):
    run()
    monkeypatch.setattr(merging, "MAX_FILE_BYTES", 1)
    assert len(merge().files) == 4


def test_what_is_missing_changed_or_failed_is_reported_and_not_printed():
    run(LENGTHS | {"failing": "x"})
    os.remove("out/z.pdf")
    Path("out/a.pdf").write_bytes(Path("out/ü.pdf").read_bytes())
    said = pressrun("merge", code=1).stdout
    assert "z.pdf is missing" in said and "a.pdf is changed" in said and "1 record made no document" in said
    assert printed() == [["=b/0", "=b/1", "ü/0", "ü/1", "ü/2"]]


def test_encrypted_documents_are_left_out():
    run({"a": 1}, password="{pin}")
    result = merge()
    assert not result.ok and "encrypted" in result.omissions[0].reason
    assert os.listdir("print") == []


def test_a_print_file_claims_no_signature_or_standard(monkeypatch):
    write_p12(monkeypatch)
    run({"a": 1}, sign="key.p12", standard="a-2b")
    assert is_signed("out/a.pdf") and merge().ok
    with pikepdf.open("print/print-0001.pdf") as pdf:
        assert not {"/AcroForm", "/Metadata", "/Annots"} & {*pdf.Root.keys(), *pdf.pages[0].obj.keys()}


def test_a_live_form_field_prints_its_value():
    pdf = pikepdf.new()
    page, name = pdf.add_blank_page(), pikepdf.Name
    font = pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica)
    field = pdf.make_indirect(
        pikepdf.Dictionary(Subtype=name.Widget, FT=name.Tx, T="a", V="Filled", F=4, Rect=[9, 9, 99, 29])
    )
    page.Annots = [field]
    pdf.Root.AcroForm = pikepdf.Dictionary(
        Fields=[field], NeedAppearances=True, DA="/F 9 Tf", DR={"/Font": {"/F": font}}
    )
    run({"a": 1}, template=lambda record: saved(pdf), template_version="1")
    merge()
    assert printed() == [["Filled"]]


def test_a_hidden_layer_stays_hidden():
    pdf = pikepdf.new()
    layer = pdf.make_indirect(pikepdf.Dictionary(Type=pikepdf.Name.OCG, Name="Notes"))
    pdf.add_blank_page().Resources = pikepdf.Dictionary(Properties={"/L": layer})
    pdf.Root.OCProperties = pikepdf.Dictionary(OCGs=[layer], D={"/OFF": [layer]})
    run({"a": 1}, template=lambda record: saved(pdf), template_version="1")
    merge()
    with pikepdf.open("print/print-0001.pdf") as merged:
        assert merged.Root.Outlines.First.Dest[0].objgen == merged.pages[0].objgen
        assert [hidden.Name for hidden in merged.Root.OCProperties.D.OFF] == ["Notes"]


def test_from_a_bucket(minio):
    run({"b": 1, "a": 2}, out=minio.url)
    assert merge().ok
    assert printed() == [["b/0", "a/0", "a/1"]]
