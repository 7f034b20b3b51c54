"""The options that several commands take. `RunOptions` checks them, and fills in those that are left out."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from cyclopts import Group, Parameter

JOB, _RECORDS, _TEMPLATE, _FINISHING, AGAIN, _MACHINES, REPORTING = (
    Group(title, sort_key=order)
    for order, title in enumerate(
        ("The job", "Records", "Template", "Finishing", "Running again", "Machines", "Reporting")
    )
)
Source = Annotated[
    str | None,
    Parameter(
        group=JOB,
        help="A .csv, .tsv, .xlsx, .jsonl, .json or .parquet file, - for JSON Lines on standard input, or a "
        "database URL with --query.",
    ),
]


def _option(group: Group, text: str) -> Parameter:
    return Parameter(group=group, help=text)


@Parameter(name="*")
@dataclass(kw_only=True)
class Making:
    """What makes a document of a record."""

    template: Annotated[
        str | None, _option(JOB, "A .typ, .html or .pdf file; with --manifests, their folder.")
    ] = None
    name: Annotated[str | None, _option(JOB, 'Each PDF\'s name, such as "{year}/{number}.pdf".')] = None
    manifests: Annotated[bool | None, _option(JOB, "Each line has its own template and output.")] = None

    sheet: Annotated[str | None, _option(_RECORDS, "The sheet of a workbook.")] = None
    query: Annotated[str | None, _option(_RECORDS, "The SQL that reads a database.")] = None
    encoding: Annotated[
        str | None, _option(_RECORDS, "Of a text file that is not Unicode, such as cp1252.")
    ] = None
    delimiter: Annotated[str | None, _option(_RECORDS, "Between cells, where that is ambiguous.")] = None
    group_by: Annotated[str | None, _option(_RECORDS, "Rows with one value here become one record.")] = None
    set: Annotated[list[str] | None, _option(_RECORDS, "NAME=VALUE: a field for every record.")] = None
    only: Annotated[list[str] | None, _option(_RECORDS, "FIELD=VALUE: take only these records.")] = None
    key: Annotated[str | None, _option(_RECORDS, "A pattern for an explicit idempotency key.")] = None
    job_id: Annotated[str | None, _option(_RECORDS, "A pattern for the job id. By default, the name.")] = None

    date: Annotated[
        str | None, _option(_TEMPLATE, "Today, as YYYY-MM-DD. By default, the run's first day.")
    ] = None
    field: Annotated[list[str] | None, _option(_TEMPLATE, "NAME=PATTERN: what fills a form's field.")] = None
    allow_host: Annotated[list[str] | None, _option(_TEMPLATE, "A host that HTML may fetch from.")] = None

    watermark: Annotated[str | None, _option(_FINISHING, "Text across every page, for proofs.")] = None
    license: Annotated[str | None, _option(_FINISHING, "Unless it is valid and paid, pages are marked.")] = (
        None
    )
    issuer_key: Annotated[str | None, _option(_FINISHING, "The public key that checks --license.")] = None
    standard: Annotated[str | None, _option(_FINISHING, "a-2b, a-3b or ua-1.")] = None
    factur_x: Annotated[str | None, _option(_FINISHING, "A pattern for each XML file, or its template.")] = (
        None
    )
    password: Annotated[str | None, _option(_FINISHING, 'A pattern, such as "{born:%d%m%Y}".')] = None
    sign: Annotated[str | None, _option(_FINISHING, "A .p12 file to sign with.")] = None
    timestamp_url: Annotated[str | None, _option(_FINISHING, "An RFC 3161 server for signatures.")] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Limits:
    workers: Annotated[int | None, _option(_MACHINES, "By default, the usable cores. 0 has no limits.")] = (
        None
    )
    timeout: Annotated[float | None, _option(_MACHINES, "Seconds for one document. By default, 60.")] = None
    max_memory: Annotated[str | None, _option(_MACHINES, "For one worker. By default, 2GB.")] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Operating:
    cluster: Annotated[str | None, _option(_MACHINES, "The address of a Dask scheduler.")] = None
    events: Annotated[str | None, _option(REPORTING, "A folder that gets a JSON file for each event.")] = None
    webhook: Annotated[str | None, _option(REPORTING, "A URL that gets each event, signed.")] = None
    webhook_wait: Annotated[
        float | None, _option(REPORTING, "Seconds for it at the end. By default, 10.")
    ] = None
    metrics_port: Annotated[int | None, _option(REPORTING, "Serve Prometheus metrics here.")] = None
    metrics_host: Annotated[str | None, _option(REPORTING, "By default, 127.0.0.1.")] = None


@Parameter(name="*")
@dataclass(kw_only=True)
class Delivering:
    out: Annotated[str | None, _option(JOB, "A folder, or an s3://, gs:// or az:// address.")] = None
    overwrite: Annotated[bool | None, _option(AGAIN, "Replace what differs, and remake what is missing.")] = (
        None
    )
    keep_existing: Annotated[bool | None, _option(AGAIN, "Skip what is delivered, whatever has changed.")] = (
        None
    )
    collected: Annotated[bool | None, _option(AGAIN, "A consumer takes documents away.")] = None
    state: Annotated[str | None, _option(AGAIN, "A folder or postgresql:// URL. By default, .pressrun")] = (
        None
    )
    run_id: Annotated[str | None, _option(AGAIN, "Name the run, and bind it to its input.")] = None
    shard: Annotated[str | None, _option(_MACHINES, "I/N: one of N independent slices, I from 1.")] = None
    event_field: Annotated[list[str] | None, _option(REPORTING, "A field to copy into each event.")] = None


def given(*groups: Making | Limits | Operating | Delivering | None, **more: Any) -> dict[str, Any]:
    return {name: value for group in groups if group for name, value in asdict(group).items()} | more
