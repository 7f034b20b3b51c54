"""The benchmarks still run, and refuse wrong documents. No time is judged here."""

import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).resolve().parents[1] / "benchmarks"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmarks need sync and sh")


def run_benchmarks(*words):
    return subprocess.run([sys.executable, BENCHMARKS / "run.py", *words], capture_output=True, text=True)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return import_module("racing").Bench(tmp_path, documents=2, rounds=1, seed=1)


@pytest.fixture
def rows(bench):
    return import_module("variations").prepare_rows(bench, postgres=None)


def test_every_benchmark_can_be_imported():
    listed = run_benchmarks("--list")
    assert listed.returncode == 0, listed.stderr
    assert "features" in listed.stdout


def test_features_runs_the_chosen_rows_and_their_bases():
    chosen = "processor,grouped,destination/s3,webhook,factur-x,timestamp"
    done = run_benchmarks("features", "--rows", chosen, "--documents", "2", "--rounds", "1")
    assert done.returncode == 0, done.stderr
    assert [line.split()[0] for line in done.stdout.splitlines() if "/" in line[:20]] == [
        *("template/form", "template/typst", "interface/processor", "source/csv", "source/grouped"),
        *("destination/s3", "events/webhook", "finish/a-3b", "finish/factur-x"),
        *("finish/signature", "finish/timestamp"),
    ]


@pytest.mark.parametrize(
    ("fault", "cause"), [("rm out/1.pdf", "there are 1, not 2"), ("cp out/0.pdf out/1.pdf", "1.pdf lacks")]
)
def test_a_contender_with_wrong_documents_is_refused(bench, rows, fault, cause):
    honest, check, _ = rows["template/form"]
    with pytest.raises(SystemExit, match=f"cheat made the wrong documents: {cause}"):
        bench.race({"cheat": ["sh", "-c", f'"$@" && {fault}', "sh", *honest]}, 2, check)


def test_a_row_whose_step_did_not_happen_is_refused(bench, rows):
    plain = bench.folder / "plain"
    bench.turn("plain", rows["template/form"].contender, lambda place: shutil.copytree(place, plain))
    rows["template/form"].check(plain)
    steps = [name for name in rows if name.startswith(("finish/", "events/")) and "paid" not in name]
    assert steps
    for name in steps:
        with pytest.raises(AssertionError):
            rows[name].check(plain)
