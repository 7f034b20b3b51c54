"""Whatever is deleted from the temporary folder, and whenever, each record comes out as it would have."""

import datetime
import pickle
import shutil
import tempfile
from importlib.resources import files
from pathlib import Path

import pytest
from form_parts import Form
from pdfs import text_of, write

import pressrun
from pressrun import (
    OutputObjectKey,
    ProcessPoolRenderEngine,
    RenderManifest,
    Template,
    TemplateError,
    TemplateFolder,
)
from pressrun.model.rendering import RenderJob
from pressrun.templates import snapshots
from pressrun.templates.typst import preflight

FONT = Path(str(files("pressrun"))) / "examples/letter/fonts/NotoNaskhArabic-Regular.ttf"
DAY = datetime.date(2027, 1, 2)
READ = '#let r = json("data.json")\n'


@pytest.fixture(autouse=True)
def tmpdir_of_its_own(monkeypatch):
    Path("tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("tmp").absolute()))


def clean(pattern):
    if pattern == "everything":
        shutil.rmtree("tmp", ignore_errors=True)
    for file in Path("tmp").rglob(pattern):
        file.unlink()


def job(template, number=1):
    record = b'{"a": %d}' % number
    target = OutputObjectKey("", "", "")
    return RenderJob(offset=number, job_id="", template=template, record=record, output=target, today=DAY)


def manifest(template):
    return RenderManifest(job_id="", template=template, data={"a": 1}, output=OutputObjectKey("", "", ""))


def source_of(kind):
    write("fonts/README", "")
    shutil.copy(FONT, "fonts")
    if kind == "form":
        return Form().add("a").template().path
    if kind == "html":
        return write("t.html", '<p style="font-family: Noto Naskh Arabic">{{ a }}')
    write("part.typ", READ + '#text(font: "Noto Naskh Arabic", r.a)')
    return write("t.typ", '#include "part.typ"')


@pytest.mark.parametrize("kind", ["typst", "html", "form"])
def test_the_bytes_are_the_same_after_any_cleaning_and_an_edit(kind):
    source, record = source_of(kind), {"a": "سلام"}
    wanted = Template(source).render(record, date=DAY)
    template = Template(source)
    template.render({"a": " 1"})
    write(source, "edited")
    shutil.rmtree("fonts")
    for pattern in ("*.ttf", "part.typ", "everything"):
        clean(pattern)
        assert template.render(record, date=DAY) == wanted
    clean("everything")
    assert pickle.loads(pickle.dumps(template)).render(record, date=DAY) == wanted
    template.close()
    assert not list(Path("tmp").iterdir())


def test_a_cleaning_while_the_snapshot_is_taken(monkeypatch):
    check, cleanings = preflight.check, ["everything"]

    def cleaned_first(*arguments):
        if cleanings:
            clean(cleanings.pop())
        check(*arguments)

    monkeypatch.setattr(preflight, "check", cleaned_first)
    assert text_of(Template(write("t.typ", READ + "#r.a")).render({"a": "whole"})) == "whole"


@pytest.mark.parametrize("is_folder", [False, True])
def test_new_workers_get_the_first_version_and_leave_no_copies_behind(is_folder):
    write("t/main.typ", READ + "old #r.a")
    template = TemplateFolder("t") if is_folder else Template("t/main.typ")
    with ProcessPoolRenderEngine(template, 1, max_jobs_per_worker=1) as engine:
        results = engine.render_batch([job("main.typ")])
        write("t/main.typ", READ + "new #r.a")
        clean("everything")
        results += engine.render_batch([job("main.typ", number) for number in (2, 3, 4)])
        assert len(list(Path("tmp").glob("*/copy-*"))) <= 2
    assert [text_of(result.pdf) for result in results] == ["old 1", "old 2", "old 3", "old 4"]


def test_a_worker_that_finds_no_snapshot_asks_again_and_takes_none_of_its_own():
    folder = TemplateFolder(write("t/main.typ", READ + "old").parent)
    in_worker = pickle.loads(pickle.dumps(folder))
    folder.identify("main.typ")
    write("t/main.typ", READ + "new")
    clean("everything")
    with pytest.raises(TimeoutError):
        in_worker.render_job(job("main.typ"))
    folder.identify("main.typ")
    assert text_of(in_worker.render_job(job("main.typ")).pdf) == "old"


def test_a_template_that_was_missing_or_broken_is_found_once_it_is_there(monkeypatch):
    folder = TemplateFolder(write("t/other.typ", "").parent)
    with ProcessPoolRenderEngine(folder, 1) as engine:
        assert "cannot be read" in engine.render_batch([job("main.typ")])[0].message
        write("t/main.typ", READ + "#(")
        with pytest.raises(TemplateError, match="syntax"):
            folder(manifest("main.typ"))
        monkeypatch.setattr(snapshots, "_FAILURE_HOLDS_S", 0)
        write("t/main.typ", f'#import "parts/a.typ": word\n{READ}#word')
        with pytest.raises(TemplateError, match=r"needs parts/a\.typ"):
            folder(manifest("main.typ"))
        write("t/parts/a.typ", '#let word = "found"')
        assert text_of(engine.render_batch([job("main.typ")])[0].pdf) == "found"


def test_a_table_is_refused_for_one_template_of_another_kind_but_not_for_a_folder():
    settings = pressrun.TemplateSettings(form={"optional": ["*"]})
    with pytest.raises(TemplateError, match=r"--field is for a PDF form, and main\.typ is a Typst template"):
        Template(write("t/main.typ", READ + "#r.a"), settings)
    assert text_of(TemplateFolder("t", settings)(manifest("main.typ"))) == "1"
