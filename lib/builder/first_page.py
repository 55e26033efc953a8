"""What the chapters said for the first page, as the pieces of HTML that it includes."""

import re
from html import escape
from pathlib import Path
from urllib.parse import quote

from nbformat import NotebookNode

from lib.builder.notebooks import Said

PAPERS = {"notes": "The notes paper", "registry": "The registry paper"}


def write_summaries(
    folder: Path, chapters: dict[str, NotebookNode], said: dict[str, list[Said]]
) -> list[Path]:
    """Write `claims.txt`, `advice.txt` and `findings.txt`, and return them."""
    items = [
        each | {"page": f"../{quote(name)}.html", "chapter": _title(name, notebook)}
        for name, notebook in chapters.items()
        for each in said[name]
    ]
    kinds = {"claims": _claims, "advice": _advice, "findings": _findings}
    for kind, show in kinds.items():
        markup = show([item for item in items if item["kind"] == kind])
        block = f'<div class="riskbook {kind} tex2jax_ignore mathjax_ignore">{markup}</div>'
        (folder / f"{kind}.txt").write_text(block, encoding="utf-8")
    return [folder / f"{kind}.txt" for kind in kinds]


def _title(name: str, notebook: NotebookNode) -> str:
    heading = re.match(r"#+ (.*)", notebook.cells[0].source)
    return heading[1] if heading else name


def _claims(claims: list[Said]) -> str:
    if not claims:
        return "<p>This build has none of the chapters that test the papers.</p>"
    rows = []
    for paper, title in PAPERS.items():
        if own := [claim for claim in claims if claim["paper"] == paper]:
            rows.append(f'<tr><th colspan="4" scope="colgroup">{title}</th></tr>')
            rows += map(_claim, own)
    head = "".join(f"<th>{name}</th>" for name in ("Claim", "Published", "Here", "Verdict"))
    return f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table>"


def _claim(claim: Said) -> str:
    address = f"{claim['page']}#{quote(claim['evidence'])}"
    return (
        f"<tr><td>{escape(claim['claim'])}</td>"
        f'<td data-label="Published">{escape(claim["published"])}</td>'
        f'<td data-label="Here">{escape(claim["ours"])}</td>'
        f'<td data-label="Verdict"><a href="{address}">{escape(claim["verdict"])}</a></td></tr>'
    )


def _advice(items: list[Said]) -> str:
    """Every piece of advice, and then the first one's figure."""
    paragraphs = [
        f'<p>{escape(item["text"])} <a href="{item["page"]}#{quote(item["evidence"])}">'
        "See the evidence.</a></p>"
        for item in items
    ]
    figures = [item["figure"] for item in items if item["figure"]]
    return "".join(paragraphs + figures[:1])


def _findings(findings: list[Said]) -> str:
    entries = [
        f'<dt><a href="{each["page"]}">{escape(each["chapter"])}</a></dt>'
        f"<dd>{escape(each['text'])}</dd>"
        for each in findings
    ]
    return f"<dl>{''.join(entries)}</dl>"
