"""The named state of a pair of oscillators, with the measures behind it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....charts.chart import Chart, Guide, Series
from ..fields import json_fields, scalars
from ..result import Record, Result
from ..signal.spectrum import frequency_unit
from .states import State


def _no_curve() -> NDArray[np.float64]:
    return np.empty((2, 0))


@dataclass(frozen=True, eq=False, repr=False)
class Synchrony(Result):
    """The strongest kind of synchronization that holds. `None` is a measure that has no meaning."""

    state: State
    reason: str
    """Why the state has this name, in a sentence."""
    rate_hz: float | None = None
    samples: int = 0
    """How many were used: the longest stretch without a gap."""
    cycles_per_sample: tuple[float | None, float | None] = (None, None)
    phase_locking: float | None = None
    """1 for a constant phase difference, 0 for one that is spread evenly."""
    slips: int | None = None
    shared_wander: float | None = None
    """How far the two speed up and slow down together; under 3 by chance."""
    similarity_at_zero: float | None = None
    best_similarity: float | None = None
    best_lag_samples: float | None = None
    """Positive if the second channel follows the first."""
    mapping_errors: tuple[float | None, float | None] = (None, None)
    """Of telling the second channel from the first's neighbours, and the first from the
    second's, in standard deviations."""
    phase_curve: NDArray[np.float64] = field(default_factory=_no_curve)
    """Samples, and the first phase minus the second in cycles."""
    similarity_curve: NDArray[np.float64] = field(default_factory=_no_curve)
    """Lags in samples, and the similarity function."""
    surrogate_p: float | None = None
    """The chance that independent oscillators would wander together as closely."""
    inverted: bool = False
    """True if the signals match only with one turned over, as by a reversed probe."""

    @property
    def frequencies_hz(self) -> tuple[float | None, float | None]:
        """The mean frequencies; `None` without a sampling rate, or for want of an oscillation."""
        rate = self.rate_hz
        first, second = (rate * f if rate and f else None for f in self.cycles_per_sample)
        return first, second

    @property
    def best_lag_s(self) -> float | None:
        if self.rate_hz is None or self.best_lag_samples is None:
            return None
        return self.best_lag_samples / self.rate_hz

    def summary(self) -> str:
        lines = [f"Synchronization: {self.state}. {self.reason}"]
        if self.phase_locking is not None:
            first, second = self.frequencies_hz if self.rate_hz else self.cycles_per_sample
            lines.append(
                f"Frequencies {first:.5g} and {second:.5g} {frequency_unit(self.rate_hz)}; "
                f"phase locking {self.phase_locking:.2f}; slips: {self.slips}."
            )
        if self.best_similarity is not None:
            lines.append(
                f"Similarity {self.similarity_at_zero:.3f} without lag, "
                f"{self.best_similarity:.3f} at a lag of {self.best_lag_samples:.2f} samples."
            )
        if None not in self.mapping_errors:
            forward, backward = self.mapping_errors
            lines.append(f"Mapping error {forward:.3f} from 1 to 2, {backward:.3f} from 2 to 1.")
        return "\n".join(lines)

    def phase_chart(self) -> Chart:
        samples, cycles = self.phase_curve
        return Chart(
            "Phase difference",
            "Time (s)" if self.rate_hz else "Time (samples)",
            "First phase − second (cycles)",
            (Series("phase difference", samples / (self.rate_hz or 1), cycles),),
            y_includes=(-0.5, 0.5),
        )

    def similarity_chart(self) -> Chart:
        lags, values = self.similarity_curve
        scale, unit = (1e3 / self.rate_hz, "ms") if self.rate_hz else (1.0, "samples")
        best = self.best_lag_samples
        return Chart(
            "Similarity function",
            f"Lag of the second channel ({unit})",
            "S (standard deviations)",
            (Series("similarity", lags * scale, values),),
            () if best is None else (Guide("best lag", "x", best * scale),),
            y_includes=(0.0, 1.5),
        )

    def charts(self) -> tuple[Chart, ...]:
        return self.phase_chart(), self.similarity_chart()

    def to_records(self) -> list[Record]:
        record: Record = {}
        for key, value in self.to_json().items():
            if key in _ONE_A_CHANNEL:
                record |= dict(zip(_ONE_A_CHANNEL[key], value, strict=True))
            else:
                record[key] = value
        return [scalars(record)]

    def to_json(self) -> dict[str, Any]:
        """Give every measure, but not the curves, in values that JSON can hold."""
        derived = {"frequencies_hz": list(self.frequencies_hz), "best_lag_s": self.best_lag_s}
        return json_fields(self, "rate_hz") | derived


_ONE_A_CHANNEL = {
    "frequencies_hz": ("frequency_1_hz", "frequency_2_hz"),
    "cycles_per_sample": ("cycles_per_sample_1", "cycles_per_sample_2"),
    "mapping_errors": ("mapping_error_1_to_2", "mapping_error_2_to_1"),
}
