"""What must hold once runs have finished, however they crashed on the way.

A manifest's `source_line` must be unique and rise from run to run, since it tells whose bytes were written.
"""

import json
from collections import Counter, defaultdict
from hashlib import sha256

RENDER_FAILURES = ("SPEC-RENDER-422", "SPEC-RENDER-408", "SPEC-RENDER-500")


def check(world, runs, *, emit_skipped=False, in_sequence=True):
    """`runs` maps each run id to its manifests, in the order in which the runs began."""
    for run_id, manifests in runs.items():
        one_outcome_per_offset(world, run_id, manifests)
        one_event_per_reported_outcome(world, run_id, emit_skipped)
    one_write_per_document(world, runs, in_sequence)
    no_target_goes_back(world)
    if in_sequence:
        same_as_one_job_at_a_time(world, runs)
    assert world.checkpoints.unsettled_runs() == []


def one_outcome_per_offset(world, run_id, manifests):
    outcomes = world.outcomes(run_id)
    assert [outcome.offset for outcome in outcomes] == list(range(1, len(manifests) + 1))
    assert [outcome.source_line for outcome in outcomes] == [manifest.source_line for manifest in manifests]
    assert world.letters(run_id) == [outcome.dead_letter for outcome in outcomes if outcome.dead_letter]
    totals = world.checkpoints.load(run_id).checkpoint.totals
    assert all(totals[status] == count for status, count in Counter(o.status for o in outcomes).items())


def one_event_per_reported_outcome(world, run_id, emit_skipped):
    reported = [(o.offset, o.status) for o in world.outcomes(run_id) if emit_skipped or o.status != "skipped"]
    assert [(event.source_offset, event.status) for event in world.events(run_id)] == reported
    heard = [event.event_id for event in world.heard if event.run_id == run_id]
    assert len(heard) == len(set(heard))
    assert set(heard) <= world.outbox.events.keys()


def one_write_per_document(world, runs, in_sequence):
    writes = Counter(json.loads(data)["line"] for _, data in world.client.writes)
    assert set(writes.values()) <= {1}
    written = {(key, sha256(data).hexdigest()) for key, data in world.client.writes}
    committed = [o for run_id in runs for o in world.outcomes(run_id) if o.status == "committed"]
    receipted = {(o.mark.receipt.target.key, o.mark.receipt.sha256) for o in committed}
    # Where runs interleave, a later one may replace an object before its own run has reported it.
    assert receipted == written if in_sequence else receipted <= written


def no_target_goes_back(world):
    lines = defaultdict(list)
    for key, data in world.client.writes:
        lines[key].append(json.loads(data)["line"])
    assert all(sequence == sorted(sequence) for sequence in lines.values())


def same_as_one_job_at_a_time(world, runs):
    """The rules of delivery, with no windows, checkpoints or crashes. Only the renderer's whims are given."""
    at_target, of_key = {}, {}
    for run_id, manifests in runs.items():
        for manifest, result in zip(manifests, world.results(run_id), strict=True):
            if not hasattr(manifest, "output"):
                assert result == "SPEC-MANIFEST-400"
                continue
            target, key, data = manifest.output.key, manifest.idempotency_key, manifest.data
            if of_key.get(key) == (target, data):
                expected = "skipped"
            elif key in of_key and not (manifest.overwrite and of_key[key][0] == target):
                expected = "SPEC-IDEMPOTENCY-422"
            elif at_target.get(target) == data:
                expected = "committed" if key and key not in of_key else "skipped"
            elif target in at_target and not manifest.overwrite:
                expected = "SPEC-COMMIT-409"
            else:
                expected = result if result in RENDER_FAILURES else "committed"
            assert result == expected, f"line {manifest.source_line}"
            if result == "committed":
                at_target[target] = data
                if key:
                    of_key[key] = (target, data)
    stored = {key: json.loads(data) for (_, key), data in world.client.objects.items()}
    assert {key: (data["name"], data["version"]) for key, data in stored.items()} == {
        key: (data["name"], data["version"]) for key, data in at_target.items()
    }
