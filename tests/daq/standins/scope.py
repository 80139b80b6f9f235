"""What all oscilloscopes do: channels, the course of a single shot, and a memory of volts."""

from dataclasses import dataclass

import numpy as np

from .circuit import circuit
from .scpi import Instrument, RejectedError


@dataclass
class Input:
    """As the last user left it, which is wrong for us in every way."""

    on: bool = False
    is_dc: bool = False
    scale_v: float = 0.1
    offset_v: float = 0.3
    probe: float = 1.0


@dataclass(frozen=True)
class Memory:
    start_s: float
    rate_hz: float
    points: int


def block(data, digits=9, length=None):
    return f"#{digits}{len(data) if length is None else length:0{digits}d}".encode() + data


def on_ladder(value, steps):
    """Return the setting at or below a value, as the knob would give it."""
    settings = [float(f"{step}e{power}") for power in range(-9, 3) for step in steps]
    return max(setting for setting in settings if setting <= float(value) * (1 + 1e-9))


class Oscilloscope(Instrument):
    """Time moves on with each look at the status, so a shot takes a few polls and no seconds.

    A shot is first "stale" (the old status still shows), then "filling", "waiting", "triggered"
    and "stopped". The trigger level is out of the signal's reach, so it waits until it is forced.
    """

    divisions = 10

    def __init__(self, identity, channels=4):
        super().__init__(identity)
        self.inputs = {n: Input(on=n in (1, channels)) for n in range(1, channels + 1)}
        self.signal = circuit
        self.seconds_per_division = 1e-6
        self.phase = "running"
        self.rolls = False
        self.level_in_signal = False
        self.ignores_force = False
        self.shots = []
        self.source = 1

    def timing(self):
        """Return the rate and the points of a record with the present settings."""
        raise NotImplementedError

    @property
    def span_s(self):
        return self.seconds_per_division * self.divisions

    @property
    def channels_on(self):
        return [n for n, channel in self.inputs.items() if channel.on]

    @property
    def memory(self):
        if self.phase != "stopped" or not self.shots:
            raise RejectedError
        return self.shots[-1]

    def set_scale(self, n, volts):
        if not self.inputs[n].on:
            raise RejectedError
        self.inputs[n].scale_v = volts

    def arm(self):
        self.phase = "stale"

    def force(self):
        if self.phase == "waiting" and not self.ignores_force:
            self.phase = "triggered"

    def look(self):
        """Return the phase as the status shows it, and move on."""
        phase = self.phase
        if self.rolls and self.seconds_per_division >= 0.05 and phase != "stopped":
            return "rolling"
        if phase == "triggered":
            self.shots.append(Memory(0.7 * (len(self.shots) + 1), *self.timing()))
        after_waiting = "triggered" if self.level_in_signal else "waiting"
        course = {"stale": "filling", "filling": "waiting", "waiting": after_waiting}
        self.phase = (course | {"triggered": "stopped"}).get(phase, phase)
        return "stopped" if phase == "stale" else phase

    def volts(self, start=0, stop=None):
        memory, channel = self.memory, self.inputs[self.source]
        if not channel.on:
            raise RejectedError
        stop = memory.points if stop is None else min(stop, memory.points)
        times_s = memory.start_s + np.arange(start, stop) / memory.rate_hz
        volts = self.signal(self.source - 1, times_s)
        return volts if channel.is_dc else volts - volts.mean()


def codes(values, dtype, low=None, step=1):
    """Round to a converter's steps, and clip to what the type holds."""
    limits = np.iinfo(dtype)
    lowest = limits.min if low is None else low
    return np.clip(np.rint(values / step) * step, lowest, limits.max + 1 - step).astype(dtype)
