"""A folder run on a file system whose power is cut. `kill -9` leaves the page cache, and proves no fsync.

The run works on an ext4 or XFS image. To cut the power, it is frozen and the image is copied while still
mounted, so the copy holds only what was flushed.
"""

import os
import random
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import psutil
import pytest
from pdfs import files_in
from servers import program, wait_for

import pressrun

DOCUMENTS = 4000
SCRIPT = f"""
import os, sys, time, pressrun
from storage.test_power_cuts import options
from pressrun.storage import flush
# Whatever this machine's pace, so that each way of flushing is cut.
flush._QUICK_S_PER_FILE = flush._HELD_UP_S = 600 if sys.argv[1] == "syncfs" else 0
if sys.argv[1] == "no fsync":
    os.fsync = os.posix_fadvise = lambda *_: None
pressrun.run(({{"n": n}} for n in range({DOCUMENTS})), run_id="run", **options("live", int(sys.argv[2])))
time.sleep(600)
"""


def document(record):
    return b"%PDF " + str(record["n"]).encode() * 1000 + b" %%EOF"


def options(disk, workers=0):
    places = {name: f"{disk}/{name}" for name in ("out", "state", "events")}
    return {"template": document, "template_version": "1", "name": "{n}.pdf", "workers": workers, **places}


@contextmanager
def mounted(image, folder):
    os.makedirs(folder, exist_ok=True)
    settings = "loop,nouuid" if image.endswith(".xfs") else "loop,commit=300"
    if subprocess.run([program("mount"), "-o", settings, image, folder], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs the right to mount an image")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def images_after_cuts(mode, cuts, kind="ext4", workers=0):
    if kind not in Path("/proc/filesystems").read_text().split():
        pytest.skip(f"this kernel has no {kind}")
    rng, disk = random.Random(1), f"disk.{kind}"
    with open(disk, "wb") as image:
        image.truncate(300 * 2**20)
    subprocess.run([program(f"mkfs.{kind}"), "-q", disk], check=True)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with (
        mounted(disk, "live"),
        psutil.Popen([sys.executable, "-c", SCRIPT, mode, str(workers)], env=environment) as run,
    ):
        try:
            for cut in range(1, cuts + 1):
                wait_for(Path(f"live/out/{cut * DOCUMENTS // (cuts + 2)}.pdf").exists)
                time.sleep(rng.uniform(0, 0.01))
                run.send_signal(signal.SIGSTOP)
                wait_for(lambda: run.status() == psutil.STATUS_STOPPED)
                time.sleep(0.05)  # For writes that the kernel has begun, so that the copy is of one moment.
                subprocess.run(["cp", "--sparse=always", disk, f"cut-{cut}.{kind}"], check=True)
                run.send_signal(signal.SIGCONT)
        finally:
            run.kill()
    return [f"cut-{cut}.{kind}" for cut in range(1, cuts + 1)]


def damage_in(image):
    """What a cut lost or tore, and how many documents its checkpoint covers."""
    with mounted(image, "live"), pressrun.State("live/state") as state:
        found = {name: pdf for name, pdf in files_in("live/out").items() if not name.startswith(".")}
        torn = [name for name, pdf in found.items() if pdf != document({"n": name.removesuffix(".pdf")})]
        receipts = [outcome.mark.receipt for batch in state.checkpoints.outcomes("run") for outcome in batch]
        lost = [
            r.target.key for r in receipts if sha256(found.get(r.target.key, b"")).hexdigest() != r.sha256
        ]
        saved = state.checkpoints.load("run")
        events = len([path for path in Path("live/events").glob("*.json") if path.stat().st_size])
        return torn + lost + ["events"] * (events < saved.emitted_offset), len(receipts)


@pytest.mark.parametrize(
    ("flush", "kind", "workers"), [("fsync", "ext4", 0), ("syncfs", "ext4", 1), ("syncfs", "xfs", 0)]
)
def test_g6_a_power_cut_loses_nothing_behind_a_checkpoint_and_tears_no_document(flush, kind, workers):
    images = images_after_cuts(flush, 10, kind, workers)
    results = [damage_in(image) for image in images]
    assert [damage for damage, _ in results] == [[]] * len(images)
    assert len({covered for _, covered in results}) > len(images) / 3
    with mounted(images[0], "live"):
        result = pressrun.run(({"n": n} for n in range(DOCUMENTS)), run_id="run", **options("live"))
        assert result.ok
        assert len(os.listdir("live/out")) == len(os.listdir("live/events")) == DOCUMENTS
    for image in [*images, f"disk.{kind}"]:
        os.remove(image)


def test_without_fsync_the_same_cuts_do_damage():
    assert any(damage_in(image)[0] for image in images_after_cuts("no fsync", 2))
    shutil.rmtree("live")
