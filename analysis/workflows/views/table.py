"""Readings as a table, in the same words in the terminal, the window and the report."""

from collections.abc import Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import NamedTuple

from ..reading import Reading

NOTHING = "–"
COLUMNS = (
    "Measured",
    "Dimensions",
    "Set by",
    "Alone",
    "Joint dimension",
    "Synchronization",
    "Remarks",
)
LEGEND = (
    f"A question mark follows a marginal dimension; {NOTHING} stands for no finite dimension. A "
    "dimension is set by the test for false neighbours, or by a bound. Alone is what a signal "
    "needs without its partners. The joint dimension is at the scales that the record resolves."
)
_LONGEST_HEADING = 12
_GREEK = ("Omega", "Omega", "mu", "mu", "tau", "varepsilon")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"±": r"$\pm$", "≥": r"$\geq$", NOTHING: "--", "\n": " ", "\r": " "}
    | {sign: rf"$\{name}$" for sign, name in zip("ΩΩµμτε", _GREEK, strict=True)}
)


def cells(reading: Reading | None) -> dict[str, str]:
    """Give the text under each of `COLUMNS`."""
    if reading is None:
        return dict(zip(COLUMNS, ("", NOTHING, "", "", "", "", ""), strict=True))
    found, dimensions = reading.subspace, []
    said_of: dict[str, list[str]] = {}
    for channel in found.channels:
        marginal = channel.certainty == "marginal"
        dimensions.append(f"{channel.dimension or NOTHING}{'?' * marginal}")
        if words := ["marginal"] * marginal + [*channel.remarks]:
            said_of.setdefault(", ".join(words), []).append(channel.name)
    remarks = (f"{', '.join(names)}: {words}" for words, names in said_of.items())
    alone = ", ".join(str(m or NOTHING) for m in found.alone) if len(found.alone) > 1 else ""
    kinds = {None: NOTHING, "measurement": "test"}
    set_by = [kinds.get(channel.set_by, "bound") for channel in found.channels]
    texts = (
        "" if reading.measured is None else reading.measured.label or NOTHING,
        ", ".join(dimensions),
        set_by[0] if len(set(set_by)) == 1 else ", ".join(set_by),
        alone,
        found.joint_text or NOTHING,
        reading.network.groups_text if reading.network else reading.state or "",
        "; ".join((*reading.coupling_remarks, *remarks)),
    )
    return dict(zip(COLUMNS, texts, strict=True))


def periods_cell(reading: Reading | None) -> dict[str, str]:
    """Give the peaks in one repeat of each channel, if any channel is periodic."""
    periods = reading.periods if reading and any(reading.periods) else ()
    return {"Period": ", ".join(str(period or NOTHING) for period in periods)}


def exponent_cell(reading: Reading | None) -> dict[str, str]:
    if reading is None or reading.exponent is None:
        return {"Exponent": ""}
    unit = "/s" if reading.rate_hz else "/sample"
    error = float(f"{reading.exponent_uncertainty:.2g}")
    return {"Exponent": f"{float(f'{reading.exponent:.3g}'):g} ± {error:g} {unit}"}


class Formula(str):
    """A heading of our own, in which what stands between dollar signs is mathematics."""

    __slots__ = ()


class Table(NamedTuple):
    """Cells of text, for people to read."""

    headings: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str]], *without: str) -> "Table":
        """Lay out rows that all have the same headings, dropping the columns that are empty."""
        offered = rows[0] if rows else ()
        kept = [name for name in offered if name not in without and any(r[name] for r in rows)]
        return cls(kept, [[row[name] for name in kept] for row in rows])

    def to_text(self) -> str:
        lines = (self.headings, *self.rows)
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def to_latex(self, note: str = "") -> str:
        """Give a tabular that needs no package. `note` and the remarks go beneath it."""
        kept = [at for at, heading in enumerate(self.headings) if heading != "Remarks"]
        said = ["".join(c for at, c in enumerate(row) if at not in kept) for row in self.rows]
        # Letters, since a number would read as a power.
        letters = (
            "".join(word) for size in count(1) for word in product(ascii_lowercase, repeat=size)
        )
        marks = {text: rf"$^{{\rm {next(letters)}}}$" for text in dict.fromkeys(filter(None, said))}
        head = " & ".join(_latex_heading(self.headings[at]) for at in kept)
        body = [
            " & ".join(_latex(row[at]) + marks.get(text, "") * (at == kept[0]) for at in kept)
            for row, text in zip(self.rows, said, strict=True)
        ]
        notes = [_latex(note)] * bool(note) + [mark + _latex(text) for text, mark in marks.items()]
        # About as wide as the table, which a wider note would stretch.
        ems = sum(max([2.5, *(0.45 * len(row[at]) for row in self.rows)]) + 1 for at in kept)
        beneath = rf"\multicolumn{{{len(kept)}}}{{p{{{ems:.0f}em}}}}"
        columns = r"@{\hspace{0.6em}}".join("c" * len(kept))
        lines = [
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline\hline",
            head + r" \\",
            r"\hline",
            *(line + r" \\" for line in body),
            r"\hline\hline",
            *(rf"{beneath}{{\footnotesize {text}}} \\" for text in notes),
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"


def _latex_heading(heading: str) -> str:
    """Set a long heading on two lines, so that the table fits a page."""
    first, _, rest = _latex(heading).partition(" ")
    long = len(heading) > _LONGEST_HEADING and rest and not heading.startswith("$")
    return rf"\shortstack{{\strut {first}\\{rest}}}" if long else _latex(heading)


def _latex(text: str) -> str:
    return text if isinstance(text, Formula) else text.translate(_LATEX)
