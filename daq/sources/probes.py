"""Matches an oscilloscope's probe factors to its leads, which it cannot sense.

Most leave the factory set for a 10× probe. With a plain cable they then read ten times too much,
and clip.
"""

import numpy as np

from ..errors import InstrumentError
from .dialects.dialect import Dialect
from .shot import Record

_SMALLEST_PROBE = 10.0
"""A smaller factor, other than 1, belongs to no common probe, and is taken as left over."""
_MOST_CLIPPED = 0.001


class Probes:
    """`declared` is the factor that the user gave for all leads; it is never doubted."""

    def __init__(self, scope: Dialect, declared: float | None) -> None:
        self._scope, self._declared = scope, declared
        self._found: dict[int, float | None] = {}
        self._on_trial: list[int] = []
        self.factors: dict[int, float | None] = {}

    def set(self) -> bool:
        """Give each channel its factor, and say whether any had another."""
        is_changed = False
        for n in self._scope.channels:
            present = self._scope.probe_factor(n)
            self._found.setdefault(n, present)
            is_left_over = present and present < _SMALLEST_PROBE and self._scope.probe_command
            self.factors.setdefault(n, self._declared or (1.0 if is_left_over else present))
            if (factor := self.factors[n]) and not _same(present, factor):
                is_changed = True
                self._scope.set_probe_factor(n, factor)
                if not _same(self._scope.probe_factor(n) or factor, factor):
                    raise InstrumentError(
                        f"CH{n} of the {self._scope.model} is set for a {present:g}× probe, and "
                        f"does not take {factor:g}×. Set it on the oscilloscope to match the lead."
                    )
        return is_changed

    def changed(self) -> str | None:
        for n, factor in self.factors.items():
            if factor and not _same(self._scope.probe_factor(n) or factor, factor):
                return f"the probe factor of CH{n} is no longer {factor:g}"
        return None

    def fit(self, record: Record, range_v: float) -> bool:
        """Say whether the factors can stay. A channel that clips is to be tried again at 1×.

        A signal that then fills half the range comes by a plain cable: through a probe, it would
        be five times the range or more.
        """
        clipped = []
        for n, volts, (low_v, high_v) in zip(
            self._scope.channels, record.volts, record.limits_v, strict=True
        ):
            if n in self._on_trial and np.nanmax(np.abs(volts)) < range_v / 2:
                for tried in self._on_trial:
                    self._scope.set_probe_factor(tried, self._found[tried] or 1.0)
                raise self._doubt(n)
            # A converter's last code can lie a little short of its nominal limit.
            at_limit = np.abs(volts - (low_v + high_v) / 2) > 0.49 * (high_v - low_v)
            if (
                not self._declared
                and (self.factors[n] or 1) > 1
                and at_limit.mean() > _MOST_CLIPPED
            ):
                clipped.append(n)
        if clipped and not self._scope.probe_command:
            raise self._doubt(clipped[0])
        self._on_trial = clipped
        self.factors |= dict.fromkeys(clipped, 1.0)
        return not clipped

    def remarks(self) -> list[str]:
        remarks = []
        for n, factor in ({} if self._declared else self.factors).items():
            if factor != (found := self._found[n]):
                remarks.append(
                    f"CH{n} was set for a {found:g}× probe and is now at 1×, for a plain cable. "
                    f"If it has such a probe, add ,probe={found:g} to the source."
                )
            elif factor and factor != 1:
                remarks.append(
                    f"CH{n} is set for a {factor:g}× probe. With a plain cable its volts are "
                    "wrong by that factor: add ,probe=1 to the source."
                )
        return remarks

    def _doubt(self, n: int) -> InstrumentError:
        return InstrumentError(
            f"CH{n} of the {self._scope.model} is set for a {self._found[n]:g}× probe, and clips. "
            "With a plain cable, set it to 1× on the oscilloscope; with such a probe, ask for a "
            "larger `range_v`."
        )


def _same(found: float | None, factor: float) -> bool:
    return found is not None and abs(found / factor - 1) < 0.01
