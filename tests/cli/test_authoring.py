"""init, preview, check and pressrun.toml."""

import os
from pathlib import Path

import pytest
from command import RUN, TEMPLATE, prepare, pressrun, start, summary
from pdfs import text_of, write
from servers import wait_for

import pressrun as library
from pressrun.operations.examples import example_names

PREVIEW = ["preview", "in.jsonl", "--template", "t.typ"]


@pytest.mark.parametrize("example", example_names())
def test_each_example_runs_as_it_is_written(example):
    pressrun("init", "new", "--example", example)
    assert summary("run", cwd="new")["commit_receipts"] == len(list(Path("new/out").rglob("*.pdf"))) > 0
    pressrun("preview", cwd="new")
    assert text_of("new/preview.pdf").strip()


def test_init_replaces_no_file():
    write("invoice.typ", "mine")
    assert "exists already" in pressrun("init", code=2).stderr
    assert os.listdir() == ["invoice.typ"]


def test_preview_makes_a_pdf_or_pictures_and_touches_nothing_else():
    prepare(3)
    write("t.typ", f"{TEMPLATE} #pagebreak() second page")
    pressrun(*PREVIEW, "--row", "2")
    assert text_of("preview.pdf").startswith("Number 2")
    pressrun(*PREVIEW, "--output", "page.png")
    assert Path("page-2.png").read_bytes().startswith(b"\x89PNG")
    assert sorted(os.listdir()) == ["in.jsonl", "page-2.png", "page.png", "preview.pdf", "t.typ"]
    assert "fewer than 4" in pressrun(*PREVIEW, "--row", "4", code=2).stderr


def test_a_template_error_shows_file_line_and_record():
    prepare(["", {"n": 1}])
    assert (
        'record 1 (line 2 of in.jsonl): missing field "text" (t.typ:2)' in pressrun(*PREVIEW, code=1).stderr
    )


def test_watch_follows_edits_and_outlasts_a_broken_one():
    prepare(1)
    write("part.typ", "first")
    write("t.typ", f'{TEMPLATE} #include "part.typ"')
    with start(*PREVIEW, "--watch") as process:
        try:
            process.stdout.readline()
            write("part.typ", "#(")
            assert "syntax error" in process.stderr.readline()
            write("part.typ", "second")
            wait_for(lambda: process.stdout.readline() and text_of("preview.pdf").endswith("second"))
        finally:
            process.terminate()


def test_check_reports_every_failure_and_clash_and_publishes_nothing():
    prepare([{"n": 1, "text": "a"}, {"n": 2}, {"n": 1, "text": "b"}, {"n": 1, "text": "a"}])
    result = summary("check", *RUN[1:], code=1)
    assert [(f["source_line"], f["error_code"]) for f in result["failures"]] == [
        (2, "SPEC-RENDER-422"),
        (3, "SPEC-COMMIT-409"),
    ]
    assert "4 records checked: 3 render" in pressrun("check", *RUN[1:4], code=1).stdout
    assert sorted(os.listdir()) == ["in.jsonl", "t.typ"]


def test_an_argument_beats_a_variable_which_beats_the_file():
    prepare(1)
    config = (
        'source = "in.jsonl"\ntemplate = "t.typ"\nout = "from-file"\nname = '
        '"{p}-{n}.pdf"\nmax-memory = "1GB"\n'
    )
    write("pressrun.toml", f"\ufeff{config}[set]\np = 2027-01-01\n")
    variable = os.environ | {"PRESSRUN_OUT": "from-variable"}
    pressrun("run")
    pressrun("run", env=variable)
    pressrun("run", "--out", "from-argument", env=variable)
    assert [os.listdir(f"from-{place}") for place in ("file", "variable", "argument")] == [
        ["2027-01-01-1.pdf"]
    ] * 3
    assert library.run().skipped_by_idempotency == 1
    write("pressrun.toml", f"{config}overwrit = true")
    assert "Did you mean overwrite" in pressrun("run", code=2).stderr


def test_a_misspelt_keyword_is_named():
    with pytest.raises(TypeError, match="Did you mean overwrite"):
        library.run([{"n": 1}], overwrit=True)
