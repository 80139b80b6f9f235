"""Scores both methods on signals of known dimension: `python -m tests.benchmarks.scorecard`."""

from collections import Counter, defaultdict

from tests.benchmarks import suite
from tests.benchmarks.timing import parser, print_table
from twinscope.analysis import subspace_dimensions

METHODS = ("calibrated", "published")
VERDICTS = ("right", "undetermined", "wrong")
BY_FRACTION, BY_BOUND = "chaotic 3, by its false fractions", "chaotic 3, by the lower bound"


def verdict(case, dimensions):
    """Wrong if any channel has a wrong number, and undetermined if one merely lacks it."""
    missed = [m for m, right in zip(dimensions, case.right, strict=True) if m not in right]
    if not missed:
        return "right"
    return "undetermined" if all(m is None for m in missed) else "wrong"


def score(cases, methods=METHODS, *, tell=lambda line: None):
    """Count verdicts by family and method, and the calibrated dimensions by their certainty."""
    families, certainties = defaultdict(Counter), Counter()
    for case in cases:
        for method in methods:
            result = subspace_dimensions(case.signals, method=method)
            found = verdict(case, result.dimensions)
            families[case.family][method, found] += 1
            if method != "calibrated":
                continue
            if found != "right" or case.family == "hyperchaos":
                tell(f"{found}: {case.name} ({case.recording}) reads {result.dimensions}")
            for c, (channel, right) in enumerate(zip(result.channels, case.right, strict=True)):
                certainties[channel.certainty, channel.dimension in right] += 1
                if channel.motion == "chaotic" and channel.dimension == 3:
                    bound = result.curve(c)[2].value <= result.threshold
                    certainties[BY_BOUND if bound else BY_FRACTION, 3 in right] += 1
    return families, certainties


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--part", choices=suite.PARTS, default="held-out")
    arguments.add_argument("--rounds", type=int, default=8, help="recordings of each system")
    arguments.add_argument("--method", choices=METHODS, help="only this one")
    arguments.add_argument("--list", action="store_true", help="list misses, and all hyperchaos")
    given = arguments.parse_args()
    rounds, samples = (1, suite.SAMPLES[:2]) if given.quick else (given.rounds, suite.SAMPLES)
    methods = [given.method] if given.method else METHODS
    cases = suite.cases(given.part, rounds, samples=samples)
    families, certainties = score(cases, methods, tell=print if given.list else lambda line: None)
    families["all"] = sum(families.values(), Counter())
    print_table(
        f"The {given.part} part: right / undetermined / wrong",
        ["signals", *methods],
        [
            [family, *(" / ".join(str(counts[m, v]) for v in VERDICTS) for m in methods)]
            for family, counts in families.items()
        ],
    )
    if not certainties:
        return
    print_table(
        "Calibrated dimensions, by how sure they claimed to be and what decided them",
        ["dimension", "right", "wrong"],
        [
            [word, certainties[word, True], certainties[word, False]]
            for word in ("firm", "marginal", BY_FRACTION, BY_BOUND)
        ],
    )


if __name__ == "__main__":
    main()
