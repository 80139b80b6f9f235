"""Subspace dimensions of coupled systems (Boccaletti et al., Phys. Rev. E 65, 035204, 2002)."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from .delay import Delay, choose_delay, theiler_window
from .embedding import embed
from .neighbors import k_nearest, nearest
from .signals import as_signals
from .subspace_result import ChannelDimension, FalseFraction, GrowthStep, Method
from .subspace_result import SubspaceDimensions as SubspaceDimensions


def subspace_dimensions(
    signals: ArrayLike,
    *,
    method: Method = "calibrated",
    delays: int | Sequence[int] | None = None,
    threshold: float | None = None,
    ratio: float | None = None,
    theiler: int | None = None,
    names: Sequence[str] | None = None,
    limits: Sequence[tuple[float, float] | None] | None = None,
) -> SubspaceDimensions:
    """Find how many dimensions each channel's subsystem has."""
    raw = as_signals(signals)
    count, samples = raw.shape
    published = method == "published"
    threshold = (0.005 if published else 0.03) if threshold is None else threshold
    ratio = ratio or (10.0 if published else 4.0)
    theiler = theiler_window(raw) if theiler is None else theiler
    names = names or [f"x{i + 1}" for i in range(count)]
    if delays is None:
        chosen = [choose_delay(channel) for channel in raw]
    else:
        chosen = [Delay(int(delay), "given") for delay in np.broadcast_to(delays, count)]
    lags = np.array([delay.samples for delay in chosen])
    spread = np.nanstd(raw, axis=1)
    values = (raw - np.nanmean(raw, axis=1)[:, None]) / np.where(spread, spread, 1)[:, None]
    causes = {i: "flat" for i in range(count) if not spread[i]}
    sizes, path = np.ones(count, int), []

    def space(active, weights):
        scaled = values[active] * np.array(weights)[:, None]
        return embed(scaled, sizes[active].tolist(), lags[active].tolist(), spare_delays=1)

    while active := [i for i in range(count) if i not in causes]:
        if samples < 10 * lags[active].max() + 500:
            causes |= dict.fromkeys(active, "too short")
            continue
        fractions = [None] * count
        for i in active:
            cloud = space(active, [1 if published or j == i else 0.15 for j in active])
            queries = np.arange(0, len(cloud.times), 1 if published else max(1, samples // 1500))
            index, d = nearest(cloud.points, theiler=theiler, times=cloud.times, queries=queries)
            ahead = values[i, cloud.times + sizes[i] * lags[i]]
            jump = np.abs(ahead[queries] - ahead[index])
            p = float(np.mean((np.hypot(d, jump) >= ratio * d) & (published | (jump > 0.1))))
            error = 2 * math.sqrt(p * (1 - p) / len(queries))
            fractions[i] = FalseFraction(p, max(0, p - error), p + error)
        shown = tuple(int(sizes[i]) if i in active else None for i in range(count))
        path.append(GrowthStep(shown, tuple(fractions)))
        growing = [i for i in active if fractions[i].value > threshold]
        if not growing:
            break
        sizes[growing] += 1
        causes |= {i: "noise-like" for i in growing if sizes[i] > 6}
    joint = error = math.nan
    if active:
        cloud = space(active, [1] * len(active))
        queries = np.arange(0, len(cloud.times), max(1, samples // 300))
        _, d = k_nearest(cloud.points, 80, theiler=theiler, times=cloud.times, queries=queries)
        growth = np.log(d[:, 79] / d[:, 19])
        joint = math.log(4) / float(growth.mean())
        error = 2 * joint * float(growth.std() / growth.mean()) / math.sqrt(len(queries))
    channels = tuple(
        ChannelDimension(
            names[i],
            int(sizes[i]) if i in active else None,
            i in active and path[-1].fractions[i].high <= threshold,
            causes.get(i),
            causes.get(i),
            False,
            0.0,
            int(np.isnan(raw[i]).sum()),
            None,
            chosen[i],
        )
        for i in range(count)
    )
    interval = (joint - error, joint + error)
    return SubspaceDimensions(
        channels, tuple(path), joint, interval, method, threshold, ratio, theiler, samples
    )
