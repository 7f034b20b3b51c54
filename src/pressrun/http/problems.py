"""Errors as RFC 9457 problems."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from pressrun.model.errors import ErrorCode, code_of

RETRY_AFTER_S = 1
# Every other code is that of a record that cannot be rendered, or of a key that came back with other content.
_STATUS_OF_CODE = {ErrorCode.MANIFEST: 400, ErrorCode.CONFLICT: 409}


class Problem(Exception):
    """A request that is not fulfilled. `code` is that of a dead letter, where one applies."""

    def __init__(
        self,
        status: int,
        detail: str,
        code: ErrorCode | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status, self.detail, self.code = status, detail, code
        self.headers = {"Retry-After": str(RETRY_AFTER_S)} if status == 503 else headers

    @classmethod
    def of(cls, error: Exception) -> "Problem":
        if isinstance(error, Problem):
            return error
        if isinstance(error, HTTPException):
            return cls(
                error.status_code, "see /openapi.json for what this server offers", None, error.headers
            )
        # An error with no code is no fault of the record: the store, the state or the machine has failed.
        code = code_of(error)
        return cls(_STATUS_OF_CODE.get(code, 422) if code else 503, str(error), code)

    def to_dict(self) -> dict[str, Any]:
        title = HTTPStatus(self.status).phrase
        fields = {"type": "about:blank", "title": title, "status": self.status, "detail": self.detail}
        return fields | ({"code": self.code} if self.code else {})

    def response(self) -> JSONResponse:
        return JSONResponse(self.to_dict(), self.status, self.headers, "application/problem+json")
