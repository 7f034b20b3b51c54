"""Holds pressrun's HTML invoices against two process pools that call WeasyPrint themselves.

    python benchmarks/html_invoices.py [--documents N] [--seed N] [--rounds N]

All three print the shipped example, and each is a whole process, start-up included. The pools check
nothing and do not sync their files. Their filters are pressrun's, so that the documents are the same.
"""

import json
import sys
from pathlib import Path

template = None
shared = {}


def warm_up(folder, tuned):
    global template
    import jinja2
    from weasyprint import CSS
    from weasyprint.text.fonts import FontConfiguration

    from pressrun.render.html.filters import filters

    source = Path(folder, "invoice.html").read_text(encoding="utf-8")
    # Plain Jinja would print &amp; in the footer, which is a CSS string.
    source = source.replace('content: "{{ seller.name }}', 'content: "{{ seller.name | safe }}')
    if tuned:
        link = '<link rel="stylesheet" href="invoice.css">'
        assert link in source
        source = source.replace(link, "")
        fonts = FontConfiguration()
        sheet = CSS(Path(folder, "invoice.css"), font_config=fonts)
        shared.update(stylesheets=[sheet], font_config=fonts, cache={})
    environment = jinja2.Environment(autoescape=True)
    environment.filters.update(filters(None))
    template = environment.from_string(source)


def print_one(line):
    from weasyprint import HTML

    record = json.loads(line)
    HTML(string=template.render(record), base_url="../").write_pdf(f"out/{record['number']}.pdf", **shared)


def pool(kind):
    import multiprocessing

    with (
        open("../invoices.jsonl") as lines,
        multiprocessing.Pool(initializer=warm_up, initargs=("..", kind == "tuned")) as workers,
    ):
        for _ in workers.imap_unordered(print_one, lines, chunksize=2):
            pass


def check_same_words(folder):
    import pypdfium2

    words = {}
    for path in folder.glob("*/out/*.pdf"):
        pages = [page.get_textpage().get_text_range().split() for page in pypdfium2.PdfDocument(path)]
        assert words.setdefault(path.name, pages) == pages, f"the contenders differ in {path.name}"
        assert path.stem in pages[0]


def main():
    import argparse
    import shutil
    import tempfile
    from importlib.resources import files

    from core import race, report
    from invoices import invoices

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--documents", type=int, default=90)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    script = [sys.executable, str(Path(__file__).resolve()), "--pool"]
    plain, tuned, ours = "pool, write_pdf per document", "pool, shared styles and fonts", "pressrun run"
    commands = {
        plain: [*script, "plain"],
        tuned: [*script, "tuned"],
        ours: [
            *(sys.executable, "-m", "pressrun", "run", "../invoices.jsonl", "--template", "../invoice.html"),
            *("--out", "out", "--name", "{number}.pdf"),
        ],
    }
    with tempfile.TemporaryDirectory(prefix="bench-", dir=".") as scratch:
        folder = Path(scratch).resolve()
        for name in ("invoice.html", "invoice.css", "logo.svg"):
            shutil.copy(files("pressrun") / "examples" / "invoice-html" / name, folder)
        with open(folder / "invoices.jsonl", "w") as source:
            source.writelines(
                f"{json.dumps(record)}\n" for record in invoices(options.documents, options.seed)
            )
        rates = race(folder, commands, options.documents, options.rounds)
        check_same_words(folder)
    report(f"{options.documents:,} HTML invoices of 1 to 45 rows", rates)
    print(f"  pressrun against the tuned pool: {rates[ours] / rates[tuned]:.2f}x")


if __name__ == "__main__":
    pool(sys.argv[2]) if sys.argv[1:2] == ["--pool"] else main()
