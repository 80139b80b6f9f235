"""`twinscope reproduce`: recomputes the paper's tables."""

from typing import Annotated

from typer import Argument, Option

from ... import analysis
from .. import options
from ..output import console, print_json, print_table, showing_progress

_KEY = (
    "m(x): each signal's dimension by itself. m1, m2: the subspace dimensions, in the paper and by "
    "our two methods.\nmatches for δ: the thresholds at which the published method gives the "
    "paper's m1, m2. joint: the whole attractor's dimension."
)


def reproduce(
    tables: Annotated[
        list[str] | None, Argument(help="Which tables: I, II, III.", show_default="all")
    ] = None,
    samples: Annotated[
        int | None,
        Option(
            min=1,
            max=2_000_000,
            help="The length of each simulated record.",
            show_default="200 000, and 300 000 for Table III",
        ),
    ] = None,
    seed: Annotated[int, Option(min=0, help="Picks the starting points and the noise.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Recompute Tables I to III of Boccaletti et al. (2002), beside the paper's values."""
    with showing_progress("Recomputing") as progress:
        result = analysis.reproduce(tables or (), samples=samples, seed=seed, progress=progress)
    if as_json:
        print_json(result.to_json())
        return
    for table, rows in result.by_table().items():
        cells = [row.cells() for row in rows]
        setting = f"δ = {100 * table.threshold:g}%, {rows[0].published.samples} samples"
        print_table(
            list(cells[0]),
            [list(row.values()) for row in cells],
            title=f"Table {table.number}: {table.subject} ({setting})",
        )
    console().print(f"{_KEY}\n{result.summary()}")
