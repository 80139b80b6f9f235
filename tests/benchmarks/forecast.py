"""Forecast errors on the coupled Lorenz benchmark and the circuit, and the cost of the fits."""

import math

import numpy as np

from tests.benchmarks.timing import measure, parser, peer, print_table
from tests.networks import lorenz_network
from twinscope.analysis.methods.forecasting import gaussian_process as gp
from twinscope.analysis.methods.forecasting.forecast_score import METHODS, score_forecasts
from twinscope.daq.simulation.simulate import simulate
from twinscope.hardware.values import format_resistance


def with_scikit_learn(inputs, outputs, noise):
    """The same fits, one model at a time, with the same fixed covariance."""
    from sklearn.gaussian_process import GaussianProcessRegressor
    from sklearn.gaussian_process.kernels import RBF, ConstantKernel, DotProduct

    product = DotProduct(0.0, "fixed")
    kernel = (
        ConstantKernel(gp.CONSTANT, "fixed")
        + ConstantKernel(gp.LINEAR, "fixed") * product
        + ConstantKernel(gp.QUADRATIC, "fixed") * product**2
        + ConstantKernel(gp.SMOOTH, "fixed") * RBF(gp.LENGTH, "fixed")
    )
    return np.array(
        [
            GaussianProcessRegressor(kernel, alpha=noise, optimizer=None)
            .fit(points[:-1], outputs)
            .predict(points[-1:])[0]
            for points in inputs / math.sqrt(inputs.shape[-1])
        ]
    )


def lorenz(runs):
    """The settings were chosen on seeds below 1000."""
    rows = []
    for noise in (0.0, 0.5):
        scores = [
            score_forecasts(lorenz_network(1000 + seed, noise=noise)[:, 2370:2801])
            for seed in range(runs)
        ]
        errors = np.array([[score.errors[method][0] for method in METHODS] for score in scores])
        wins = (errors[:, :1] < errors[:, 1:]).sum(axis=0)
        rows.append((noise, *np.sqrt(np.mean(errors**2, axis=0)), *wins))
    header = ("Noise", *METHODS, "Runs won against persistence", "against autoregression")
    print_table(f"Ten Lorenz units, one step, {runs} runs of 400 forecasts", header, rows)


def circuit(trials):
    rows = []
    for ohm in (math.inf, 20e3, 12e3, 4990):
        signals = simulate(samples=100_000, resistance_ohm=ohm, seed=1000).signals
        errors = score_forecasts(signals, steps=10, trials=trials).errors
        rows.append((format_resistance(ohm), *(errors[m][k] for k in (0, 9) for m in METHODS)))
    title = f"The circuit's x1 (V), {trials} forecasts: 1 sample ahead, then 10"
    print_table(title, ("Resistor", *METHODS * 2), rows)


def speed(shapes):
    threads = peer("threadpoolctl")
    rows = []
    for models, pairs, size in shapes:
        random = np.random.default_rng(0)
        inputs, outputs = random.normal(size=(models, pairs + 1, size)), random.normal(size=pairs)
        gp.fit_and_forecast(inputs[:1], outputs[None], 0.01)
        ours = measure(lambda x=inputs, y=outputs: gp.fit_and_forecast(x, y[None], 0.01))
        row = [models, pairs, 1e3 * ours.cpu_s, None, None, None]
        if peer("sklearn.gaussian_process"):
            # On matrices this small, BLAS's threads would only slow the peer down.
            with threads.threadpool_limits(1):
                theirs = measure(lambda x=inputs, y=outputs: with_scikit_learn(x, y, 0.01))
            apart = float(np.abs(theirs.value - ours.value.forecasts[:, 0]).max())
            row[3:] = 1e3 * theirs.cpu_s, theirs.cpu_s / ours.cpu_s, apart
        rows.append(row)
    header = ("Models", "Pairs", "Ours (ms)", "scikit-learn (ms)", "Ratio", "Largest difference")
    print_table("CPU to fit an ensemble and forecast", header, rows)


def main():
    arguments = parser(__doc__)
    arguments.add_argument("parts", nargs="*", help="lorenz, circuit or speed")
    given = arguments.parse_args()
    parts = {
        "lorenz": lambda: lorenz(1 if given.quick else 10),
        "circuit": lambda: circuit(10 if given.quick else 200),
        "speed": lambda: speed([(60 if given.quick else 600, 29, 4), (40, 199, 7)]),
    }
    for name in given.parts or parts:
        parts[name]()


if __name__ == "__main__":
    main()
