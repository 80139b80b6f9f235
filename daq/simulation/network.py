"""Small directed networks of Rössler oscillators, each as in the paper's system 2."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from ...jit import njit
from ..storage.capture import Capture
from ..stream import Channel, StreamInfo, Volts
from .digitizer import Digitizer
from .flow import TRANSIENT_S
from .rig import chosen_seed
from .simulate import Couplings, check_length, checked_couplings, run_couplings
from .systems import DivergenceError, find_system

Links: TypeAlias = str | Sequence[tuple[int, int]]
"""Who drives whom, counted from 1: "1:2,2:3", or [(1, 2), (2, 3)]."""

MOST_OSCILLATORS = 64
# With these angular frequencies each oscillator is chaotic by itself.
_SLOWEST, _FASTEST = 0.93, 1.07
_LINK = re.compile(r"(\d{1,4})(?::|-?>|→)(\d{1,4})")


def parse_links(text: str) -> list[tuple[int, int]]:
    """Read links such as "1:2, 2:3", in which 1 drives 2 and 2 drives 3."""
    links = []
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*(:|-?>|→)\s*", r"\1", text)):
        if not (link := _LINK.fullmatch(word)):
            raise ValueError(
                f"Cannot read the link {word!r}. Write 1:2 if 1 drives 2, or 1:2,2:1 for both ways."
            )
        links.append((int(link[1]), int(link[2])))
    return links


def simulate_network(
    links: Links,
    *,
    samples: int,
    strength: Couplings | None = None,
    oscillators: int | None = None,
    seed: int | None = None,
    rate_hz: float = 20e3,
    digitizer: Digitizer | None = None,
    progress: Callable[[float], None] | None = None,
) -> Capture:
    """Simulate the x of each oscillator. A link from j to i adds ε (xj − xi) to dxi/dt.

    The frequencies fall evenly from the first oscillator to the last. There are as many as the
    links name, or `oscillators`. The other arguments are those of `simulate`.
    """
    pairs = parse_links(links) if isinstance(links, str) else [(int(a), int(b)) for a, b in links]
    driven_by = _adjacency(pairs, oscillators)
    system = find_system("system2")
    strengths, count = checked_couplings(system, None, strength), len(driven_by)
    check_length(samples, len(strengths), rate_hz, count)
    seed = chosen_seed(seed)
    random = np.random.default_rng(seed)
    state = np.vstack([random.uniform(-5, 5, (2, count)), np.full(count, 0.1)])
    frequencies = np.linspace(_FASTEST, _SLOWEST, count)
    ends = np.argwhere(driven_by)

    def run(coupling: float, length: int, sampling_hz: float) -> Volts:
        interval = system.units_per_s / sampling_hz
        steps, signals = int(np.ceil(interval / system.step)), np.empty((count, length), np.float32)
        _integrate(state, frequencies, ends, coupling, interval / steps, steps, signals)
        if not np.abs(state).max() < system.bound:
            raise DivergenceError(
                f"The network diverged at strength {coupling:g}. Try a weaker one, or fewer links."
            )
        return signals

    def measure(coupling: float, length: int) -> Volts:
        signals = run(coupling, length, rate_hz)
        if digitizer is not None:
            digitizer.convert(signals, random)
        return signals

    run(strengths[0], 1, 1 / TRANSIENT_S)
    names = [f"x{number}" for number in range(1, count + 1)]
    channels = tuple(digitizer.channel(n, "", 0.0) if digitizer else Channel(n, "") for n in names)
    settings = {
        "system": "network",
        "links": ",".join(f"{driver}:{driven}" for driver, driven in pairs),
        "seed": seed,
        "digitizer": digitizer and asdict(digitizer) | {"skew_s": 0.0},
        **system.settings,
    }
    info = StreamInfo(float(rate_hz), channels, "Simulated Rössler network", True, settings)
    return run_couplings(system, strengths, samples, info, measure, progress)


def _adjacency(pairs: list[tuple[int, int]], oscillators: int | None) -> NDArray[np.bool_]:
    named = max([2, *(number for pair in pairs for number in pair)])
    count = named if oscillators is None else oscillators
    if not 2 <= count <= MOST_OSCILLATORS:
        raise ValueError(f"A network has 2 to {MOST_OSCILLATORS} oscillators, not {count}.")
    driven_by = np.zeros((count, count), bool)
    for driver, driven in pairs:
        if driver == driven or not 1 <= min(driver, driven) <= max(driver, driven) <= count:
            raise ValueError(
                f"The link {driver}:{driven} must join two different oscillators from 1 to {count}."
            )
        driven_by[driven - 1, driver - 1] = True
    return driven_by


@njit(cache=True, nogil=True)
def _integrate(
    state: NDArray[np.float64],
    frequencies: NDArray[np.float64],
    ends: NDArray[np.intp],
    strength: float,
    step: float,
    steps: int,
    out: NDArray[np.float32],
) -> None:
    """Advance `state` by `steps` Runge-Kutta steps for each column of `out`, which gets x."""
    trial, slope, mean = state.copy(), np.empty_like(state), np.zeros_like(state)
    count = state.shape[1]
    for sample in range(out.shape[1]):
        for _ in range(steps):
            for weight, reach in ((1 / 6, 0.5), (1 / 3, 0.5), (1 / 3, 1.0), (1 / 6, 0.0)):
                for i in range(count):
                    x, y, z = trial[0, i], trial[1, i], trial[2, i]
                    slope[0, i] = -frequencies[i] * y - z
                    slope[1, i] = frequencies[i] * x + 0.15 * y
                    slope[2, i] = 0.2 + z * (x - 10.0)
                for link in range(len(ends)):
                    driven, driver = ends[link, 0], ends[link, 1]
                    slope[0, driven] += strength * (trial[0, driver] - trial[0, driven])
                for row in range(3):
                    for i in range(count):
                        mean[row, i] += weight * slope[row, i]
                        if not reach:
                            state[row, i] += step * mean[row, i]
                            mean[row, i] = 0.0
                        trial[row, i] = state[row, i] + reach * step * slope[row, i]
        for i in range(count):
            out[i, sample] = state[0, i]
