"""Connecting to the Dask cluster that a user names."""

from typing import Any

from lib.errors import InputError


def connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask. In the riskbook folder, run: pip install '.[cluster]'"
        ) from None
    try:
        return Client(address, timeout=5, set_as_default=False)
    except OSError, ValueError:
        raise InputError(
            f"No Dask scheduler answered at {address} within 5 seconds. "
            "Give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
        ) from None
