"""`twinscope sweep`."""

from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import Annotated, Literal

from typer import Option

from ... import analysis
from .. import options
from ..batches import print_onsets
from ..capturing import Capturing, WatchedRun, running, with_capturing_options
from ..keyboard import has_keyboard, listen
from ..option_groups import with_reading_options
from ..output import print_json, print_table, progress_bar, say

_KEYS = "Type p to pause or go on, s to skip a step, or q to stop, and press Enter."
_NO_PROMPT = (-1, 0.0)


@with_capturing_options
@with_reading_options
def sweep(
    out: Annotated[Path, Option(help="The new capture, such as sweep.h5.")],
    ohms: Annotated[
        str | None,
        Option(
            help="Resistors and ranges: open,20k:12k:2k,4k7.",
            show_default="thirteen from open to 1k",
        ),
    ] = None,
    seconds: Annotated[float, Option(help="How long to record at each resistor.")] = 5.0,
    direction: Annotated[
        Literal["listed", "up", "down", "both"],
        Option(help="Up is towards stronger coupling; both goes as listed, then back."),
    ] = "listed",
    refine: options.Refine = False,
    as_json: options.Json = False,
    *,
    capturing: Capturing,
    settings: "analysis.ReadingSettings",
) -> None:
    """Step the coupling resistor, and record and read each step."""
    from ...analysis.workflows.couplings import USUAL_RESISTORS
    from ...analysis.workflows.views.table import Table, cells

    resistors = USUAL_RESISTORS if ohms is None else ohms
    plan = analysis.SweepPlan.parse(resistors, seconds, direction, refine=refine)
    acquisition = capturing.acquisition()
    steps = analysis.Sweep(acquisition, plan, out, settings)
    with running(acquisition, capturing.note, planned=True) as run:
        steps.start()
        _follow(steps, run)
        readings = steps.progress.readings
        for problem in steps.progress.problems:
            say(problem)
        transition = analysis.Transition.of(readings)
        readings = transition.readings if refine else readings
        if readings and as_json:
            print_json([reading.to_json() | transition.onsets_at(reading) for reading in readings])
        elif readings:
            rows = [
                {"Resistor": r.coupling, "Way": "back" * (r.approach == "falling")} | cells(r)
                for r in readings
            ]
            print_table(*Table.of(rows), title=f"By the {settings.method} method")
        print_onsets(transition, aside=as_json)


def _follow(steps: "analysis.Sweep", run: WatchedRun) -> None:
    """Show the progress and pass on what the user types, until the sweep is over."""
    from ...analysis.workflows.views.table import cells
    from ...hardware.values import format_resistance

    typed: SimpleQueue[str | None] = SimpleQueue()
    attended = has_keyboard()
    if attended or run.acquisition.coupler.by_hand:
        Thread(target=listen, args=(typed.put,), daemon=True).start()
    if attended:
        say(_KEYS)
    shown, prompted, answered = 0, _NO_PROMPT, _NO_PROMPT
    with progress_bar() as bar:
        task = bar.add_task("Starting", total=1.0)
        while (progress := steps.progress).stage != "over":
            if not run.goes_on() and run.stop_reason:
                steps.abort(run.stop_reason)
            resistor = format_resistance(progress.resistance_ohm)
            step = f"{progress.step_index + 1}/{progress.steps} {resistor}: {progress.stage}"
            bar.update(task, completed=progress.fraction, description=step)
            for reading in progress.readings[shown:]:
                found = (f"{name.lower()} {text}" for name, text in cells(reading).items() if text)
                say(f"{reading.coupling}: {'; '.join(found)}")
            shown = len(progress.readings)
            # A refining step asks twice: for the resistor that it comes from, and for its own.
            prompt = (progress.step_index, progress.resistance_ohm)
            prompting = progress.stage == "prompting" and answered != prompt
            if prompting and prompted != prompt:
                prompted = prompt
                sees = " (or wait until it is measured)" * steps.confirms_itself
                say(f"Set the coupling resistor to {resistor}, then press Enter{sees}.")
            # Piped answers arrive all at once, and each must wait for its prompt.
            if (attended or prompting) and not typed.empty():
                answered = prompt if _obey(steps, typed.get(), prompting) else answered


def _obey(steps: "analysis.Sweep", line: str | None, prompting: bool) -> bool:
    """Act on a typed line, and return whether it answered the prompt."""
    match line if line is None else line.strip().lower():
        case None:
            steps.abort("The input ended before a resistor was confirmed.")
        case "q" | "quit" | "stop":
            steps.abort()
        case "s" | "skip":
            steps.skip()
        case "p" | "pause":
            (steps.resume if steps.paused else steps.pause)()
            return False
        case "" | "y" | "yes" | "ok" if prompting:
            steps.confirm()
        case word if word:
            # Neither "no" nor another resistor's value may pass for a yes.
            say(f"Press Enter alone to confirm. {_KEYS}" if prompting else _KEYS)
            return False
    return prompting
