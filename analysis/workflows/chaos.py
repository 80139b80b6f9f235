"""Asks of a range of a capture whether it is chaos, and how many dimensions its attractor has."""

from dataclasses import replace

import numpy as np

from ...daq.storage.capture import Capture
from ..methods.attractor import attractor_of
from ..methods.fractal import FractalDimension, correlation_dimension
from ..methods.result import Result
from .reading import prepared_signals
from .windows import longest_part


def examine(capture: Capture, start: int = 0, stop: int | None = None) -> tuple[Result, ...]:
    part = longest_part(capture, start, stop, 200_000)
    attractor = attractor_of(prepared_signals(capture.read(part.start, part.stop), capture.info))
    if attractor.reason:
        return (FractalDimension("correlation", attractor.reason),)
    times = attractor.times(100_000)
    points = attractor.states(times, attractor.sizes).T
    theiler = attractor.reading.theiler
    found = correlation_dimension(points, theiler=theiler, times=times.astype(np.int64))
    return (replace(found, fnn_dimension=sum(attractor.sizes)),)
