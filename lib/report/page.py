"""Prose, tables and figures on a chapter's page. All text is escaped, so users' text stays text."""

import base64
import io
import re
from html import escape
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

from lib.errors import InputError
from lib.privacy import spreadsheet_safe

_COLLAPSE_FROM = 25  # rows
_WORD = re.compile(r"[^\W\d]{3}")


class Page:
    """Shows results, and with `out` also saves them under `tables/` and `figures/` there."""

    def __init__(self, out: Path | str = "") -> None:
        self.out = out

    def html(self, markup: str, **metadata: Any) -> None:
        """Show markup whose text the caller has escaped."""
        block = f'<div class="riskbook tex2jax_ignore mathjax_ignore">{markup}</div>'
        display({"text/html": block}, raw=True, metadata=metadata)

    def say(self, *paragraphs: str) -> None:
        """Computed prose, as plain text. Empty paragraphs are left out."""
        self.html("".join(f"<p>{escape(text)}</p>" for text in paragraphs if text))

    def answer(self, finding: str, *details: str) -> None:
        """The chapter's answer. `finding` also goes, alone, on the book's first page."""
        rest = "".join(f"<p>{escape(text)}</p>" for text in details if text)
        self.html(f'<p class="finding">{escape(finding)}</p>{rest}', finding=finding)

    def table(
        self,
        table: pd.DataFrame,
        name: str,
        caption: str,
        formats: str | dict[Any, Any] | None = None,
        collapse: bool | None = None,
    ) -> None:
        """Numbers show to 3 decimals unless `formats` says otherwise. Long tables fold away.

        An index with no name is not shown.
        """
        indexed = any(name is not None for name in table.index.names)
        if path := self._path("tables", f"{name}.csv"):
            spreadsheet_safe(table).to_csv(path, index=indexed, float_format="%.6g")
        style = table.style.set_uuid(name).format(
            formats, na_rep="–", precision=3, thousands=",", escape="html"
        )
        for axis in ("index", "columns"):
            style = style.format_index(escape="html", axis=axis, precision=3)
            style = style.format_index_names(escape="html", axis=axis)
        words = table.map(lambda cell: isinstance(cell, str) and bool(_WORD.search(cell))).any()
        if figures := [f"td.col{j}" for j, has_words in enumerate(words) if not has_words]:
            unbroken = {"selector": ", ".join(figures), "props": "white-space: nowrap"}
            style = style.set_table_styles([unbroken])
        body = f'<div class="scroll">{(style if indexed else style.hide()).to_html()}</div>'
        if len(table) >= _COLLAPSE_FROM if collapse is None else collapse:
            self.html(f"<details><summary>{escape(caption)}</summary>{body}</details>")
        else:
            self.html(f'<p class="caption">{escape(caption)}</p>{body}')

    def figure(self, name: str, caption: str) -> None:
        """Show and close matplotlib's current figure. The caption says how to read it."""
        if not plt.get_fignums():  # a notebook closes its figures at the end of each cell
            raise InputError(f"Figure {name} is empty. Draw it in the cell that shows it.")
        picture = io.BytesIO()
        plt.savefig(picture, format="png", dpi=150, bbox_inches="tight", facecolor="white")
        plt.close("all")
        if path := self._path("figures", f"{name}.png"):
            path.write_bytes(picture.getvalue())
        source = f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}"
        self.html(
            f'<figure id="{escape(name)}"><img src="{source}" alt="{escape(caption)}" '
            'style="max-width: min(100%, 52rem)">'
            f"<figcaption>{escape(caption)}</figcaption></figure>"
        )

    def _path(self, folder: str, name: str) -> Path | None:
        if not self.out:
            return None
        path = Path(self.out, folder, Path(name).name)
        path.parent.mkdir(parents=True, exist_ok=True)
        return path
