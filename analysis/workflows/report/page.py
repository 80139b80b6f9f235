"""One self-contained HTML page on some captures, with its figures and table for a paper."""

import base64
import io
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from importlib.resources import files
from itertools import product
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from ....charts import journal
from ....charts.svg import svg_of
from ....daq import Capture, main_channels
from ....daq.storage.files.new_file import new_file
from ....daq.storage.files.paths import PathLike, check_new_file, free_name
from ....daq.storage.table import write_csv
from ...methods.result import VERSION
from ..batch.inputs import load_inputs
from ..file_couplings import Given, file_couplings
from ..reading import AUTOMATIC, ReadingSettings
from ..views.table import Formula
from .contents import contents_of
from .paper_table import paper_table, table_note
from .sections import findings

EXTRA_FORMATS = (*journal.FORMATS, "csv", "tex")
_MOST_NOTES = 100
_PAGE_DOTS_PER_INCH = 250


def write_report(
    captures: Capture | PathLike | Sequence[Capture | PathLike],
    out: PathLike | None = None,
    settings: ReadingSettings = AUTOMATIC,
    *,
    channels: str | None = None,
    pair: bool = False,
    couplings: Given = "names",
    quantity: str | None = None,
    chaos: bool = False,
    model: bool = False,
    also: Collection[str] = (),
    columns: int | None = None,
    importing: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> list[Path]:
    """Write the page, and return its path followed by those of the extra files.

    Args:
        captures: Open captures, or files, folders and patterns.
        out: The page; by default a free name beside the first capture.
        pair, couplings, quantity: As for `analyze_files`.
        chaos: Add fractal dimensions, chaos tests, forecasts and change points.
        model: Draw what the calibrated board's equations predict, beside the readings.
        also: Any of pdf, eps, svg and png (the figures), csv and tex (the tables), for a folder
            beside it.
        columns: How many of a journal's columns those figures span: 1 or 2.
        overwrite: Replace a page of that name.
    """
    if unknown := set(also) - set(EXTRA_FORMATS):
        raise ValueError(f"{min(unknown)!r} is not one of {', '.join(EXTRA_FORMATS)}.")
    journal.check_columns(columns)
    opened = _open(captures, channels, importing or {}, pair, couplings, quantity)
    page = _page_path(out, opened[0], overwrite)
    if also and _extras_folder(page).exists():
        raise ValueError(f"{_extras_folder(page)} already exists. Choose another name.")
    advance = progress or (lambda done, total: None)
    contents = contents_of(opened, settings, chaos=chaos, model=model, progress=advance)
    rows, transition, found = contents.rows, contents.transition, contents.readings[0].subspace
    figures = [section for section in findings(transition) if section.drawn]

    table, note, records = paper_table(rows), table_note(rows, found.method), io.StringIO()
    write_csv((row.to_record() for row in rows), records)
    tables = {"csv": records.getvalue().encode("utf-8-sig"), "tex": table.to_latex(note).encode()}
    extras = {f"table.{kind}": content for kind, content in tables.items() if kind in also}
    if transition.onsets and "tex" in also:
        extras["onsets.tex"] = transition.table().to_latex().encode()
    drawn = [section for section in figures + contents.details if section.drawn]
    wanted = list(product(drawn, (kind for kind in journal.FORMATS if kind in also)))
    for done, (section, kind) in enumerate(wanted):
        advance(done, len(wanted))
        width = columns if section in figures else 2
        extras[f"{section.name}.{kind}"] = journal.figure_bytes(section.drawn, kind, columns=width)

    html = _template().render(
        captures=opened,
        contents=contents,
        table=table,
        tables=tables,
        note=note,
        figures=figures,
        found=found,
        settings=settings,
        most_notes=_MOST_NOTES,
        version=VERSION,
        written=datetime.now().astimezone(),
    )
    if overwrite:
        page.unlink(missing_ok=True)
    written = {page: html.encode()} | {_extras_folder(page) / n: c for n, c in extras.items()}
    for path, content in written.items():
        path.parent.mkdir(exist_ok=True)
        with new_file(path) as draft:
            draft.write_bytes(content)
    return list(written)


def _open(
    given: Capture | PathLike | Sequence[Capture | PathLike],
    channels: str | None,
    importing: Mapping[str, Any],
    pair: bool,
    couplings: Given,
    quantity: str | None,
) -> list[Capture]:
    listed = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    captures = [item for item in listed if isinstance(item, Capture)]
    if captures:
        places = [one.path or Path(f"capture {n}") for n, one in enumerate(captures, start=1)]
        known = file_couplings(places, couplings, quantity)
        captures = [
            known[p].applied_to(c) if p in known else c
            for p, c in zip(places, captures, strict=True)
        ]
    if names := [item for item in listed if not isinstance(item, Capture)]:
        captures += load_inputs(names, couplings, quantity, importing, pair=pair)
    if not captures:
        raise ValueError("A report needs at least one capture.")
    return [main_channels(capture, channels) for capture in captures]


def _page_path(out: PathLike | None, first: Capture, overwrite: bool) -> Path:
    if out is None:
        base = first.path or Path("report")
        wanted = base.with_name(f"{base.stem}.html")
        out = free_name(wanted, also_taken=lambda name: _extras_folder(name).exists())
    page = Path(out)
    if page.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"The report is a web page, so end {page} in .html.")
    return page if overwrite and page.is_file() else check_new_file(page)


def _extras_folder(page: Path) -> Path:
    return page.with_name(f"{page.stem}-files")


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["small_svg"] = lambda chart: svg_of(chart).encode()
    environment.filters["journal_svg"] = lambda charts: journal.figure_bytes(
        charts, "svg", dots_per_inch=_PAGE_DOTS_PER_INCH
    )
    environment.filters["heading"] = _html_heading
    source = files(__package__).joinpath("report.html.jinja").read_text("utf-8")
    return environment.from_string(source)


def _html_heading(heading: str) -> Markup:
    if not isinstance(heading, Formula):
        return escape(heading)
    html = re.sub(r"_\{(\w+)\}", r"<sub>\1</sub>", str(escape(heading)))
    html = re.sub(r"\$10\^\{-(\d)\}\$", r"10<sup>−\1</sup>", html)
    return Markup(re.sub(r"\$(.*)\$", r"<i>\1</i>", html))
