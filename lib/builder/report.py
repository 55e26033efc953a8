"""The validation report: its notebook executed, and set out as one self-contained page."""

import base64
import pickle
import re
from pathlib import Path
from urllib.parse import unquote

import jinja2
import nbformat
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from lib import __version__
from lib.builder.folder import OutputFolder
from lib.builder.notebooks import execute, write_download, write_page
from lib.errors import InputError
from lib.paths import SOURCES
from lib.saved.card import MOCK_WARNING
from lib.saved.updating import Update
from lib.saved.validation import Validation

NOTEBOOK = SOURCES / "reports" / "validation.ipynb"


def write_report(validation: Validation, updates: dict[str, Update], out: Path) -> Path:
    """Write `html/index.html` under `out`, with its tables and figures beside, and return it."""
    if (out / "run.json").exists():
        raise InputError(
            f"{out} holds a book, which the report would replace. Choose another --out."
        )
    folder = OutputFolder(out)
    with folder.claimed():
        # The stage is private, and is removed afterwards.
        prepared, executed = folder.stage / "prepared.pickle", folder.stage / NOTEBOOK.name
        prepared.write_bytes(pickle.dumps((validation, updates)))
        notebook = nbformat.read(NOTEBOOK, as_version=4)
        try:
            ran = execute(notebook, executed, {"prepared": str(prepared), "out": str(folder.stage)})
        finally:
            prepared.unlink()
        write_page(notebook, ran, executed)
        html = folder.stage / "html"
        html.mkdir()
        page = _render(nbformat.read(executed, as_version=4), validation)
        (html / "index.html").write_text(_with_pictures(page, html), encoding="utf-8")
        write_download(NOTEBOOK, html / NOTEBOOK.name)
        folder.publish()
    return folder.path / "html" / "index.html"


def _render(notebook: nbformat.NotebookNode, validation: Validation) -> str:
    formatter = HtmlFormatter(cssclass="cell_input")
    environment = jinja2.Environment(loader=jinja2.FileSystemLoader(SOURCES), autoescape=True)
    environment.filters["markdown"] = MarkdownIt().render
    environment.filters["python"] = lambda code: highlight(code, PythonLexer(), formatter)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return environment.get_template("reports/page.html").render(
        cells=notebook.cells,
        answer=next(output for output in outputs if "first_page" in output.get("metadata", {})),
        card=validation.card,
        mock_warning=MOCK_WARNING,
        code_style=formatter.get_style_defs(),
        version=__version__,
    )


def _with_pictures(page: str, folder: Path) -> str:
    """So that the page can be sent by itself."""

    def inline(match: re.Match[str]) -> str:
        picture = base64.b64encode((folder / unquote(match[1])).read_bytes()).decode()
        return f'<img src="data:image/png;base64,{picture}"'

    return re.sub(r'<img src="(\.\./figures/[^"]+)"', inline, page)
