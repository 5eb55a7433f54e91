"""The routes of the proxy."""

import time
from typing import Any

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException

from metaprompts.server.chat import ChatEndpoint
from metaprompts.server.errors import ApiError, json_response
from metaprompts.server.guard import Guard
from metaprompts.server.metrics import Metrics
from metaprompts.server.playground import FILES, playground
from metaprompts.server.upstreams import Upstreams

_HEALTH = ("/health", "/healthz")


def create_app(
    upstreams: Upstreams, *, prompt_name: str, max_body: int, key: str | None = None, with_playground: bool = True
) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, key=key, public=frozenset({*_HEALTH, *FILES}), max_body=max_body)
    metrics = Metrics()
    started = int(time.time())

    def card(name: str) -> dict[str, Any]:
        return {"id": name, "object": "model", "created": started, "owned_by": "metaprompts"}

    async def list_models() -> Response:
        return json_response({"object": "list", "data": [card(name) for name in upstreams.models]})

    async def show_model(name: str) -> Response:
        return json_response(card(upstreams.find(name).name))

    async def health(_request: Request) -> Response:
        return json_response({"status": "ok"})

    # A base URL without /v1 is the usual slip, and does no harm.
    for prefix in ("/v1", ""):
        app.router.add_route(f"{prefix}/chat/completions", ChatEndpoint(upstreams, metrics), methods=["POST"])  # type: ignore[arg-type]
        app.get(f"{prefix}/models")(list_models)
        app.get(f"{prefix}/models/{{name:path}}")(show_model)
    for path in _HEALTH:
        app.router.add_route(path, health)
    if with_playground:
        app.include_router(playground(upstreams, metrics, prompt_name))

    @app.get("/metrics")
    async def show_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.exception_handler(ApiError)
    async def refuse(_request: Request, error: ApiError) -> Response:
        return error.response()

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        asked = f"{request.method} {request.url.path[:100]}"
        text = f"{error.detail}: {asked}. This server has POST /v1/chat/completions and GET /v1/models."
        return ApiError(error.status_code, text, headers=error.headers).response()

    return app
