"""What the tests of finishing share."""

import io
import json
import subprocess
from contextlib import closing
from datetime import date
from pathlib import Path

import pypdfium2
import typst
from servers import program

from pressrun import OutputObjectKey
from pressrun.finish.plan import FinishingOptions, plan_finishing
from pressrun.model.rendering import Rendered, RenderJob
from pressrun.render.finishing import finish


def typeset(text="Hello", standard=None):
    source = f'#set document(title: "A letter")\n{text}'.encode()
    return typst.compile(source, pdf_standards=standard or [], timestamp=0, ignore_system_fonts=True)


def plan(public_fields=(), **options):
    return plan_finishing(FinishingOptions(**options), template_root=Path(), public_fields=public_fields)


def finished(planned, pdf, record=None):
    job = RenderJob(
        offset=1,
        job_id="1",
        template="t",
        record=json.dumps(record or {}).encode(),
        output=OutputObjectKey("s3", "bucket", "1.pdf"),
        today=date(2027, 1, 15),
    )
    return finish(Rendered(1, pdf), job, planned.steps)


def saved(pdf, **options):
    pdf.save(buffer := io.BytesIO(), **options)
    return buffer.getvalue()


def pages_of(pdf, password=None):
    with closing(pypdfium2.PdfDocument(pdf, password)) as document:
        return [page.get_textpage().get_text_range() for page in document]


def verapdf(paths):
    """For each file's name, the profiles that it claims, and the rules that it breaks."""
    command = [program("verapdf"), "--format", "json", *map(str, paths)]
    report = json.loads(subprocess.run(command, capture_output=True).stdout)["report"]
    return {
        Path(job["itemDetails"]["name"]).name: {
            result["profileName"].split()[0]: [
                rule["description"] for rule in result["details"]["ruleSummaries"]
            ]
            for result in job["validationResult"]
        }
        for job in report["jobs"]
    }
