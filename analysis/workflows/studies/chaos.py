"""Asks of a range of a capture whether it is chaos, and how many dimensions its attractor has."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ....charts.chart import Chart
from ....daq import Capture
from ...methods.chaos.attractor import Attractor, attractor_of
from ...methods.chaos.cao import CaoStatistics, cao_statistics
from ...methods.chaos.fractal import box_counting_dimension, correlation_dimension
from ...methods.chaos.fractal_result import FractalDimension
from ...methods.chaos.lyapunov import LyapunovExponent, exponent_of
from ...methods.chaos.surrogates import SurrogateTest, surrogate_test
from ...methods.result import Record, Result
from ...methods.signal.description import Description
from ..windows import describe_range, longest_part

MOST_SAMPLES, MOST_CHANNELS = 200_000, 4


@dataclass(frozen=True, eq=False, repr=False)
class ChaosVerdict(Result):
    """What the tests say together, and which samples they read."""

    chaotic: bool | None
    """`None` if the tests cannot tell."""
    reason: str
    start: int
    stop: int
    channels: tuple[str, ...]
    channels_left_out: int

    def summary(self) -> str:
        answer = {True: "Chaos", False: "Not chaos", None: "Chaos cannot be shown"}[self.chaotic]
        read = f"Read samples {self.start} to {self.stop} of {', '.join(self.channels)}"
        if self.channels_left_out:
            read += f", the first {MOST_CHANNELS} channels; choose others to examine them"
        return f"{answer}: {self.reason}.\n{read}."

    def charts(self) -> tuple[Chart, ...]:
        return ()

    def to_records(self) -> list[Record]:
        return [
            {
                "method": "verdict",
                "chaotic": self.chaotic,
                "reason": self.reason,
                "start": self.start,
                "stop": self.stop,
                "channels": ",".join(self.channels),
                "version": self.version,
            }
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ChaosTests(Result):
    """The verdict on a range of samples, and each test behind it."""

    verdict: ChaosVerdict
    lyapunov: LyapunovExponent
    surrogates: SurrogateTest
    correlation: FractalDimension
    box_counting: FractalDimension
    cao: tuple[CaoStatistics, ...]
    """One for each channel."""

    @property
    def results(self) -> tuple[Result, ...]:
        dimensions = (self.correlation, self.box_counting)
        return (self.verdict, self.lyapunov, self.surrogates, *dimensions, *self.cao)

    @property
    def main_results(self) -> tuple[Result, ...]:
        """The verdict and the figures behind it: all but box counting and Cao's statistics."""
        return self.verdict, self.lyapunov, self.surrogates, self.correlation

    def summary(self, *, everything: bool = False) -> str:
        shown = self.results if everything else self.main_results
        return "\n\n".join(result.summary() for result in shown)

    def charts(self) -> tuple[Chart, ...]:
        return tuple(chart for result in self.results for chart in result.charts())

    def to_records(self) -> list[Record]:
        return [record for result in self.results for record in result.to_records()]

    def to_json(self) -> dict[str, Any]:
        """Give the verdict, with an entry for each method."""
        verdict, *others = self.to_records()
        found: dict[str, Any] = {**verdict, "cao": []}
        del found["method"]
        for record in others:
            if (method := record.pop("method")) == "cao":
                found["cao"].append(record)
            else:
                found[method.replace("-", "_")] = record
        return found


def examine_chaos(
    capture: Capture,
    start: int = 0,
    stop: int | None = None,
    *,
    surrogates: int = 99,
    seed: int = 0,
    progress: Callable[[float], None] = lambda _: None,
) -> ChaosTests:
    """Run every test on the longest settled, unbroken part of a range of samples, or its middle."""
    part = longest_part(capture, start, stop, MOST_SAMPLES)
    names = tuple(capture.channel_names[:MOST_CHANNELS])
    signals = describe_range(capture.select(names), part.start, part.stop)
    test = surrogate_test(signals, surrogates=surrogates, seed=seed)
    progress(0.5)
    attractor = attractor_of(signals)
    exponent = exponent_of(attractor, capture.rate_hz)
    progress(0.7)
    dimensions = _dimensions(attractor)
    progress(0.8)
    cao = [
        replace(cao_statistics(signals.select(c), name=n), channel=c) for c, n in enumerate(names)
    ]
    left_out = len(capture.channel_names) - len(names)
    verdict = ChaosVerdict(
        *_judge(signals, attractor, exponent, test), part.start, part.stop, names, left_out
    )
    return ChaosTests(verdict, exponent, test, dimensions[0], dimensions[1], tuple(cao))


def _dimensions(attractor: Attractor) -> list[FractalDimension]:
    if attractor.reason:
        return [
            FractalDimension(kind, attractor.reason) for kind in ("correlation", "box-counting")
        ]
    points, times = attractor.points()
    pairs = correlation_dimension(points, theiler=attractor.reading.theiler, times=times)
    boxes = box_counting_dimension(points)
    # No set's box-counting dimension is below its correlation dimension.
    least = (pairs.dimension or 0) - (pairs.uncertainty or 0) - (boxes.uncertainty or 0)
    if boxes.dimension is not None and boxes.dimension < least:
        why = "no scaling range: too few points to find the boxes that are seldom visited"
        boxes = replace(boxes, reason=why, dimension=None, uncertainty=None, scaling_range=None)
    return [replace(result, fnn_dimension=sum(attractor.dimensions)) for result in (pairs, boxes)]


def _judge(
    signals: Description, attractor: Attractor, exponent: LyapunovExponent, test: SurrogateTest
) -> tuple[bool | None, str]:
    motions = [m for c, m in signals.motions.items() if attractor.reading.dimensions[c]]
    if motions and all(motion.kind == "chaotic" and not motion.proven for motion in motions):
        return None, "its peaks show no clear map, so it could be an oscillator that noise drives"
    if exponent.positive and test.nonlinear and not attractor.regular:
        return True, "nearby states part exponentially, and linear noise does not explain it"
    if any(motion.sensitive for motion in motions):
        return True, "each peak follows from those before by a nonlinear map, and close ones part"
    if exponent.positive and not test.nonlinear:
        return None, "nearby states part, but the surrogate test does not rule out linear noise"
    if exponent.positive or not all(motion.proven for motion in motions):
        return None, "it nearly repeats, but could be chaos in bands too narrow to resolve"
    if attractor.channels and attractor.regular:
        return False, f"the motion is {' and '.join(sorted(map(str, attractor.motions)))}"
    return None, exponent.reason or "the Lyapunov exponent is not measurably above zero"
