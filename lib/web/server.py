"""`riskbook serve`: the calculator, for this computer alone."""

import gc
import re
import socket
import sys
from collections.abc import Iterable
from pathlib import Path

import uvicorn

from lib.errors import InputError
from lib.saved import SavedModel, load_model
from lib.web.app import HOST, make_app


def load_models(folders: Iterable[Path]) -> dict[str, SavedModel]:
    """Each by its folder's name, made fit for an address and distinct."""
    models: dict[str, SavedModel] = {}
    for folder in folders:
        name = re.sub(r"[^\w-]+", "-", folder.resolve().name, flags=re.ASCII) or "model"
        while name in models:
            name += "-2"
        models[name] = load_model(folder)
    return models


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        problem = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Port {port}: {problem}. Choose another with --port.") from None
    # Without this, the body of an answer waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def make_server(models: dict[str, SavedModel]) -> uvicorn.Server:
    config = uvicorn.Config(make_app(models), access_log=False, log_level="warning", ws="none")
    return uvicorn.Server(config)


def serve(folders: Iterable[Path], port: int) -> None:
    with listen(port) as listener:
        server = make_server(load_models(folders))
        # Otherwise each full collection walks all of torch, and stalls an answer.
        gc.freeze()
        print("The calculator is ready. Stop it with Ctrl+C.", file=sys.stderr)
        print(f"http://{HOST}:{listener.getsockname()[1]}/", flush=True)
        server.run([listener])
