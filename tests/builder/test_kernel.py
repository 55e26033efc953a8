import sys
import tempfile
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from lib.builder import notebooks


def printed_by(code, folder):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = new_notebook(cells=[new_code_cell(code)], metadata={"kernelspec": kernel})
    notebooks.execute(notebook, folder / "done.ipynb", {})
    return nbformat.read(folder / "done.ipynb", as_version=4).cells[0].outputs[0].text.strip()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no socket files")
def test_a_kernel_starts_under_a_temporary_folder_too_long_for_a_socket(tmp_path, monkeypatch):
    deep = tmp_path / ("x" * 100)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    assert printed_by("print(6 * 7)", tmp_path) == "42"


def test_on_windows_the_kernels_ports_are_encrypted(tmp_path, monkeypatch):
    monkeypatch.setattr(notebooks, "sys", SimpleNamespace(platform="win32", stderr=sys.stderr))
    code = """
import ipykernel, zmq
socket = get_ipython().kernel.iopub_thread.socket
print(ipykernel.get_connection_info(unpack=True)["transport"], socket.mechanism == zmq.CURVE)
"""
    assert printed_by(code, tmp_path) == "tcp True"
