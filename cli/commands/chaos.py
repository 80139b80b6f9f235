"""`twinscope chaos`."""

from typing import Annotated

import typer

from ... import analysis
from .. import options
from ..option_groups import FileRange, with_file_range
from ..output import console, showing_progress


@with_file_range
def chaos(
    surrogates: Annotated[
        int, typer.Option(help="How many to test against; the least p is 1 / (this + 1).")
    ] = 99,
    seed: Annotated[int, typer.Option(help="Draws the surrogates.")] = 0,
    everything: Annotated[
        bool, typer.Option("--all", help="Also print box counting and Cao's statistics.")
    ] = False,
    as_json: options.Json = False,
    *,
    part: FileRange,
) -> None:
    """Test for chaos: the verdict, with its Lyapunov exponent, surrogates and dimension."""
    with showing_progress("Testing for chaos") as progress:
        found = analysis.examine_chaos(*part, surrogates=surrogates, seed=seed, progress=progress)
    if as_json:
        part.print_json(found.to_json())
    else:
        console().print(found.summary(everything=everything))
