"""Prose, tables and figures on a chapter's page. All text is escaped, so users' text stays text."""

import base64
import io
import re
from html import escape
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

from lib.errors import InputError
from lib.report.style import GREY
from lib.report.tables import Formats, as_html, write_csv

MOCK_MARK = "Mock data: every patient is invented"
_COLLAPSE_FROM = 25  # rows
_PAPERS_ITEM = re.compile(r"(Table|Fig) S?\d+|S\d+")


class Page:
    """Shows results, and with `out` also saves them under `tables/` and `figures/` there."""

    def __init__(self, out: Path | str = "", mock: bool = False) -> None:
        self.out, self._mock = out, mock
        self._figures: dict[str, str] = {}

    def html(self, markup: str, in_book: str = "", **metadata: Any) -> None:
        """Show markup whose text the caller has escaped. A build shows `in_book` in its place."""
        block = '<div class="riskbook tex2jax_ignore mathjax_ignore">{}</div>'
        if in_book and self.out:
            metadata["in_book"] = block.format(in_book)
        display({"text/html": block.format(markup)}, raw=True, metadata=metadata)

    def say(self, *paragraphs: str) -> None:
        """Computed prose, as plain text. Empty paragraphs are left out."""
        self.html(_paragraphs(paragraphs))

    def question(self, text: str) -> None:
        """A chapter's opening question, where it depends on the study."""
        self.html(f"<p><strong>{escape(text)}</strong></p>")

    def answer(self, finding: str, *details: str) -> None:
        """The chapter's answer. `finding` also goes, alone, on the book's first page."""
        markup = f'<p class="finding">{escape(finding)}</p>{_paragraphs(details)}'
        self.html(markup, first_page={"kind": "findings", "text": finding})

    def claim(
        self,
        paper: Literal["notes", "registry"],
        claim: str,
        *,
        published: str,
        ours: str,
        verdict: str,
        evidence: str,
    ) -> None:
        """A row of the first page's table. `evidence` names a table or figure of this chapter."""
        row = {"claim": claim, "published": published, "ours": ours, "verdict": verdict}
        self.html("", first_page={"kind": "claims", "paper": paper, "evidence": evidence} | row)

    def advise(self, text: str, evidence: str, figure: str = "") -> None:
        """Which model to use, here and on the first page. `figure` names one that was shown."""
        said = {"text": text, "evidence": evidence, "figure": figure and self._figures[figure]}
        self.html(_paragraphs([text]), first_page={"kind": "advice"} | said)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        caption: str,
        formats: Formats = None,
        collapse: bool | None = None,
    ) -> None:
        """Show a table as `lib.report.tables` describes. A long one is collapsed."""
        if path := self._path("tables", f"{name}.csv"):
            write_csv(table, path)
        body = f'<div class="scroll" tabindex="0">{as_html(table, formats)}</div>'
        if len(table) >= _COLLAPSE_FROM if collapse is None else collapse:
            start = f'<details id="{escape(name)}"><summary>{escape(caption)}</summary>{body}'
            end = "</details>"
        else:
            start = f'<div id="{escape(name)}"><p class="caption">{escape(caption)}</p>{body}'
            end = "</div>"
        links = _links({"CSV": f"../tables/{quote(name)}.csv"})
        self.html(start + end, start + links + end, item=_papers_item(caption))

    def download(self, table: pd.DataFrame, name: str, caption: str) -> None:
        """Offer a table that is for a spreadsheet, not for reading."""
        if path := self._path("tables", f"{name}.csv"):
            write_csv(table, path)
        link = f'<a href="../tables/{quote(name)}.csv" download>{escape(name)}.csv</a>'
        markup = f'<p id="{escape(name)}">{escape(caption)}'
        self.html(f"{markup}</p>", f"{markup} The file is {link}.</p>")

    def figure(self, name: str, caption: str, invented: bool = False) -> None:
        """Show and close matplotlib's current figure. The caption says how to read it.

        It is marked if the study is mock, or if its data are `invented` whatever the study.
        """
        if not plt.get_fignums():  # a notebook closes its figures at the end of each cell
            raise InputError(f"Figure {name} is empty. Draw it in the cell that shows it.")
        figure, picture = plt.gcf(), io.BytesIO()
        if self._mock or invented:
            figure.text(1, -0.005, MOCK_MARK, ha="right", va="top", size=7, color=GREY)
        with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
            box = _settled_box(figure)
            figure.savefig(picture, format="png", dpi=300, bbox_inches=box, facecolor="white")
            if path := self._path("figures", f"{name}.png"):
                path.write_bytes(picture.getvalue())
                figure.savefig(path.with_suffix(".svg"), bbox_inches=box, metadata={"Date": None})
        plt.close("all")

        def image(source: str) -> str:
            size = f"width: {box.width * 110:.0f}px; max-width: 100%"
            return f'<img src="{source}" alt="{escape(caption)}" style="{size}">'

        start = f'<figure id="{escape(name)}">'
        end = f"<figcaption>{escape(caption)}</figcaption></figure>"
        png, svg = (f"../figures/{quote(name)}.{kind}" for kind in ("png", "svg"))
        links = _links({"SVG": svg, "PNG, 300 dpi": png})
        self._figures[name] = f'{start}<a href="{png}">{image(png)}</a>{end}{links}'
        inline = image(f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}")
        self.html(start + inline + end, self._figures[name], item=_papers_item(caption))

    def _path(self, folder: str, name: str) -> Path | None:
        if not self.out:
            return None
        path = Path(self.out, folder, Path(name).name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path


def _settled_box(figure: Any) -> Any:
    """Lay the figure out once for all its files, and give the box around all that it shows."""
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    # With any engine, even the one called "none", `savefig` draws everything twice. None stands
    # for the default engine, which the caller has switched off.
    figure.set_layout_engine(None)
    return figure.get_tightbbox().padded(0.08)


def _paragraphs(texts: Any) -> str:
    return "".join(f"<p>{escape(text)}</p>" for text in texts if text)


def _links(files: dict[str, str]) -> str:
    links = [f'<a href="{address}" download>{kind}</a>' for kind, address in files.items()]
    return f'<p class="files">{" · ".join(links)}</p>'


def _papers_item(caption: str) -> str:
    found = _PAPERS_ITEM.match(caption)
    return found[0] if found else ""
