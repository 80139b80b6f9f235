import csv
import io
import json
import os
import socket
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.commands import run
from twinscope.analysis.workflows.batch import checkpoint, file_job
from twinscope.analysis.workflows.batch.analyze import analyze_capture, analyze_files
from twinscope.analysis.workflows.batch.inputs import find_inputs
from twinscope.analysis.workflows.batch.scan import scan_coupling
from twinscope.analysis.workflows.batch.selection import Selection
from twinscope.analysis.workflows.reading import ReadingSettings, read_range
from twinscope.daq import Capture, export, load, save, simulate
from twinscope.daq.timeline import Segment

WINDOWS = Selection(window=0.2)


@pytest.fixture(autouse=True)
def checkpoints(tmp_path, monkeypatch):
    folder = tmp_path / "checkpoints"
    monkeypatch.setattr(checkpoint, "checkpoint_folder", lambda: folder)
    return folder


@pytest.fixture(scope="module")
def sweep():
    return simulate(samples=16_000, resistance_ohm=[20e3, 1e3], seed=1)


@pytest.fixture(scope="module")
def weak():
    return simulate(samples=16_000, seed=2)


@pytest.fixture
def folder(tmp_path, weak):
    (tmp_path / "runs").mkdir()
    np.save(tmp_path / "runs" / "run10.npy", weak.signals[::-1])
    save(weak, tmp_path / "runs" / "run2.h5")
    return tmp_path / "runs"


def interrupt_after(calls):
    def progress(done, total):
        calls_left.pop() if calls_left else sys.exit()

    calls_left = [None] * calls
    return progress


def test_json_has_an_object_a_segment(tmp_path, sweep):
    path = save(sweep, tmp_path / "sweep.h5")
    found = run("analyze", path, "--json").json
    assert [(s["file"], s["segment"], s["coupling"]) for s in found] == [
        (str(path), 1, "20k"),
        (str(path), 2, "1k"),
    ]
    assert [s["synchrony"] for s in found] == ["none", "complete"]
    for segment, stored in zip(found, sweep.segments, strict=True):
        direct = read_range(sweep, stored.start, stored.stop)
        assert segment["dimensions"] == list(direct.dimensions)
        assert segment["joint_dimension"] == direct.subspace.joint_dimension
        assert segment["windows"][0]["start"] == stored.settled_start
    assert "complete" in run("analyze", path).out


def test_the_measured_circuits_read_three_and_three(shared):
    path = shared / "data" / "measured" / "two_circuits.csv"
    assert [s["dimensions"] for s in run("analyze", path, "--json").json] == [[3, 3]]


def test_range_channels_method_and_windows_reach_the_table(folder, tmp_path):
    out = tmp_path / "table.csv"
    options = "--start 0.1 --stop 0.65 --window 0.3 --step 0.1 --channels x2 --method published"
    outcome = run("analyze", folder / "run2.h5", *options.split(), "--out", out, "--csv")
    rows = list(csv.DictReader(io.StringIO(out.read_text("utf-8-sig"))))
    assert rows == list(csv.DictReader(io.StringIO(outcome.out)))
    assert [(row["start_s"], row["stop_s"]) for row in rows] == [
        ("0.1", "0.4"),
        ("0.2", "0.5"),
        ("0.3", "0.6"),
    ]
    assert {(row["channel"], row["method"], row["threshold"]) for row in rows} == {
        ("x2", "published", "0.005")
    }
    assert rows[0]["version"] == checkpoint.VERSION
    assert "1,000 samples after the last whole window" in outcome.err


def test_a_long_segment_is_covered_and_says_how_far_its_windows_agree(monkeypatch, weak, sweep):
    monkeypatch.setattr("twinscope.analysis.workflows.windows.LONGEST_WINDOW_SAMPLES", 8000)
    signals = np.c_[sweep.signals[:, -8000:], weak.signals]
    capture = Capture.from_signals(signals, weak.info)
    found = analyze_capture(capture, selection=Selection(split=False))
    (segment,) = found.to_json()
    assert [(w["start"], w["stop"]) for w in segment["windows"]] == [
        (0, 8000),
        (8000, 16_000),
        (16_000, 24_000),
    ]
    assert (segment["start"], segment["stop"], segment["synchrony"]) == (0, 24_000, "none")
    assert segment["agreement"] == pytest.approx(2 / 3)
    assert found.segments[0].reading.start >= 8000
    assert "2 read 3,3 none" in repr(found)
    assert len(found.charts()[0].series[0].x) == 3


def test_a_segment_that_never_settled_keeps_its_place(weak):
    segments = (Segment(0, 15_900), Segment(15_900, 16_000, "coupling", settle_samples=500))
    first, second = analyze_capture(replace(weak, segments=segments)).to_json()
    assert (first["dimensions"], second["dimensions"]) == ([3, 3], [None, None])
    assert "too short" in second["reasons"][0]


def test_split_finds_a_change_that_nobody_announced(tmp_path):
    unmarked = simulate(samples=60_000, resistance_ohm=[20e3, 1e3], seed=3).signals
    np.save(tmp_path / "a.npy", unmarked)
    found = run("analyze", tmp_path / "a.npy", "--split", "--json").json
    assert len(found) == 2
    assert found[1]["start"] == pytest.approx(60_000, abs=5000)
    assert found[0]["synchrony"] == "none"


def test_folders_and_patterns_list_each_file_once_and_bad_files_stop_nothing(folder):
    (folder / "run3.csv").write_text("not a table", "utf-8")
    (folder / "run4.txt").write_text("0.1\n0.5\n0.2\n", "utf-8")
    (folder / "notes.md").write_text("unread", "utf-8")
    analyze_files(folder / "run2.h5", out=folder / "earlier.csv")
    outcome = run("analyze", folder, folder / "*.h5", folder / "none*", "--json")
    assert [s["file"] for s in json.loads(outcome.out)] == [
        str(folder / "run2.h5"),
        str(folder / "run10.npy"),
    ]
    bad, short, unmatched = outcome.err.splitlines()
    assert ("run3.csv" in bad, "at least 500" in short, "none*" in unmatched) == (True,) * 3
    assert outcome.status == 1


def test_one_channel_files_are_paired(tmp_path, weak):
    for name in weak.channel_names:
        export(weak.select(name), tmp_path / f"{name}.csv")
    (found,) = run("analyze", tmp_path / "*.csv", "--pair", "--json").json
    assert (found["dimensions"], found["synchrony"]) == ([3, 3], "none")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--channels x9", "no channel 'x9'"),
        ("--start 99", "past the end"),
        ("--window 0.001", "is 20 samples"),
        ("--window nan", "above zero"),
        ("--step 1", "--window"),
        ("--rate 5", "recorded at 20000"),
        ("--pair", "two by two"),
        ("--out run2.h5", "End it in .csv or .json"),
        ("--out nowhere/a.csv", "no folder"),
    ],
)
def test_a_mistake_gets_one_line(folder, monkeypatch, arguments, message):
    monkeypatch.chdir(folder)
    outcome = run("analyze", "run2.h5", *arguments.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (1, "", 1)
    assert message in outcome.err


def test_an_interrupted_batch_goes_on_where_it_stopped(folder, checkpoints, monkeypatch):
    path = folder / "run2.h5"
    whole = analyze_files(path, selection=WINDOWS)
    with pytest.raises(SystemExit):
        analyze_files(path, selection=WINDOWS, progress=interrupt_after(2))
    (kept,) = checkpoints.iterdir()
    kept.write_bytes(kept.read_bytes() + b'\n["8000-12000", [{"cut sh')
    reads, read = [], file_job.read_range
    monkeypatch.setattr(
        file_job, "read_range", lambda *given, **named: reads.append(1) or read(*given, **named)
    )
    resumed = analyze_files(path, selection=WINDOWS)
    assert (resumed.resumed_windows, len(reads)) == (2, 2)
    assert (resumed.to_json(), resumed.table()) == (whole.to_json(), whole.table())
    assert not list(checkpoints.iterdir())


@pytest.mark.parametrize("change", ["nothing", "contents", "settings", "channels", "rate"])
def test_results_are_reused_only_for_the_same_file_and_settings(folder, change):
    path, selection, options = folder / "run10.npy", Selection(window=4000), {}
    with pytest.raises(SystemExit):
        analyze_files(path, selection=selection, progress=interrupt_after(2))
    if change == "contents":
        before = path.stat()
        np.save(path, np.load(path)[::-1])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "settings":
        options["settings"] = ReadingSettings(theiler=30)
    elif change == "channels":
        selection = replace(selection, channels="2,1")
    elif change == "rate":
        options["importing"] = {"rate_hz": 1.0}
    found = analyze_files(path, selection=selection, **options)
    assert found.resumed_windows == (2 if change == "nothing" else 0)


def test_a_file_that_changes_under_the_analysis_fails(folder):
    path = folder / "run10.npy"

    def meddle(done, total):
        if not done:
            np.save(path, np.load(path)[:, :-1])

    found = analyze_files(path, selection=Selection(window=8000), progress=meddle)
    assert not found.segments
    assert "changed during the analysis" in found.failures[0]


def test_a_scan_reads_what_simulate_and_a_reading_would():
    found = run("scan", "--ohms", "20k,1k", "--samples", 8000, "--repeats", 2, "--json").json
    assert [(s["coupling"], s["seed"]) for s in found] == [
        ("20k", 0),
        ("20k", 1),
        ("1k", 0),
        ("1k", 1),
    ]
    direct = read_range(simulate(samples=8000, resistance_ohm=1e3, seed=1))
    assert found[3]["joint_dimension"] == direct.subspace.joint_dimension
    assert "--strength" in run("scan", "system2").err


def test_a_scan_survives_a_coupling_that_cannot_run():
    found = scan_coupling("system2", strengths=[0.02, -1], samples=5000)
    assert ([s.strength for s in found.segments], len(found.failures)) == ([0.02], 1)
    assert found.charts()[0].series[0].x.tolist() == [0.02]


def test_worker_processes_give_the_results_of_threads(folder, monkeypatch):
    monkeypatch.setattr("twinscope.analysis.workflows.batch.engine._INPUTS_WORTH_PROCESSES", 2)
    assert analyze_files(folder, processes=True).to_json() == analyze_files(folder).to_json()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux takes any bytes as a name")
@pytest.mark.parametrize("table", ["all.csv", "all.json"])
def test_a_name_in_another_encoding_costs_no_result(folder, tmp_path, table):
    (folder / "run2.h5").rename(folder / os.fsdecode(b"gr\xf6\xdfe.h5"))
    outcome = run("analyze", folder, "--out", tmp_path / table, "--csv")
    assert (outcome.status, outcome.out.count("\n")) == (0, 5)
    text = (tmp_path / table).read_text("utf-8")
    assert "run10.npy" in text
    assert "e.h5" in text


def test_a_file_without_its_partner_is_named_and_the_pairs_are_read(tmp_path, weak):
    for name in ("F0001CH1", "F0002CH1", "F0002CH2", "F0003CH2"):
        np.save(tmp_path / name, weak.signals[int(name[-1]) - 1])
    found = analyze_files(tmp_path, pair=True)
    assert [segment.file[-25:] for segment in found.segments] == ["F0002CH1.npy+F0002CH2.npy"]
    assert [line.partition(".npy")[0][-8:] for line in found.failures] == ["F0001CH1", "F0003CH2"]


def test_a_batch_of_small_files_resumes_too(folder):
    with pytest.raises(SystemExit):
        analyze_files(folder, progress=interrupt_after(0))
    found = analyze_files(folder)
    assert (found.resumed_windows, len(found.segments)) == (1, 2)


def test_an_absent_scheduler_is_named(folder, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr("twinscope.analysis.workflows.batch.pool._CONNECT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = run("analyze", folder, "--scheduler", f"127.0.0.1:{deaf.getsockname()[1]}")
    assert (outcome.status, "No Dask scheduler answers" in outcome.err) == (1, True)


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=50,
    ) as running:
        yield running


def test_a_cluster_gives_the_local_results_also_when_a_worker_is_killed(cluster, folder):
    (folder / "bad.csv").write_text("not a table", "utf-8")
    settings = {"selection": Selection(window=0.2, step=0.05), "importing": {"rate_hz": 20e3}}
    local = analyze_files(folder, **settings)
    killed = []

    def kill_a_busy_worker(done, total):
        if not killed and done > total / 2:
            busy = max(
                cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing)
            )
            killed.append(busy.pid)
            os.kill(busy.pid, 9)

    remote = analyze_files(
        folder, **settings, scheduler=cluster.scheduler_address, progress=kill_a_busy_worker
    )
    assert killed
    assert remote.to_json() == local.to_json()
    assert len(remote.failures) == 1


def test_a_scan_on_a_cluster_equals_the_local_one(cluster):
    arguments = ("scan", "system2", "--strength", "0.02,0.1", "--samples", 5000, "--json")
    assert run(*arguments, "--scheduler", cluster.scheduler_address).json == run(*arguments).json


def test_a_cluster_that_loses_its_last_worker_says_so_and_keeps_what_is_done(folder, monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr("twinscope.analysis.workflows.batch.pool._CONNECT_S", 0.5)
    local = {"host": "127.0.0.1", "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", silence_logs=50, **local
    ) as cluster:

        def lose_the_worker(done, total):
            if done and cluster.workers:
                cluster.scale(0)
                cluster.sync(cluster._correct_state)

        remote = {"scheduler": cluster.scheduler_address, "progress": lose_the_worker}
        with pytest.warns(match="no workers"), pytest.raises(OSError, match="lost all its workers"):
            analyze_files(folder / "run2.h5", selection=WINDOWS, **remote)
    assert analyze_files(folder / "run2.h5", selection=WINDOWS).resumed_windows


def test_brackets_in_a_pattern_are_a_name_before_they_are_a_set(tmp_path):
    (tmp_path / "day [1]").mkdir()
    files = [tmp_path / "day [1]" / "a.csv", tmp_path / "b1.csv"]
    for file in files:
        file.touch()
    assert find_inputs([tmp_path / "day [1]" / "*.csv", tmp_path / "b[12].csv"]) == files


def test_copies_of_a_file_are_not_called_a_resumed_batch(tmp_path, weak):
    copies = [export(weak, tmp_path / f"{number}.csv", 0, 2000) for number in range(12)]
    found = analyze_files(copies)
    assert (len(found.segments), found.resumed_windows) == (12, 0)


def test_a_folder_with_nothing_to_read_says_so(tmp_path):
    assert "nothing in this folder" in run("analyze", tmp_path).err


def test_a_capture_and_its_file_give_one_result_but_only_the_capture_keeps_curves(folder):
    path = folder / "run2.h5"
    opened, filed = (
        analyze_capture(load(path), selection=WINDOWS),
        analyze_files(path, selection=WINDOWS),
    )
    assert (opened.to_json(), opened.to_records()) == (filed.to_json(), filed.to_records())
    curves = [found.segments[0].reading.synchrony.phase_curve.size for found in (opened, filed)]
    assert curves[0] > curves[1] == 0


def test_a_window_that_was_meant_as_samples_is_remarked_on(weak):
    (remark,) = analyze_capture(weak, selection=Selection(window=4000)).remarks
    assert "in seconds" in remark


def test_a_record_is_divided_at_an_unannounced_change_by_default():
    stepped = simulate(samples=20_000, resistance_ohm=[np.inf, 4990], seed=3)
    found = analyze_capture(Capture.from_signals(stepped.signals, stepped.info))
    assert [segment.synchrony for segment in found.segments] == ["none", "lag"]
    assert found.segments[1].start == pytest.approx(20_000, abs=100)
