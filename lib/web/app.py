"""The calculator's routes, and the guards around them."""

import mimetypes
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

import jinja2
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ConfigDict
from starlette.middleware.trustedhost import TrustedHostMiddleware

from lib.data.study import TIMINGS
from lib.mock.notes import EXAMPLE_NOTES
from lib.notes.context import forget_notes
from lib.saved import SavedModel
from lib.saved.card import MOCK_WARNING
from lib.web import wording
from lib.web.calculator import Calculator

HOST = "127.0.0.1"
MAX_BYTES = 1_000_000
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_STATIC_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FOLDER = Path(__file__).parent
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Patient(BaseModel):
    # A length limit also makes pydantic refuse text that is not valid Unicode.
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_BYTES)

    variables: dict[str, str | bool | int | float | None] = {}
    note: str | None = None
    outcome: str | None = None
    confirmed: list[str] = []
    checksum: str | None = None


def make_app(models: Mapping[str, SavedModel]) -> FastAPI:
    """A page and an endpoint for each model, by name. The first is also the home page."""
    calculators = {name: Calculator(model) for name, model in models.items()}
    for calculator in calculators.values():
        # The first answer loads libraries, which no user should wait for.
        example = next(iter(calculator.card.examples.values()), {})
        calculator.assess(example, EXAMPLE_NOTES["Low risk"] if calculator.card.notes else "")
    pages = {name: _page(name, calculators) for name in models}
    app = FastAPI(openapi_url=None)  # and so no documentation pages, which load from a CDN
    # Windows' registry may call a script plain text, which the browser would then refuse to run.
    for suffix, kind in _STATIC_TYPES.items():
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=_FOLDER / "static"))

    @app.get("/")
    @app.get("/models/{name}")
    async def page(name: str = "") -> Response:
        if name and name not in pages:
            return HTMLResponse(_TEMPLATES.get_template("unknown.html").render(models=models), 404)
        return HTMLResponse(pages[name or next(iter(models))])

    @app.get("/api/models")
    async def cards() -> Response:
        return JSONResponse(
            {
                name: each.card.model_dump(mode="json") | {"checksum": each.checksum}
                for name, each in models.items()
            }
        )

    # Being async, answers take turns on one thread. Each is brief, and more threads only contend.
    @app.post("/api/models/{name}/predict")
    async def predict(name: str, patient: Patient) -> Response:
        if name not in models:
            known = ", ".join(models)
            raise HTTPException(404, f"There is no such model. Reload, or use one of: {known}.")
        if patient.checksum not in (None, models[name].checksum):
            raise HTTPException(409, "The server now has another model. Reload the page.")
        outcomes = list(models[name].card.outcomes)
        if patient.outcome not in (None, *outcomes):
            raise HTTPException(
                400, f"There is no such outcome. Use one of: {', '.join(outcomes)}."
            )
        outcome = outcomes.index(patient.outcome) if patient.outcome else 0
        try:
            note = patient.note or ""
            answer = calculators[name].assess(patient.variables, note, outcome, patient.confirmed)
        finally:
            forget_notes()
        return JSONResponse(answer, 422 if "errors" in answer else 200)

    app.exception_handler(RequestValidationError)(_malformed)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
    app.middleware("http")(_guard)
    return app


async def _malformed(request: Request, error: Exception) -> Response:
    shape = '{"variables": {"name": value}, "note": "text"}'
    return JSONResponse({"detail": f"Send {shape} as application/json."}, 400)


async def _guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
    """Refuse a large body before reading it. The server holds a body to its declared length."""
    response: Response
    if "transfer-encoding" in request.headers:
        response = JSONResponse({"detail": "Send a Content-Length."}, 411)
    elif int(request.headers.get("content-length", 0)) > MAX_BYTES:
        response = JSONResponse({"detail": f"That is over {MAX_BYTES:,} bytes. Shorten it."}, 413)
    else:
        response = await route(request)
    response.headers.update(HEADERS)
    return response


def _page(name: str, calculators: Mapping[str, Calculator]) -> str:
    calculator = calculators[name]
    groups: dict[str, list[dict[str, Any]]] = {timing: [] for timing in TIMINGS}
    for place, (key, variable) in enumerate(calculator.card.variables.items()):
        groups[variable.timing or "before"].append(
            dict(variable) | {"name": key, "id": f"v{place}"}
        )
    return _TEMPLATES.get_template("page.html").render(
        name=name,
        models=calculators,
        calculator=calculator,
        card=calculator.card,
        groups=groups,
        baselines=calculator.model.baselines,
        example_notes=EXAMPLE_NOTES,
        mock_warning=MOCK_WARNING,
        wording=wording,
    )
