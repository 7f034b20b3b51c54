"""A peer that prints templates/plain.html with a warm fullbleed engine."""

from pathlib import Path

import fullbleed
import jinja2


def invoice(fonts):
    engine = fullbleed.PdfEngine(
        font_files=[f"{fonts}/LiberationSans-{style}.ttf" for style in ("Regular", "Bold")],
        footer_each="Page {page} of {pages}",
        footer_x="20mm",
        footer_y_from_bottom="12mm",
    )
    source, css, logo = (
        Path("..", name).read_text("utf-8") for name in ("plain.html", "plain.css", "logo.svg")
    )
    template = jinja2.Environment(autoescape=True).from_string(source, {"logo": logo})
    return lambda _, record: engine.render_pdf(template.render(record), css)
