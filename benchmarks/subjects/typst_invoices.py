"""Typst invoices of 1 to 45 rows."""

import shutil
from contextlib import nullcontext

import pikepdf
import pypdfium2
import typst
from evidence import claims
from inputs import FONTS, other_libraries, prepare_invoices
from racing import pressrun_run, program, timed
from reporting import measured, ratio, say

from pressrun import TemplateFolder
from pressrun.workers.worker import allocator_for

WARM, WITH_FILE, COLD = "warm pool", "warm pool, record in a file", "typst.compile per document"
USUAL, OURS = "typst.compile per document, with system fonts", "pressrun run"
PLAIN_ALLOCATOR = "pressrun run, without mimalloc"
CONTENDERS = {
    WARM: program("pools", "typst.warm", "sys.inputs.typ"),
    WITH_FILE: program("pools", "typst.warm_with_file", "data.json.typ"),
    COLD: program("pools", "typst.per_document", "sys.inputs.typ"),
    USUAL: program("pools", "typst.per_document_as_usual", "sys.inputs.typ"),
    OURS: pressrun_run("data.json.typ"),
    "pressrun run, sys.inputs": pressrun_run("sys.inputs.typ"),
}


def preloading(library, words):
    return lambda _: nullcontext((words, {"LD_PRELOAD": library}))


def race(bench, count, design, others):
    check = prepare_invoices(bench, count, design)
    if mimalloc := allocator_for(TemplateFolder):
        others = others | {
            f"{WITH_FILE}, with mimalloc": preloading(mimalloc, CONTENDERS[WITH_FILE]),
            PLAIN_ALLOCATOR: preloading("", CONTENDERS[OURS]),
        }
    else:
        say("mimalloc is not installed, so pressrun is about a tenth slower than it could be")
    rates = bench.race(CONTENDERS | others, count, check)
    ratio(rates, OURS, WARM, 1.1)
    ratio(rates, "pressrun run, sys.inputs", WARM, 1.0)
    ratio(rates, OURS, WITH_FILE, 1.0)
    ratio(rates, OURS, COLD, 2)
    ratio(rates, OURS, USUAL, 2)
    for name in others:
        ratio(rates, OURS, name)
    if mimalloc:
        ratio(rates, PLAIN_ALLOCATOR, WARM)


def invoices(bench):
    """2,000 of the example invoice, against pools that call Typst."""
    library = {"pressrun.run": program("library", "run", "data.json.typ")}
    race(bench, bench.documents or 2000, "example", library)


def plain(bench):
    """2,000 of a plain invoice, against pools that call Typst, fullbleed and ReportLab."""
    race(bench, bench.documents or 2000, "plain", other_libraries(bench))


def standard(bench):
    """1,000 of the example invoice as PDF/A-2b, against the warm pool."""
    count = bench.documents or 1000
    check = prepare_invoices(bench, count)
    for template in bench.folder.glob("*.*.typ"):  # PDF/A needs a date.
        template.write_text(f"#set document(date: datetime.today())\n{template.read_text('utf-8')}", "utf-8")

    def check_standard(place):
        check(place)
        claims("a-2b")(next(place.glob("out/*.pdf")))

    contenders = {WARM: [*CONTENDERS[WARM], "a-2b"], OURS: [*CONTENDERS[OURS], "--standard", "a-2b"]}
    ratio(bench.race(contenders, count, check_standard), OURS, WARM)


def pictures(path):
    return [bytes(page.render(scale=2, grayscale=True).buffer) for page in pypdfium2.PdfDocument(path)]


def size(bench):
    """The bytes of 100 example invoices against the warm pool's, still tagged and looking the same."""
    cases = [("Libertinus Serif", None, 1), ("Liberation Sans", "2.1", 0.75)]
    if "Liberation Sans" in typst.Fonts().families():
        cases.append(("Liberation Sans", "of the system", 0.75))
    for font, version, target in cases:
        shutil.rmtree(bench.folder / "fonts", ignore_errors=True)
        if version == "2.1":
            shutil.copytree(FONTS, bench.folder / "fonts")
        peer = USUAL if version == "of the system" else WARM  # Both make the same bytes.
        check, made = prepare_invoices(bench, bench.documents or 100, font=font), []
        for name in (peer, OURS):
            timed(CONTENDERS[name], place := bench.new_place())
            check(place)
            made.append(sorted(place.glob("out/*.pdf")))
        theirs, ours = ([path.stat().st_size for path in paths] for paths in made)
        means = f"{sum(ours) // len(ours):,} bytes against {sum(theirs) // len(theirs):,}"
        label = f"{font} {version or '(the default)'}, {means}"
        measured(label, sum(ours) / sum(theirs), at_most=target)
        measured("  the worst document", max(a / b for a, b in zip(ours, theirs, strict=True)), at_most=1)
        with pikepdf.open(made[1][0]) as pdf:
            assert "/StructTreeRoot" in pdf.Root, "pressrun's document is not tagged"
        pixels = zip(*(b"".join(pictures(paths[0])) for paths in made), strict=True)
        differences = [abs(a - b) for a, b in pixels]
        measured("  mean difference in grey, of 255, in the first", sum(differences) / len(differences), "")
