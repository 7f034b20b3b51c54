"""A finished run, started again. It goes through `pressrun.run`, whose template can be a cheap function."""

import statistics
from itertools import cycle

from checking import check_count, check_text
from inputs import prepare_invoices
from invoices import invoices
from racing import command, pressrun_run, printed, program, timed
from reporting import measured

RUN = program("library", "run_constant", 0, 0)


def again(bench, bodies):
    count = bench.documents or 1_000_000
    few = min(count, 2000)
    rendering = {"rendering the example invoice": pressrun_run("data.json.typ")}
    (render_rate,) = bench.race(rendering, few, prepare_invoices(bench, few)).values()
    bench.write_records(body | {"number": f"N{n:07}"} for n, body in zip(range(count), cycle(bodies)))
    place = bench.new_place()
    measured(f"delivering {count:,} jobs", count / timed(RUN, place), "/s")
    check_count(place, count)
    check_text(place / f"out/N{count - 1:07}.pdf", [f"N{count - 1:07}"])
    repeats, statuses = [], []
    for _ in range(bench.rounds):
        repeats.append(timed(RUN, place))
        assert printed(place) == {"committed": 0}, "it delivered again"
        statuses.append(timed(command("status", "--json"), place))
        assert str(count) in (place / "printed").read_text(), "the status lacks the total"
    rate = count / statistics.median(repeats)
    measured("running it again", rate, "/s")
    measured("running it again / rendering", rate / render_rate, at_least=100)
    measured("pressrun status", statistics.median(statuses), " s", at_most=1)


def again_small(bench):
    """A finished run of 1,000,000 small records again, against the rate of rendering; and `status`."""
    again(bench, [{"customer": "Example Bakery Ltd", "amount": "12.50"}])


def again_large(bench):
    """The same, with records as large as the invoices."""
    again(bench, list(invoices(1000, bench.seed)))
