"""A program that follows the released manual still works."""

import csv
import inspect
import pkgutil
import shlex
import tomllib
from pathlib import Path

import matplotlib
import pytest
import typer
from matplotlib import pyplot

from tests.commands import run
from twinscope import analysis
from twinscope.cli.app import app
from twinscope.daq import save, simulate

RELEASED = tomllib.loads(Path(__file__).with_name("released_0.1.0.toml").read_text("utf-8"))


def missing(section, entry, present):
    return sorted(set(RELEASED[section][entry].split()) - set(present))


@pytest.fixture(scope="module")
def capture():
    return simulate(samples=40_000, seed=0)


@pytest.fixture(scope="module")
def commands():
    return typer.main.get_command(app).commands


@pytest.fixture
def _beside_a_capture(capture, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(capture, "run.h5")


@pytest.mark.usefixtures("_beside_a_capture")
@pytest.mark.parametrize("page", RELEASED["examples"])
def test_python_examples_run(page):
    matplotlib.use("agg")
    exec(compile(RELEASED["examples"][page], page, "exec"), {"__name__": "__main__"})
    pyplot.close("all")


@pytest.mark.parametrize("path", RELEASED["keywords"])
def test_functions_keep_their_paths_and_keywords(path):
    assert missing("keywords", path, inspect.signature(pkgutil.resolve_name(path)).parameters) == []


@pytest.mark.parametrize("method", RELEASED["fields"])
def test_results_keep_their_fields(method, capture):
    signals = capture.read(0, 2000)
    argument = {
        "cao_statistics": signals[0],
        "correlation_dimension": signals.T,
        "box_counting_dimension": signals.T,
    }.get(method, signals)
    assert missing("fields", method, dir(getattr(analysis, method)(argument))) == []


@pytest.mark.parametrize("command", RELEASED["options"])
def test_commands_keep_their_options(command, commands):
    options = [name for parameter in commands[command].params for name in parameter.opts]
    assert missing("options", command, options) == []


@pytest.mark.parametrize("line", RELEASED["command_lines"].splitlines())
def test_command_lines_parse(line, commands):
    command, *arguments = shlex.split(line)
    assert commands[command].make_context(command, arguments).args == []


@pytest.mark.usefixtures("_beside_a_capture")
@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("analyze run.h5", "analyze"),
        ("scan --ohms 12k --samples 5000 --seed 1", "analyze"),
        ("chaos run.h5 --channels x1 --stop 0.1", "chaos"),
        ("devices --check sim", "devices"),
    ],
)
def test_json_keeps_its_keys(line, keys):
    printed = run(*line.split(), "--json").json
    assert missing("json_keys", keys, printed[0] if keys == "analyze" else printed) == []


@pytest.mark.usefixtures("_beside_a_capture")
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("analyze run.h5 --out results.csv", "results.csv"),
        ("report run.h5 --also csv", "run-files/table.csv"),
    ],
)
def test_csv_keeps_its_columns(line, name):
    assert run(*line.split()).status == 0
    header = next(csv.reader(Path(name).read_text("utf-8-sig").splitlines()))
    assert missing("csv_columns", name, header) == []
