"""One connection. It adds what uvicorn lacks: limits on clients that are slow, or whose headers never end."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from pressrun.http import limits


class BoundedConnection(HttpToolsProtocol):
    _timer: asyncio.TimerHandle | None = None
    _bytes_since_content = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._drop_after(limits.HEAD_S if len(self.connections) <= limits.MAX_CONNECTIONS else 0)

    def connection_lost(self, exc: Exception | None) -> None:
        self._drop_after(None)
        super().connection_lost(exc)

    def data_received(self, data: bytes) -> None:
        self._bytes_since_content += len(data)
        super().data_received(data)
        if self._bytes_since_content > limits.MAX_HEAD_BYTES:
            self.send_400_response(f"The headers are over the limit of {limits.MAX_HEAD_BYTES >> 10} KB.")

    def on_message_begin(self) -> None:
        self._drop_after(limits.HEAD_S)
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._drop_after(None)  # The route limits the time for the body.
        self._bytes_since_content = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._bytes_since_content = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        self._drop_after(None if self.pipeline else limits.IDLE_S)
        super().on_response_complete()

    def pause_writing(self) -> None:
        self._drop_after(limits.IDLE_S)
        super().pause_writing()

    def resume_writing(self) -> None:
        if not self.cycle.response_complete:
            self._drop_after(None)
        super().resume_writing()

    def _drop_after(self, seconds: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None if seconds is None else self.loop.call_later(seconds, self.transport.abort)
