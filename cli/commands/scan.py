"""`twinscope scan`: reads a simulated system at many couplings."""

from functools import partial
from typing import Annotated

from typer import Option

from ... import analysis
from .. import options
from ..batches import Runner, Work, with_batch_options
from ..option_groups import with_reading_options


@with_reading_options
@with_batch_options
def scan(
    system: options.System = "circuit",
    ohms: Annotated[
        str | None,
        Option(
            help="The circuit's resistors, as values and ranges: open,20k:4k:2k.",
            show_default="thirteen from open to 1k",
        ),
    ] = None,
    strength: Annotated[
        str | None, Option(help="The paper's ε, or the circuit's k: 0.01,0.02 or 0:0.2:0.02.")
    ] = None,
    part: Annotated[
        str | None,
        Option(help="Step a part instead, at one --ohms (open by default): R106=50k:70k:2k."),
    ] = None,
    samples: Annotated[int, Option(help="Samples a channel in each run.")] = 100_000,
    repeats: Annotated[int, Option(min=1, help="Runs at each coupling.")] = 1,
    seed: Annotated[int, Option(min=0, help="The first run's seed; repeats count on.")] = 0,
    refine: options.Refine = False,
    board: options.Board = None,
    *,
    run: Runner,
    settings: "analysis.ReadingSettings",
) -> None:
    """Simulate a system at each of many couplings, and read its dimensions."""
    from ...analysis.workflows.couplings import parse_part_values
    from ...hardware.values import parse_resistance

    work: Work
    if part is None:
        work = partial(
            analysis.scan_coupling,
            system,
            refine=refine,
            resistors_ohm=None if ohms is None else analysis.parse_resistors(ohms),
            strengths=None if strength is None else analysis.parse_strengths(strength),
        )
    elif system != "circuit" or strength is not None or refine:
        raise ValueError("--part steps the circuit, and goes without --strength and --refine.")
    else:
        reference, values = parse_part_values(part)
        coupling_ohm = parse_resistance(ohms or "open")
        work = partial(analysis.scan_part, reference, values, resistance_ohm=coupling_ohm)
    run(partial(work, settings, samples=samples, repeats=repeats, seed=seed, board=board))
