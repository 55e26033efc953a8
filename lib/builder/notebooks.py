"""Executing one chapter, and dressing the executed copy for the book."""

import sys
import tempfile
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbformat import NotebookNode

from lib.errors import BuildError, InputError
from lib.report.parts import needs_of


class OwnKernel(AsyncKernelManager):
    """This environment's Python, whatever the user has installed as the `python3` kernel."""

    def __init__(self, **options: Any) -> None:
        if sys.platform != "win32":
            # Socket files of their own: kernels that start together race for the default ones.
            sockets = Path(tempfile.gettempdir(), f"riskbook-{uuid.uuid4().hex[:12]}")
            options |= {"transport": "ipc", "ip": str(sockets)}
        super().__init__(**options, kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))


def select_parts(path: Path, has: Callable[[str], bool]) -> NotebookNode | None:
    """The notebook without the parts that this study lacks, or None if it lacks them all."""
    notebook = nbformat.read(path, as_version=4)
    cells, met = [], []
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code" and (needs := needs_of(cell.source)) is not None:
            met.append(all(map(has, needs)))
        elif not met or met[-1]:
            cell.metadata["number"] = number
            cells.append(cell)
    notebook.cells = cells
    return notebook if any(met) or not met else None


def execute(notebook: NotebookNode, target: Path, parameters: dict[str, Any]) -> list[str]:
    """Run the notebook into `target`, and return its findings."""
    try:
        executed = papermill.execute_notebook(
            notebook,
            str(target).replace("{", "{{").replace("}", "}}"),  # papermill takes a template
            parameters,
            kernel_name="python3",
            kernel_manager_class=f"{__name__}.OwnKernel",
            extra_arguments=["--log-level=CRITICAL"],  # it logs its own shutdown as an error
            iopub_timeout=600,  # papermill fails a cell whose output lags by 4 seconds
            progress_bar=False,
            request_save_on_cell_execute=False,
            stderr_file=sys.stderr,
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
    outputs = [output for cell in executed.cells for output in cell.get("outputs", [])]
    findings = [o.metadata["finding"] for o in outputs if "finding" in o.get("metadata", {})]
    nbformat.write(_for_the_book(executed), target)
    return findings


def _for_the_book(notebook: NotebookNode) -> NotebookNode:
    """Code folds away. Parameters, which hold local paths, and progress bars go."""
    parameters = {"parameters", "injected-parameters"}
    cells: list[NotebookNode] = []
    for cell in notebook.cells:
        if parameters & {*cell.metadata.get("tags", [])}:
            continue
        if cell.cell_type == "code":
            # The page's banner already says what a new Chapter does.
            shown = "Chapter(" not in cell.source
            cell.outputs = [o for o in cell.outputs if shown and o.get("name") != "stderr"]
            cell.metadata.tags = [*cell.metadata.get("tags", []), "hide-input"]
            if cells and cells[-1].get("outputs") == []:  # one fold for each result
                cell.source = f"{cells.pop().source}\n\n{cell.source}"
        cells.append(cell)
    notebook.cells = cells
    return notebook
