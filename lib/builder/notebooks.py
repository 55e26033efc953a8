"""Executing one chapter, and dressing the executed copy for the book."""

import gc
import re
import sys
import warnings
from copy import deepcopy
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from lib.errors import BuildError, InputError
from lib.paths import socket_path
from lib.report.parts import needs_of
from lib.workspace import check_features

Said = dict[str, Any]


class OwnKernel(AsyncKernelManager):
    """This environment's Python, whatever the user has installed as the `python3` kernel."""

    def __init__(self, **options: Any) -> None:
        if sys.platform == "win32":
            # There are no socket files, and any user of the computer could listen to a port.
            options["transport_encryption"] = "auto"
            warnings.filterwarnings("ignore", "Proactor event loop")  # pyzmq works round it
        else:
            # Socket files of their own: kernels that start together race for the default ones.
            options |= {"transport": "ipc", "ip": str(socket_path())}
        super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))


def collector_as_here() -> str:
    """Code that gives a new process the garbage collector's pace in this one.

    It also spares that process the last collection, which takes a second and frees nothing of use.
    """
    at_exit = "__import__('atexit').register(__import__('gc').freeze)"
    return f"{at_exit}; __import__('gc').set_threshold{gc.get_threshold()}"


def select_parts(path: Path, features: set[str]) -> NotebookNode | None:
    """The notebook without the parts that this study lacks, or None if it lacks them all."""
    notebook = nbformat.read(path, as_version=4)
    cells, met = [], []
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code" and (needs := needs_of(cell.source)) is not None:
            check_features(needs)
            met.append(features.issuperset(needs))
        elif not met or met[-1]:
            cell.metadata["number"] = number
            cells.append(cell)
    notebook.cells = cells
    return notebook if any(met) or not met else None


def execute(
    notebook: NotebookNode, target: Path, parameters: dict[str, Any], **options: Any
) -> NotebookNode:
    """The notebook after it has run. It is also left at `target`, with any traceback."""
    try:
        return papermill.execute_notebook(
            notebook,
            str(target).replace("{", "{{").replace("}", "}}"),  # papermill takes a template
            parameters,
            kernel_name="python3",
            kernel_manager_class=f"{__name__}.OwnKernel",
            extra_arguments=[
                "--log-level=CRITICAL",  # it logs its own shutdown as an error
                f"--IPKernelApp.code_to_run={collector_as_here()}",
            ],
            iopub_timeout=600,  # papermill fails a cell whose output lags by 4 seconds
            progress_bar=False,
            request_save_on_cell_execute=False,
            **{"stderr_file": sys.stderr} | options,
        )
    except papermill.PapermillExecutionError as error:
        cells = nbformat.read(target, as_version=4).cells
        failed = next(cell for cell in cells if cell.metadata.get("papermill", {}).get("exception"))
        place = f"Chapter {target.stem}, cell {failed.metadata.get('number', 1)}"
        if error.ename == InputError.__name__:
            raise InputError(f"{place}: {error.evalue}") from None
        raise BuildError(
            f"{place}: {error.ename}: {error.evalue}\n\n{error.source}\n\n"
            f"The traceback is in {target}"
        ) from None
    except RuntimeError as error:  # the kernel died
        raise BuildError(
            f"Chapter {target.stem}: {error}. It may have run out of memory."
        ) from None


def write_page(notebook: NotebookNode, executed: NotebookNode, target: Path) -> list[Said]:
    """Join the notebook's prose to the outputs of a run. Gives what it said for the first page."""
    page = deepcopy(notebook)
    page.metadata.language_info = executed.metadata.language_info
    for cell, ran in zip(_computing(page), _computing(executed), strict=True):
        cell.outputs = deepcopy(ran.outputs)
    outputs = [output for cell in _computing(page) for output in cell.outputs]
    said = [o.metadata["first_page"] for o in outputs if "first_page" in o.get("metadata", {})]
    nbformat.write(_for_the_book(page, target.name), target)
    return said


def write_prose(notebook: NotebookNode, target: Path) -> None:
    """A page's headings and text, for other pages to link to until it has run."""
    prose = [cell for cell in notebook.cells if cell.cell_type != "code"]
    nbformat.write(NotebookNode(notebook | {"cells": prose}), target)


def _computing(notebook: NotebookNode) -> list[NotebookNode]:
    return [
        cell for cell in notebook.cells if cell.cell_type == "code" and not sets_parameters(cell)
    ]


def sets_parameters(cell: NotebookNode) -> bool:
    return bool({"parameters", "injected-parameters"} & {*cell.metadata.get("tags", [])})


def _for_the_book(notebook: NotebookNode, name: str) -> NotebookNode:
    """Parameters, which hold local paths, and progress bars go. Links to files come."""
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        if sets_parameters(cell):
            continue
        if cell.cell_type == "code":
            # The page's banner already says what a new Chapter does.
            if "Chapter(" in cell.source:
                cell.outputs, cell.metadata.tags = [], ["hide-input"]
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "in_book" in output.get("metadata", {}):
                    output.data["text/html"] = output.metadata.pop("in_book")
            if cells and _is_folded(cell) and _is_folded(cells[-1]) and not cells[-1].outputs:
                cell.source = f"{cells.pop().source}\n\n{cell.source}"
            cells += _index_entries(cell)
        cells.append(cell)
    link = f'<a href="{quote(name)}" download>Download this notebook</a>'
    cells.insert(1, new_markdown_cell(f'<p class="files">{link}</p>'))
    notebook.cells = cells
    return notebook


def _is_folded(cell: NotebookNode) -> bool:
    return "hide-input" in cell.metadata.get("tags", [])


def _index_entries(cell: NotebookNode) -> list[NotebookNode]:
    """Sphinx's search drops a bare number, and finds "Table 6" only if it is in the index."""
    items = [o.metadata["item"] for o in cell.outputs if o.get("metadata", {}).get("item")]
    spellings = [*items, *(item.replace("Fig ", "Figure ") for item in items)]
    entries = [f"```{{index}} ! {item}\n```" for item in dict.fromkeys(spellings)]
    return [new_markdown_cell("\n\n".join(entries))] if entries else []


def write_download(source: Path, target: Path) -> None:
    """The notebook as it was written, without the outputs or paths of anyone's own run."""
    notebook = nbformat.read(source, as_version=4)
    cells = []
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if "parameters" in tags:
            cell.source = re.sub(
                r"(?m)^(study|data_dir|out|scheduler) *=(?! *\"\").*", r'\1 = ""', cell.source
            )
        if cell.cell_type != "code":
            cells.append(cell)
        elif "injected-parameters" not in tags:
            cells.append(new_code_cell(cell.source, metadata={"tags": tags}))
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(new_notebook(cells=cells, metadata={"kernelspec": kernel}), target)
