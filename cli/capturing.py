"""What the capturing commands share: their options, Ctrl-C, and saying how the run went."""

import errno
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import typer

from .. import daq
from . import options
from .option_groups import with_options
from .output import say
from .relay import Relay, relayed_output
from .signals import INTERRUPTED_STATUS, heeding_signals

_POLL_S = 0.05
_LAGGING_DISK_S = 0.5
_SLOW_START_S = 5.0
_NOBODY_READS = (errno.EPIPE, errno.EIO, errno.EINVAL)  # The last is Windows' closed pipe.


@dataclass(frozen=True, slots=True)
class Capturing:
    """The capturing options, as given."""

    source: str
    settings: "daq.SourceSettings"
    coupler: str | None
    note: str | None

    def acquisition(
        self, ohms: str | None = None, seconds: float | None = None
    ) -> "daq.Acquisition":
        from ..hardware.values import parse_resistance

        resistance_ohm = None if ohms is None else parse_resistance(ohms)
        return daq.Acquisition(
            self.source, self.settings, self.coupler, resistance_ohm=resistance_ohm, seconds=seconds
        )


def _capturing(
    source: options.Source = "sim",
    rate: options.Rate = 20_000.0,
    range_v: options.Range = 5.0,
    coupler: options.Coupler = None,
    note: options.Note = None,
    terminal: options.Terminal = "auto",
    points: options.Points = 100_000,
    seed: options.Seed = None,
    board: options.Board = None,
    unpaced: options.Unpaced = False,
) -> Capturing:
    settings = daq.SourceSettings(rate, range_v, terminal, points, not unpaced, seed, board)
    return Capturing(source, settings, coupler, note)


with_capturing_options = with_options("capturing", _capturing)


class WatchedRun:
    """An acquisition as a command sees it: it reports faults as they come, and heeds signals."""

    def __init__(self, acquisition: "daq.Acquisition", *, planned: bool) -> None:
        self.acquisition = acquisition
        self.stop_reason: str | None = None
        self.relays: dict[str, Relay] = {}
        self.lost_output = False
        self._outlives_output = planned and acquisition.recording is not None
        self._announced = False
        self._warning = ""
        self._fault = ""
        self._gaps = 0
        self._slow_start_at = time.monotonic() + _SLOW_START_S

    def ask_to_stop(self, reason: str) -> None:
        self.stop_reason = reason

    def goes_on(self) -> bool:
        """Wait a moment, say what is new, and return whether there is more to come."""
        over = self.acquisition.wait(_POLL_S)
        status, recording = self.acquisition.status, self.acquisition.recording
        if status.info is not None and not self._announced:
            self._announced = True
            names = ", ".join(status.info.channel_names)
            say(f"{status.info.instrument}: {names} at {status.info.rate_hz:.10g} S/s")
            for remark in status.info.remarks:
                say(remark)
        fault = "" if status.over else status.message
        if status.state == "starting" and time.monotonic() > self._slow_start_at:
            fault = "Waiting for the source; an oscilloscope first takes a whole record."
        if recording is not None and recording.backlog_s > _LAGGING_DISK_S and not over:
            fault = "The disk is falling behind." if self.acquisition.settings.paced else fault
            fault = status.message if status.state == "disk stalled" else fault
        if fault and fault != self._fault:
            say(fault)
        if status.gaps > self._gaps:
            say(f"Samples were lost (gap {status.gaps}); the run goes on in a new segment.")
        self._fault, self._gaps = fault, status.gaps
        self.announce_move()
        output_failed = any(relay.error for relay in self.relays.values())
        if output_failed and not (self._outlives_output or self.stop_reason):
            self.lost_output = True
            self.ask_to_stop("Stopped because the command's output was closed or full.")
        return not (over or self.stop_reason or (recording is not None and not recording.active))

    def announce_move(self) -> None:
        """Say, once, that the samples now go to another place."""
        recording = self.acquisition.recording
        if recording is not None and (warning := recording.warning) != self._warning:
            say(warning)
            self._warning = warning


@contextmanager
def running(
    acquisition: "daq.Acquisition", note: str | None, *, planned: bool
) -> Iterator[WatchedRun]:
    """Run an acquisition and finish its file, whatever happens.

    A recording whose end is `planned` runs to it even if nothing can be printed. If a signal cuts
    a planned run short, the command's status says so.
    """
    run = WatchedRun(acquisition, planned=planned)
    if note:
        acquisition.note(note)
    with heeding_signals(run.ask_to_stop), relayed_output(lambda: run.stop_reason) as run.relays:
        acquisition.start()
        try:
            yield run
        except Exception as error:
            if acquisition.recording is not None and run.goes_on():
                say(f"The display failed ({error!r}). The recording goes on; Ctrl-C stops it.")
                while run.goes_on():
                    pass
            raise
        finally:
            ending = _finish(run)
        if ending is not None and ending.status == "failed":
            raise daq.InstrumentError(ending.reason)
        if ending is not None and ending.status == "stopped" and planned and not run.lost_output:
            say(ending.reason)
            raise typer.Exit(INTERRUPTED_STATUS)
    fault = run.relays["stdout"].error if "stdout" in run.relays else None
    if fault is not None and fault.errno not in _NOBODY_READS:
        raise OSError(f"The results could not be written: {fault.strerror}.")


def _finish(run: WatchedRun) -> "daq.Ending | None":
    """Stop, say what was saved, and return how the run ended."""
    acquisition, recording = run.acquisition, run.acquisition.recording
    path = acquisition.stop(daq.Ending("stopped", run.stop_reason or ""))
    if recording is None:
        return acquisition.ending
    run.announce_move()
    if path is not None:
        say(f"Saved {recording.recorded_s:.6g} s to {path}")
    elif recording.ending is not None and recording.ending.status == "stopped":
        say("No samples had come yet, so no file was made.")
    return recording.ending
