"""What the stream relies on in its stores. Each suite needs one fixture: `store`, which is empty."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from pressrun.model.checkpoints import SavedRun
from pressrun.model.errors import RunLockedError
from pressrun.model.outcomes import Outcome
from pressrun.model.seams import CheckpointStore, DeadLetterStore, IdempotencyStore, KeyedStateStore
from pressrun.testing.contracts.samples import checkpoint, letter, mark, outcomes


def _saved(store: CheckpointStore, run_id: str, after_offset: int = 0) -> list[Outcome]:
    batches = list(store.outcomes(run_id, after_offset))
    assert all(batches)
    return [outcome for batch in batches for outcome in batch]


class CheckpointStoreContract:
    def test_a_run_exists_once_it_has_begun(self, store: CheckpointStore) -> None:
        assert store.load("run") is None
        assert store.begin(checkpoint("run")) == SavedRun(checkpoint("run")) == store.load("run")
        assert _saved(store, "run") == []

    def test_runs_are_ordered_even_if_the_clock_is_not(self, store: CheckpointStore) -> None:
        clock = {"a": 1000, "b": 1000, "c": 5, "d": 9000}
        starts = [
            store.begin(checkpoint(run, started_us=us)).checkpoint.started_us for run, us in clock.items()
        ]
        assert starts == sorted(set(starts))
        assert (starts[0], starts[-1]) == (1000, 9000)

    def test_a_checkpoint_carries_its_outcomes(self, store: CheckpointStore) -> None:
        store.begin(checkpoint("run"))
        store.save(checkpoint("run", 3), outcomes(1, 3))
        store.save(checkpoint("run", 5), outcomes(4, 5))
        assert store.load("run") == SavedRun(checkpoint("run", 5))
        for offset in range(6):
            assert _saved(store, "run", offset) == outcomes(offset + 1, 5)

    def test_a_repeated_save_may_reach_further(self, store: CheckpointStore) -> None:
        store.begin(checkpoint("run"))
        store.save(checkpoint("run", 2), outcomes(1, 2))
        store.save(checkpoint("run", 4), outcomes(1, 4))
        assert _saved(store, "run") == outcomes(1, 4)

    @pytest.mark.parametrize("owed_to", [None, "", "somewhere"])
    def test_a_run_is_unsettled_until_acknowledged(self, store: CheckpointStore, owed_to: str | None) -> None:
        store.begin(checkpoint("run"))
        assert store.unsettled_runs() == []
        store.save(checkpoint("run", 2, owed_to=owed_to), outcomes(1, 2))
        assert store.unsettled_runs() == ["run"]
        store.acknowledge("run", 2, 1)
        assert store.load("run") == SavedRun(checkpoint("run", 2, owed_to=owed_to), 2, 1)
        assert store.unsettled_runs() == ([] if owed_to is None else ["run"])
        store.acknowledge("run", 2, 2)
        assert store.unsettled_runs() == []

    def test_a_run_has_one_writer(self, store: CheckpointStore) -> None:
        def take(run_id: str) -> None:
            with store.lock(run_id):
                pass

        with ThreadPoolExecutor(1) as other:
            with store.lock("run"):
                with pytest.raises(RunLockedError):
                    other.submit(take, "run").result(30)
                other.submit(take, "another/run").result(30)
            other.submit(take, "run").result(30)


class IdempotencyStoreContract:
    def test_marks_come_back_by_name(self, store: IdempotencyStore) -> None:
        marks = {f"name {number} ü'%": mark(offset=number) for number in range(1200)}
        store.save(marks)
        assert store.load([*marks, "unknown"]) == marks
        assert store.load(["NAME 1 ü'%"]) == {}

    def test_a_late_replay_does_not_win(self, store: IdempotencyStore) -> None:
        store.save({"name": mark(2000, 5)})
        store.save({"name": mark(1000, 9)})
        store.save({"name": mark(2000, 4)})
        assert store.load(["name"]) == {"name": mark(2000, 5)}

    def test_an_equal_or_later_mark_wins(self, store: IdempotencyStore) -> None:
        for later in (mark(2000, 5), mark(2000, 5, in_doubt=True), mark(2000, 6), mark(3000, 1)):
            store.save({"name": later})
            assert store.load(["name"]) == {"name": later}


class DeadLetterStoreContract:
    def test_letters_come_back_once_each_in_source_order(self, store: DeadLetterStore) -> None:
        letters = [letter("run", offset) for offset in range(1, 120)]
        store.save([*letters[50:], letter("another", 1)])
        store.save(letters[:60])
        assert list(store.letters("run")) == letters
        assert list(store.letters("unknown")) == []


class KeyedStateStoreContract:
    def test_it_may_forget_but_never_errs(self, store: KeyedStateStore) -> None:
        store.put("run", "name", mark(offset=1))
        store.put("run", "name", mark(offset=2))
        assert store.get("run", "name") in (None, mark(offset=2))
        assert store.get("another", "name") is None
        store.clear("run")
        assert store.get("run", "name") is None
