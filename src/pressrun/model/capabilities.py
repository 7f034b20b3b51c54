"""What an adapter may declare beyond its protocol. This is the one place that reads those declarations."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar, cast

from pressrun.model.events import JobTerminalEvent
from pressrun.model.rendering import RenderJob
from pressrun.model.seams import StampingClient, StampingCommitter

Value = TypeVar("Value")


class _Declared(Generic[Value]):
    """The adapter's attribute of the same name, or the default if it has none."""

    def __init__(self, default: Value) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, capabilities: "Capabilities", owner: type) -> Value:
        return getattr(capabilities.adapter, self._name, self._default)


class Capabilities:
    """An adapter's optional attributes and methods, each with what holds where it is left out."""

    durable = _Declared(False)  # What it acknowledged survives a crash or a power cut.
    concurrent = _Declared(False)  # Several threads may call it at once.

    # Engines and renderers.
    workers = _Declared(2)
    renderer = _Declared[object](None)
    identity = _Declared[object](None)
    is_built_in = _Declared(False)

    # Finishing steps: the digest of a file that a record chose, and a message without the record's secrets.
    asset_digest = _Declared[Callable[[str], str | None]](lambda path: None)
    conceal = _Declared[Callable[[str, RenderJob], str]](lambda message, job: message)
    # A copy for a machine that has the template's folder at another path, if the step reads from there.
    moved_to = _Declared[Callable[[Any], Any]](lambda template_root: None)

    # Committers: the run is stopping, so the documents behind handles that were not committed may go.
    abandon = _Declared[Callable[[], None]](lambda: None)

    # Storage clients.
    map = _Declared[Callable[..., Iterable[Any]]](map)
    batches_call_plain_methods = _Declared(False)

    # Emitters.
    address = _Declared("")
    has_event = _Declared[Callable[[str], bool]](lambda event_id: False)

    def __init__(self, adapter: Any) -> None:
        self.adapter = adapter

    @property
    def stamping_committer(self) -> StampingCommitter | None:
        return cast(StampingCommitter, self.adapter) if self._offers("commit_batch", "commit") else None

    @property
    def stamping_client(self) -> StampingClient | None:
        plain = () if self.batches_call_plain_methods else ("put", "put_if_absent", "sha_of")
        return cast(StampingClient, self.adapter) if self._offers("write_batch", *plain) else None

    @property
    def emit_batch(self) -> Callable[[Sequence[JobTerminalEvent]], None] | None:
        return self.adapter.emit_batch if self._offers("emit_batch", "emit") else None

    def _offers(self, batch_method: str, *plain_methods: str) -> bool:
        """Whether it has the batch method, and no subclass or wrapper has since replaced a plain one.

        Whoever overrides `commit` or `emit` expects it to be called, and a batch method would go round it.
        """
        for layer in (self.adapter, *type(self.adapter).__mro__):
            defined = getattr(layer, "__dict__", {})
            if batch_method in defined:
                return True
            if any(name in defined for name in plain_methods):
                return False
        return False
