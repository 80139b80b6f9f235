"""The figures of docs/validation/calibration.md, against ngspice.

python -m tests.benchmarks.calibration [STUDY ...] [--cache DIR]
"""

import argparse
import itertools
import math
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from tests.spice_boards import FINE_HZ, INPUTS, Inputs, scattered, spice
from twinscope import analysis, daq
from twinscope.analysis import fit_board, fix_scale, measure_coupling
from twinscope.analysis.methods.circuit.band import frequency_of
from twinscope.analysis.methods.circuit.fit import fit_oscillator
from twinscope.analysis.workflows.calibration.bring_up import near_period
from twinscope.analysis.workflows.calibration.numbers import model_of, numbers_of
from twinscope.hardware.board import NOMINAL_VALUES, Board

SEEDS = range(121, 127)
RESISTORS_OHM = (50e3, 27e3, 15e3, 11e3, 6.8e3, 3.3e3, 1.8e3, 1e3)
KNOWN_OHM = 10e3
WRONG_PARTS = {
    "R101": 0.8, "R202": 1.5, "R104": 0.5, "R205": 1.2, "R106": 1.43, "R207": 0.82, "R108": 1.2,
    "R209": 0.2, "R110": 0.82, "R211": 1.2, "R112": 0.67, "R213": 2.2, "R114": 1.5, "C201": 1.5,
    "C102": 1.2, "C203": 0.68,
}  # fmt: skip
PERIODIC = (
    {"R106": 60.4e3},
    {"R106": 59e3},
    {"R106": 49.9e3},
    {"R106": 140e3},
    {"R101": 270e3},
    {"R214": 68e3},
)
CLEAN = Inputs()


def board_for(seed):
    return scattered(seed, capacitors=0.04 if seed % 2 else 0.01)


def calibrated(run, board, inputs=CLEAN):
    return fit_board(inputs.record(run(board, math.inf, 1.0)), rate_hz=inputs.rate_hz)


def coupling(run):
    print("inputs | numbers | worst in ohms | scale fixed: worst, r.m.s. | 0.1 s | held | remarks")
    for name, inputs in INPUTS.items():
        numbers, raw, fixed, brief, held, remarks = [], [], [], [], [], 0
        measure = partial(measure_coupling, rate_hz=inputs.rate_hz)
        for seed in SEEDS:
            board = board_for(seed)
            fit = calibrated(run, board, inputs)
            remarks += len(fit.suspects)
            numbers += [numbers_of(fit.board, n) / numbers_of(board, n) - 1 for n in (1, 2)]
            known = inputs.record(run(board, KNOWN_OHM, 0.5))
            scaled = fix_scale(known, fit.board, KNOWN_OHM, rate_hz=inputs.rate_hz)
            for ohm in RESISTORS_OHM:
                signals = inputs.record(run(board, ohm, 0.5), seed=seed)
                short = signals[:, : round(0.1 * inputs.rate_hz)]
                found = [
                    measure(signals, fit.board),
                    measure(signals, scaled),
                    measure(short, scaled),
                ]
                for errors, one in zip((raw, fixed, brief), found, strict=True):
                    errors.append(one.resistance_ohm / ohm - 1)
                    held.append(one.interval_ohm[0] <= ohm <= one.interval_ohm[1])
                    remarks += len(one.remarks)
        print(
            f"{name} | {np.round(100 * np.abs(numbers).max(axis=0), 1)} | {worst(raw)} | "
            f"{worst(fixed)}, {np.sqrt(np.mean(np.square(fixed))):.1%} | {worst(brief)} | "
            f"{np.mean(held):.0%} | {remarks}"
        )


def skew(run):
    """The median and worst errors at each resistor, and on how many boards the interval held."""
    cases = [(25, "stated"), *itertools.product((4, -4, 10, 25), ("not stated", "known resistor"))]
    boards = {seed: calibrated(run, board_for(seed)).board for seed in SEEDS}
    print("skew |", *RESISTORS_OHM)
    for microseconds, told in cases:
        inputs, row = replace(CLEAN, skew_s=microseconds * 1e-6), []
        for seed, fitted in boards.items():
            record = partial(run, board_for(seed), seconds=0.5)
            if told == "known resistor":
                known = inputs.record(record(KNOWN_OHM))
                fitted = fix_scale(known, fitted, KNOWN_OHM, rate_hz=20e3)
            options = {"rate_hz": 20e3, "skew_s": inputs.skew_s * (told == "stated")}
            found = (
                measure_coupling(inputs.record(record(ohm)), fitted, **options)
                for ohm in RESISTORS_OHM
            )
            row.append([(one.resistance_ohm, *one.interval_ohm) for one in found])
        ohms, low, high = np.transpose(row) / np.c_[list(RESISTORS_OHM)]
        held = ((low <= 1) & (high >= 1)).sum(axis=1)
        cells = (
            f"{np.median(np.abs(errors)):.1%}, {worst(errors)} ({count});"
            for errors, count in zip(ohms - 1, held, strict=True)
        )
        print(f"{microseconds} µs, {told} |", *cells)


def drift(_):
    """What a change of one oscillator's frequency does, on the bench's equations."""
    print("R101 |", *RESISTORS_OHM)
    for factor in (1.01, 1.03):
        board, cells = Board().with_part("R101", NOMINAL_VALUES["R101"] * factor), []
        for ohm in RESISTORS_OHM:
            capture = daq.simulate(samples=10_000, resistance_ohm=ohm, board=board, seed=1)
            found = measure_coupling(capture, Board())
            cells.append(f"{found.resistance_ohm / ohm - 1:+.1%}{' (said)' * bool(found.remarks)}")
        print(f"{factor - 1:+.0%} |", *cells)


def knob(run):
    """A knob that rests, turns from 20k to 5k in 6 s, and is flicked back."""
    board, begins_s, turn_s, flick_s = board_for(SEEDS[0]), 1.0, 6.0, 8.0
    fitted = calibrated(run, board).board
    fitted = fix_scale(CLEAN.record(run(board, KNOWN_OHM, 0.5)), fitted, KNOWN_OHM, rate_hz=20e3)
    share = (
        f"max(0,min(1,(time-0.05-{begins_s})/{turn_s}))*max(0,min(1,({flick_s}+0.06-time)/0.01))"
    )
    signals = CLEAN.record(run(board, 20e3, 9.0, siemens=f"exp(ln(4)*{share})/20k"))
    times = np.arange(signals.shape[1]) / 20e3
    ohms = 20e3 / 4 ** (np.clip((times - begins_s) / turn_s, 0, 1) * (times < flick_s))
    stops = np.arange(2300, len(times), 200)
    shown = np.array(
        [
            measure_coupling(signals[:, n - 2300 : n], fitted, rate_hz=20e3).resistance_ohm
            for n in stops
        ]
    )
    turning = times[stops] < flick_s
    off = times[stops][~turning & ~(np.abs(shown / 20e3 - 1) < 0.02)]
    print(f"newest 0.115 s, against its middle: {worst((shown / ohms[stops - 1150] - 1)[turning])}")
    print(f"within 2% again {off.max() + 0.01 - flick_s:.2f} s after the flick")
    info = daq.StreamInfo(20e3, (daq.Channel("x1"), daq.Channel("x2")), "ngspice")
    capture = daq.Capture.from_signals(signals.astype(np.float32), info)
    found = analysis.analyze_capture(capture, analysis.ReadingSettings(board=fitted))
    readings = [window for segment in found.segments for window in segment.windows]
    spans = [ohms[r.start : r.stop] for r in readings]
    errors = [r.placed_ohm * np.mean(1 / span) - 1 for r, span in zip(readings, spans, strict=True)]
    widest = max(span.max() / span.min() for span in spans) ** 0.5 - 1
    print(
        f"{len(readings)} readings, placed within {worst(errors)}; the widest spans ±{widest:.1%}"
    )


def parts(run):
    for name in ("16 bits", "8 bits, 30 mV of noise"):
        named, most = [], 0
        for seed, (part, factor) in enumerate(WRONG_PARTS.items(), start=200):
            board = scattered(seed, **{part: NOMINAL_VALUES[part] * factor})
            fit = fit_board(INPUTS[name].record(run(board, math.inf, 0.5)), rate_hz=20e3)
            named.append(part in fit.suspects)
            most = max(most, len(fit.suspects))
            print(" ", part, factor, fit.suspects, fit.reason)
        print(f"{name}: named {sum(named)} of {len(named)}, with at most {most} suspects")
    runs = (
        daq.simulate(samples=10_000, resistance_ohm=math.inf, board=scattered(seed, 0.05), seed=1)
        for seed in range(300, 400)
    )
    fits = [fit_board(capture) for capture in runs]
    accused = sum(bool(fit.suspects) or not fit.matches for fit in fits)
    print(f"of {len(fits)} simulated boards with 5% capacitors, {accused} are accused or refused")


def cures(run):
    def motion(board, number):
        signal = CLEAN.record(run(board, math.inf, 0.5))[number - 1]
        return near_period(signal), analysis.lyapunov_exponent(signal, rate_hz=20e3).exponent

    def is_periodic(board):
        """Well inside a window, so that ngspice's op-amps do not move it out."""
        for factor in (1, 0.993, 1.007):
            near = board.with_part("R106", board["R106"] * factor)
            capture = daq.simulate(samples=6000, resistance_ohm=math.inf, board=near, seed=1)
            if not any(near_period(signal) for signal in capture.signals):
                return False
        return True

    seeds = itertools.count(500)
    for wrong in PERIODIC:
        board = next(filter(is_periodic, (scattered(seed, 0.01, **wrong) for seed in seeds)))
        print(wrong)
        for cure in calibrated(run, board).cures:
            tries = (
                [cure.resistance_ohm * f for f in (0.99, 1, 1.01)] if cure.resistance_ohm else []
            )
            after = [motion(board.with_part(cure.reference, r), cure.oscillator) for r in tries]
            print(f"  {cure.summary()} Period and exponent at −1%, 0, +1%: {after}")


def locking(run):
    for seed in SEEDS[:4]:
        board = board_for(seed)
        predicted = analysis.predict_locking(calibrated(run, board).board)
        unlocked, locked = predicted * 1.16, predicted / 1.16
        states = {}
        for _ in range(5):
            middle = float(f"{math.sqrt(unlocked * locked):.3g}")
            state = analysis.synchrony(CLEAN.record(run(board, middle, 2.0))).state
            unlocked, locked = (middle, locked) if state == "none" else (unlocked, middle)
            states[middle] = state
        found = math.sqrt(unlocked * locked)
        bracketed = {locked, unlocked} <= states.keys()
        print(
            f"predicted {predicted:.0f}, ngspice {found:.0f}: {predicted / found - 1:+.1%}",
            bracketed,
        )


def real(_, recording):
    """The recording is that circuit's y, so x is in proportion to (D − g) y."""
    y, rate_hz, growth = np.loadtxt(recording)[100:], 26 * 1163.0, 1524
    s = 2j * np.pi * np.fft.rfftfreq(len(y), 1 / rate_hz)
    x = np.fft.irfft(np.fft.rfft(y - y.mean()) * (s - growth), len(y))[300:-300]
    fit = fit_oscillator(
        x, model_of(Board(), 1), rate_hz=rate_hz, frequency_hz=frequency_of(x, rate_hz)
    )
    print(
        f"residual {fit.residual:.1%}, linear {fit.residual_without_fold:.1%}", fit.holds, fit.rates
    )


def speed(_):
    def cpu_ms(work, repeats):
        work()
        times = []
        for _ in range(repeats):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
        return 1e3 * float(np.median(times))

    fine = daq.simulate(samples=200_000, rate_hz=FINE_HZ, resistance_ohm=math.inf, seed=1).signals
    for name in ("16 bits", "Sound card"):
        fit = partial(fit_board, INPUTS[name].record(fine), rate_hz=INPUTS[name].rate_hz)
        print(f"fit_board, 1 s, {name}: {cpu_ms(fit, 3):.0f} ms")
    for samples in (2300, 40_000, 400_000):
        for ohm in (20e3, 4990):
            signals = daq.simulate(samples=samples, resistance_ohm=ohm, seed=1).signals
            measure = partial(measure_coupling, signals, Board(), rate_hz=20e3, skew_s=4e-6)
            print(f"measure_coupling, {samples} samples at {ohm:g}: {cpu_ms(measure, 15):.1f} ms")
    print(f"predict_transition: {cpu_ms(partial(analysis.predict_transition, Board()), 1):.0f} ms")


def worst(errors):
    return f"{np.abs(errors).max():.1%}"


def main():
    studies = {
        f.__name__: f for f in (coupling, skew, drift, knob, parts, cures, locking, real, speed)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=[name for name in studies if name != "real"])
    parser.add_argument("--cache", type=Path, help="A folder in which to keep ngspice's runs.")
    parser.add_argument(
        "--recording", type=Path, help="For `real`: one column of that circuit's y."
    )
    options = parser.parse_args()
    studies["real"] = partial(real, recording=options.recording)
    for name in options.studies:
        print(f"== {name}", flush=True)
        studies[name](partial(spice, cache=options.cache))


if __name__ == "__main__":
    main()
