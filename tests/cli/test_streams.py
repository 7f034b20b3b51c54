"""Commands whose standard output and error are closed."""

import os
import subprocess

from command import PRESSRUN, RUN, prepare, start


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
