"""Commands whose standard output and error are closed."""

import os
import subprocess

import pytest
from command import PRESSRUN, RUN, prepare, pressrun, start


def test_closed_streams_do_not_change_the_exit_code():
    prepare(2)
    assert subprocess.run(["sh", "-c", '"$@" <&- >&- 2>&-', "-", *PRESSRUN, *RUN]).returncode == 0
    assert len(os.listdir("out")) == 2


def test_a_reader_that_has_gone_ends_a_listing_and_nothing_else():
    prepare([{"n": 1}])
    reading, writing = os.pipe()
    os.close(reading)
    commands = [[*RUN, "--workers", "0", "--json-logs"], ["failures"]]
    codes = [start(*words, stdout=writing, stderr=writing).wait() for words in commands]
    os.close(writing)
    assert codes == [1, 141]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_listing_that_does_not_fit_on_the_disk_says_so():
    prepare(1)
    pressrun(*RUN, "--workers", "0")
    for listing in ("receipts", "status"):
        with open("/dev/full", "w") as full, start(listing, stdout=full) as process:
            [message] = process.stderr
        assert (process.returncode, "the listing is incomplete" in message) == (3, True)
