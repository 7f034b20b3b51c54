"""People, their documents, and the table that mails them."""

import json
import os

from pdfs import write

import pressrun

CONFIG = """out = "out"
name = "{n}.pdf"
workers = 0

[mail]
from = "Billing <billing@example.com>"
to = "{email}"
subject = "Invoice {n}"
body = "mail.txt"
"""
PAGE = '#json("data.json").n'
COUNTS = ("sent", "already_sent", "failed", "in_doubt", "held")


def document(record):
    """Like an encrypted one, it never comes out the same twice."""
    return f"%PDF for {record['email']} {os.urandom(8).hex()}".encode()


TEMPLATE = {"template": document, "template_version": 1}


def people(count, **changes):
    """`changes` are by record, as in n2={"email": ""}."""
    usual = ({"n": n, "name": f"Person {n}", "email": f"p{n}@example.com"} for n in range(1, count + 1))
    return [record | changes.get(f"n{record['n']}", {}) for record in usual]


def addresses(*numbers):
    return sorted(f"p{n}@example.com" for n in numbers)


def save(records, path="in.jsonl"):
    return write(path, "".join(f"{json.dumps(record)}\n" for record in records))


def run(records=None, **options):
    """From a file, which `records` replace."""
    if records is not None:
        save(records)
    return pressrun.run("in.jsonl", **TEMPLATE | options)


def configure(lines):
    write("pressrun.toml", f"{CONFIG}{lines}\n")


def counts(result):
    """Those that are not zero."""
    result = result if isinstance(result, dict) else result.mail.to_dict()
    return {name: result[name] for name in COUNTS if result[name]}


def reasons(result):
    return {problem["name"]: problem["reason"] for problem in result["problems"]}


def is_own(arrival):
    """Whether its attachment was made for its recipient."""
    [content] = arrival.attachments.values()
    return content.split()[2].decode() == arrival.recipients[0]
