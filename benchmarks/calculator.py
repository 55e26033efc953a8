"""Time the calculator on loopback: python benchmarks/calculator.py MODEL_DIR...

It starts `riskbook serve`, and sends each model its example patients, whole and in part, and the
example notes: from one client, and then from 20 at once. Risks that differ from the first client's
are an error.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from itertools import product
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlsplit

from lib.mock.notes import EXAMPLE_NOTES

CLIENTS, REQUESTS = 20, 400


def ask(address: str, path: str, bodies: list[str]) -> list[tuple[float, int, list]]:
    """One client's milliseconds, status and risks for each request."""
    connection, results = HTTPConnection(address), []
    for body in bodies:
        start = time.perf_counter()
        connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        taken = 1000 * (time.perf_counter() - start)
        results.append((taken, response.status, json.loads(answer).get("risks")))
    return results


def measure(address: str, name: str, card: dict) -> None:
    examples = [list(example.items()) for example in card["examples"].values()]
    patients = [dict(each[::step]) for each in examples for step in (1, 2, 8)] or [{}]
    notes = EXAMPLE_NOTES.values() if card["notes"] else [""]
    distinct = [json.dumps({"variables": v, "note": n}) for v, n in product(patients, notes)]
    bodies = [distinct[i % len(distinct)] for i in range(REQUESTS)]
    path = f"/api/models/{name}/predict"
    alone = ask(address, path, bodies)
    shares = [range(i, REQUESTS, CLIENTS) for i in range(CLIENTS)]
    with ThreadPoolExecutor(CLIENTS) as pool:
        crowd = list(pool.map(lambda rows: ask(address, path, [bodies[i] for i in rows]), shares))
    errors = sum(
        (status, answer) != (200, alone[i][2])
        for rows, results in zip(shares, crowd, strict=True)
        for i, (_, status, answer) in zip(rows, results, strict=True)
    )
    times, crowded = [each[0] for each in alone], [each[0] for one in crowd for each in one]
    print(
        f"{name}: median {median(times):.1f} ms, 95th centile {quantiles(times, n=20)[-1]:.1f} ms; "
        f"{CLIENTS} clients: median {median(crowded):.0f} ms, {errors} errors in {REQUESTS}"
    )


def main(folders: list[str]) -> None:
    command = [Path(sys.executable).with_name("riskbook"), "serve", *folders, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            address = urlsplit(server.stdout.readline().strip()).netloc or sys.exit(2)
            connection = HTTPConnection(address)
            connection.request("GET", "/api/models")
            for name, card in json.load(connection.getresponse()).items():
                measure(address, name, card)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1:])
