"""The application: its routes, its token, and its answers to errors."""

import hmac
import logging
from importlib.resources import files

from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, generate_latest
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from pressrun.http.documents import Documents
from pressrun.http.problems import Problem
from pressrun.model.errors import PressrunError, code_of
from pressrun.press.press import Press

log = logging.getLogger("pressrun")


def create_app(press: Press, documents: Documents, token: str) -> Starlette:
    registry = press.parts.metrics().registry
    problems = Counter("pressrun_http_problems", "Errors, by status.", ["status"], registry=registry)
    waiting = Gauge("pressrun_http_waiting_requests", "Requests in the queue.", registry=registry)
    waiting.set_function(lambda: documents.requests.taken)
    description = files("pressrun.http").joinpath("openapi.json").read_bytes()
    last_outage = ""

    async def health(_: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def metrics(_: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    async def openapi(_: Request) -> Response:
        return Response(description, media_type="application/json")

    async def answer_error(_: Request, error: Exception) -> Response:
        nonlocal last_outage
        problem = Problem.of(error)
        problems.labels(problem.status).inc()
        if isinstance(error, PressrunError) and not code_of(error) and problem.detail != last_outage:
            log.error("%s", last_outage := problem.detail)
        return problem.response()

    app = Starlette(
        routes=[
            Route("/documents", documents.deliver, methods=["POST"]),
            Route("/documents/{name:path}", documents.fetch),
            Route("/render", documents.render, methods=["POST"]),
            Route("/health", health),
            Route("/metrics", metrics),
            Route("/openapi.json", openapi),
        ],
        middleware=[Middleware(_RequireToken, token)],
        exception_handlers=dict.fromkeys((Problem, PressrunError, HTTPException, Exception), answer_error),
    )
    app.router.redirect_slashes = False
    return app


class _RequireToken:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        is_known = scheme.lower() == "bearer" and hmac.compare_digest(
            token.strip().encode("latin-1"), self._token
        )
        if is_known or scope["path"] == "/health":
            await self._app(scope, receive, send)
        else:
            detail = "send the server's token, as the header Authorization: Bearer TOKEN"
            await Problem(401, detail, headers={"WWW-Authenticate": "Bearer"}).response()(
                scope, receive, send
            )
