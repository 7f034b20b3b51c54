"""`check` passes nothing that `run` would refuse."""

import os

import pytest
from command import RUN, prepare, pressrun

REFUSED = {
    "a name that no record has": ["--key", "{absent}"],
    "an event field that no record has": ["--event-field", "absent"],
    "a file in place of a folder": ["--events", "in.jsonl"],
    "a run id with a colon": ["--run-id", "a:b"],
    "contradicting policies": ["--overwrite", "--keep-existing"],
    "a password that shows in the name": ["--password", "{n}"],
    "a webhook with no secret": ["--webhook", "http://127.0.0.1:9/"],
    "state among the assets": ["--state", "assets/state"],
    "no matching record": ["--only", "n=9"],
}


@pytest.mark.parametrize("words", REFUSED.values(), ids=REFUSED)
def test_check_refuses_what_run_refuses_in_the_same_words(words):
    prepare(1)
    checked = pressrun("check", *RUN[1:], *words, code=2)
    assert sorted(os.listdir()) == ["in.jsonl", "t.typ"]
    assert checked.stderr == pressrun(*RUN, *words, code=2).stderr
