import base64
import csv
import math
import re
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import run
from twinscope.analysis import ReadingSettings, read_range, write_report
from twinscope.daq import save, simulate
from twinscope.daq.timeline import Note


@pytest.fixture(scope="module")
def sweep():
    return simulate(samples=30_000, resistance_ohm=[math.inf, 1e3], seed=2)


def test_the_command_writes_a_page_with_the_papers_table_and_the_extra_files(sweep, tmp_path):
    done = run("report", save(sweep, tmp_path / "sweep.h5"), "--also", "PDF, csv,latex")
    assert done.out.splitlines()[0] == str(tmp_path / "sweep.html")
    page, extras = (tmp_path / "sweep.html").read_text("utf-8"), tmp_path / "sweep-files"
    assert re.search(r"<td>open</td><td>0</td><td>\d</td><td>\d</td><td>3\W?, 3\W?</td>", page)
    assert all(link.startswith("data:") for link in re.findall(r'(?:src|href)="([^"]*)', page))
    images = [base64.b64decode(data) for data in re.findall(r'svg\+xml;base64,([^"]*)', page)]
    assert [b"</svg>" in image for image in images] == [True] * (2 + 2 * 8)
    order = ("Thresholds", "<h2>Subspace", "The transition", "Bifurcation diagram", "<details>")
    assert sorted(order, key=page.index) == list(order)
    assert len(page) < 2e6 / 12 * 3
    assert (extras / "coupling.pdf").read_bytes().startswith(b"%PDF")
    rows = csv.DictReader((extras / "table.csv").read_text("utf-8-sig").splitlines())
    assert [(r["coupling"], r["synchrony"]) for r in rows] == [("open", "none"), ("1k", "complete")]
    assert re.search(r"segment 1, open.*?exponent: [4-7]\d\d ± .*?No channel is seen", page, re.S)
    assert re.search(r"segment 2, 1k.*?Cannot tell who drives whom", page, re.S)
    latex = (extras / "table.tex").read_text("ascii")
    assert r"Strength\\($10^{-4}$)} & $m(x_{1})$ & $m(x_{2})$ & $m_{1}, m_{2}$" in latex
    assert all(words in latex for words in ("& 1k & 100 &", "Simulated data", "calibrated method"))


def test_users_text_stays_text_and_noise_gets_no_scalar_dimension(tmp_path):
    capture = simulate(samples=20_000, seed=1)
    signals = capture.signals.copy()
    signals[1] = np.random.default_rng(0).normal(size=20_000)
    channels = capture.info.channels[0], replace(capture.info.channels[1], name="<b>$a_%")
    capture = capture.from_signals(
        signals, replace(capture.info, channels=channels), notes=[Note(5, "<script>")]
    )
    page, table = write_report(capture, tmp_path / "page.html", also=["tex"])
    html = page.read_text("utf-8")
    assert "<b>" not in html
    assert "&lt;script&gt;" in html
    assert re.search(r"& (\d) & -- & \1\S*, -- &", table.read_text("utf-8"))
    assert r"\textless{}b\textgreater{}\$a\_\%" in table.read_text("utf-8")


def test_a_stored_exponent_is_used_only_for_the_same_reading_by_the_same_version(tmp_path):
    capture = simulate(samples=20_000, seed=1)
    reading = read_range(capture, settings=ReadingSettings(exponent=True))
    marked = replace(reading, exponent=77.0)

    def shown(name, stored, **how):
        holding = replace(capture, readings=(stored.to_stored(),))
        (page,) = write_report(holding, tmp_path / f"{name}.html", **how)
        return float(re.search(r"exponent: (\S+) ±", page.read_text("utf-8"))[1])

    assert shown("same", marked) == 77
    assert shown("old", replace(marked, version="0.0")) == pytest.approx(reading.exponent, abs=1)
    assert shown("delays", marked, settings=ReadingSettings(delays=(6,))) > 300


def test_chaos_adds_the_further_methods(tmp_path):
    (page,) = write_report(simulate(samples=20_000, seed=1), tmp_path / "page.html", chaos=True)
    text = page.read_text("utf-8").lower()
    assert all(word in text for word in ("lyapunov", "surrogate", "forecast", "change points"))


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--out", "old.html"], "exists"), (["--out", "run.h5"], ".html"), (["--also", "doc"], "doc")],
)
def test_nothing_is_overwritten(sweep, tmp_path, monkeypatch, options, cause):
    monkeypatch.chdir(tmp_path)
    save(sweep, "run.h5")
    (tmp_path / "old.html").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run("report", "run.h5", *options)
    assert (done.status, cause in done.err) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
