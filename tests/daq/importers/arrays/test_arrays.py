"""NumPy, MATLAB, HDF5, TDMS and WAV files, written by those formats' own libraries."""

import os
import wave

import h5py
import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from scipy.io import savemat, wavfile

from twinscope.daq import CaptureError, load
from twinscope.daq.importers.arrays import matlab, npy, variables
from twinscope.daq.importers.options import AmbiguousFileError

from ..damage import damaged
from ..tables import INTERVAL_S, ROWS, SIGNALS, assert_signals

TIMES = np.arange(ROWS) * INTERVAL_S
A, B = SIGNALS
RATE_HZ = 50_000


def write_hdf5(path, tree, *, matlab=False):
    with h5py.File(path, "w", userblock_size=512 if matlab else None) as file:

        def put(group, members):
            for name, value in members.items():
                if isinstance(value, dict):
                    put(group.create_group(name), value)
                elif matlab:
                    is_text = isinstance(value, str)
                    array = np.uint16([*map(ord, value)]) if is_text else value
                    group[name] = np.atleast_2d(array).T
                    group[name].attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
                else:
                    group[name] = value

        put(file, tree)
    if matlab:
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_tdms(path, groups, **properties):
    with TdmsWriter(path) as writer:
        for half in np.array_split(np.arange(ROWS), 2):
            writer.write_segment(
                [
                    ChannelObject(group, name, values[half], properties)
                    for group, channels in groups.items()
                    for name, values in channels.items()
                ]
            )


WRITERS = {
    "a.npz": lambda path, tree: np.savez(path, **tree),
    "a.mat": savemat,
    "v7.mat": lambda path, tree: savemat(path, tree, do_compression=True),
    "v4.mat": lambda path, tree: savemat(path, tree, format="4"),
    "v73.mat": lambda path, tree: write_hdf5(path, tree, matlab=True),
    "a.h5": write_hdf5,
}
TREES = {
    "vectors and time": ({"t": TIMES, "a": A, "b": B, "gains": np.ones(3)}, ("a", "b")),
    "time in ms": ({"a": A, "b": B, "time_ms": TIMES * 1e3}, ("a", "b")),
    "columns and a rate": ({"data": SIGNALS.T, "Fs": 50e3, "who": "a student"}, ("x1", "x2")),
    "rows and an interval": ({"data": SIGNALS, "dt": INTERVAL_S}, ("x1", "x2")),
    "time inside": ({"data": np.c_[TIMES, A, B]}, ("x1", "x2")),
    "a matrix and time": ({"time": TIMES, "volts": SIGNALS}, ("x1", "x2")),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("case", TREES)
def test_signals_and_rate_are_found_among_the_variables(tmp_path, name, case):
    tree, names = TREES[case]
    WRITERS[name](tmp_path / name, tree)
    capture = load(tmp_path / name)
    assert (capture.channel_names, capture.rate_hz) == (names, RATE_HZ)
    assert_signals(capture)


@pytest.mark.parametrize("name", ["a.mat", "v73.mat", "a.h5"])
def test_several_runs_need_a_choice(tmp_path, name):
    runs = {"one": {"a": A, "b": B, "fs": 50e3}, "two": {"a": B, "b": A, "t": TIMES * 2}}
    WRITERS[name](tmp_path / name, runs)
    with pytest.raises(AmbiguousFileError, match="`dataset`") as refusal:
        load(tmp_path / name)
    first, second = (load(tmp_path / name, dataset=choice) for choice in refusal.value.choices)
    assert (first.rate_hz, second.rate_hz) == (RATE_HZ, RATE_HZ / 2)
    assert_signals(first)
    assert_signals(load(tmp_path / name, dataset="/two"), [B, A])
    assert_signals(load(tmp_path / name, dataset="one.b"), [B])
    with pytest.raises(CaptureError, match="no dataset 'three'; its datasets are one/a"):
        load(tmp_path / name, dataset="three")


def test_one_runs_rate_is_not_lent_to_another(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"one": {"a": A, "fs": 50e3}, "two": {"a": B}})
    assert load(tmp_path / "a.h5", dataset="two").rate_hz is None


@pytest.mark.parametrize("kind", ["Channel", "Memory"])
def test_an_oscilloscopes_codes_are_scaled(tmp_path, kind):
    codes = np.int16(SIGNALS * 1000)
    with h5py.File(tmp_path / "scope.h5", "w") as file:
        for number, channel in enumerate(codes, start=1):
            group = file.create_group(f"Waveforms/{kind} {number}")
            group.attrs.update(XInc=INTERVAL_S, YInc=0.25, YOrg=1.0, YUnits="Volt")
            group[f"{kind} {number}Data"] = channel
    capture = load(tmp_path / "scope.h5")
    assert (capture.channel_names, capture.rate_hz) == ((f"{kind} 1", f"{kind} 2"), RATE_HZ)
    assert_signals(capture, codes * 0.25 + 1)


@pytest.mark.parametrize(
    "array",
    [
        SIGNALS,
        SIGNALS.T,
        SIGNALS.astype(">f8"),
        SIGNALS[None],
        np.c_[TIMES, A, B],
        np.rec.fromarrays([TIMES, A, B], names="t,x1,x2"),
    ],
    ids=range(6),
)
def test_npy_in_either_orientation(tmp_path, array):
    np.save(tmp_path / "a.npy", array)
    assert_signals(load(tmp_path / "a.npy"))


def test_long_arrays_stay_on_disk_until_read(tmp_path, monkeypatch):
    monkeypatch.setattr(variables, "_HELD_VALUES", 10)
    np.save(tmp_path / "a.npy", SIGNALS)
    write_hdf5(tmp_path / "a.h5", {"data": SIGNALS.T})
    write_tdms(tmp_path / "a.tdms", {"run": {"a": A, "b": B}})
    monkeypatch.setattr(npy, "HELD_BYTES", 40)
    monkeypatch.setattr(matlab, "HELD_BYTES", 40)
    np.savez_compressed(tmp_path / "a.npz", data=SIGNALS.T)
    savemat(tmp_path / "a.mat", {"fs": 5.0, "a": A, "b": np.float32(B), "phasor": A * 1j})
    captures = [load(tmp_path / f"a.{end}") for end in ("npy", "h5", "tdms", "npz", "mat")]
    for capture in captures:
        np.testing.assert_array_equal(capture.read(50, 70), np.float32(SIGNALS[:, 50:70]))
    np.save(tmp_path / "a.npy", -SIGNALS)
    savemat(tmp_path / "a.mat", {"fs": 5.0, "a": -A, "b": np.float32(-B)})
    (tmp_path / "a.h5").unlink()
    for name in ("a.npy", "a.mat"):
        os.utime(tmp_path / name, (0, 0))  # The clock may not have moved since the first save.
    for capture in (*captures[:2], captures[-1]):
        with pytest.raises(CaptureError, match="changed or gone"):
            capture.read(50, 70)


@pytest.mark.parametrize("layout", [{}, {"dtype": ">f4"}, {"compression": "gzip"}])
def test_hdf5_behind_a_user_block_in_any_layout(tmp_path, layout):
    with h5py.File(tmp_path / "a.h5", "w", userblock_size=512) as file:
        file.create_dataset("data", data=SIGNALS.T, **layout)
    assert_signals(load(tmp_path / "a.h5"))


def test_a_wav_is_still_found_from_another_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wavfile.write("a.wav", 48_000, np.float32(SIGNALS.T))
    capture = load("a.wav")
    monkeypatch.chdir(tmp_path.parent)
    assert_signals(capture)


def test_tdms_keeps_terminal_names_and_timing(tmp_path):
    path = tmp_path / "a.tdms"
    write_tdms(path, {"run": {"Dev1/ai0": A, "Dev1/ai1": B}}, wf_increment=INTERVAL_S)
    capture = load(path)
    assert (capture.channel_names, capture.rate_hz) == (("Dev1/ai0", "Dev1/ai1"), RATE_HZ)
    assert_signals(capture)
    assert_signals(load(path, dataset="Dev1/ai1"), [B])


def test_an_interrupted_tdms_gives_what_all_channels_have(tmp_path):
    write_tdms(tmp_path / "a.tdms", {"run": {"a": A, "b": B}})
    (tmp_path / "cut.tdms").write_bytes((tmp_path / "a.tdms").read_bytes()[: -10 * A.itemsize])
    capture = load(tmp_path / "cut.tdms")
    assert_signals(capture, SIGNALS[:, :-10])
    assert "middle of a block" in capture.notes[0].text


@pytest.mark.parametrize(
    ("dtype", "scale", "middle"), [("i2", 2**15, 0), ("u1", 128, 128), ("f4", 1, 0)]
)
def test_wav_is_read_as_fractions_of_full_scale(tmp_path, dtype, scale, middle):
    fractions = np.round(SIGNALS * 20) / 128
    wavfile.write(tmp_path / "a.wav", 44_100, (fractions.T * scale + middle).astype(dtype))
    capture = load(tmp_path / "a.wav")
    assert capture.rate_hz == 44_100
    assert_signals(capture, fractions)


def test_wav_of_24_bits(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 3, 48_000, 0, "NONE", ""))
        file.writeframes(
            b"".join(n.to_bytes(3, "little", signed=True) for n in (0, 2**22, -(2**21)))
        )
    assert_signals(load(tmp_path / "a.wav"), [[0, 0.5, -0.25]])


class _MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_pickled_objects_are_never_loaded(tmp_path):
    objects = np.array([_MakesAFolder(tmp_path / "ran")] * 3)
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", signals=SIGNALS, settings=objects)
    with pytest.raises(CaptureError):
        load(tmp_path / "a.npy")
    assert_signals(load(tmp_path / "a.npz"))
    assert not (tmp_path / "ran").exists()


def test_what_is_past_the_limits_or_no_signal_is_refused(tmp_path):
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file.create_dataset("x", (10**11,), "f4", chunks=True)
    np.save(tmp_path / "image.npy", np.random.default_rng(0).normal(size=(100, 100)))
    np.save(tmp_path / "complex.npy", A * 1j)
    np.save(tmp_path / "cube.npy", np.ones((4, 4, 4)))
    for name, message in {
        "long.h5": "the limit is 2,000,000,000",
        "image.npy": "limit is 64 channels",
        "complex.npy": "save real numbers",
        "cube.npy": r"shape \(4, 4, 4\)",
        "missing.csv": "no such file",
        "": "a folder",
    }.items():
        with pytest.raises(CaptureError, match=message):
            load(tmp_path / name)


@pytest.mark.parametrize("name", ["a.npz", "a.mat", "v7.mat", "a.h5"])
def test_a_file_that_was_cut_short_is_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path, {"a": A, "b": B})
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(CaptureError, match="damaged or cut short"):
        load(path)


def test_a_damaged_npy_gives_a_capture_or_one_line(tmp_path):
    np.save(tmp_path / "a.npy", SIGNALS)
    sound, random, outcomes = (tmp_path / "a.npy").read_bytes(), np.random.default_rng(0), set()
    for _ in range(60):
        (tmp_path / "a.npy").write_bytes(damaged(sound, random))
        try:
            outcomes.add(load(tmp_path / "a.npy").signals.ndim)
        except CaptureError:
            outcomes.add("refused")
    assert outcomes == {2, "refused"}


def test_a_spacing_is_the_sample_interval(tmp_path):
    write_hdf5(tmp_path / "a.h5", {"Data": A, "Spacing": [INTERVAL_S], "StartTime": [-1e-3]})
    capture = load(tmp_path / "a.h5")
    assert (capture.rate_hz, capture.info.settings["first_time_s"]) == (RATE_HZ, -1e-3)


def test_an_empty_string_is_no_damage(tmp_path):
    write_hdf5(tmp_path / "a.mat", {"x": A}, matlab=True)
    with h5py.File(tmp_path / "a.mat", "r+") as file:
        file["comment"] = np.uint64([0, 0])
        file["comment"].attrs.update(MATLAB_class=np.bytes_("char"), MATLAB_empty=np.uint8(1))
    assert_signals(load(tmp_path / "a.mat"), [A])


def test_a_struct_array_offers_the_same_choices_in_both_versions_of_mat(tmp_path):
    runs = [{"data": SIGNALS.T, "fs": 50e3}, {"data": -SIGNALS.T, "fs": 25e3}]
    savemat(tmp_path / "old.mat", {"runs": runs})
    write_hdf5(tmp_path / "new.mat", {"#refs#": dict(zip("ab", runs, strict=True))}, matlab=True)
    with h5py.File(tmp_path / "new.mat", "r+") as file:
        file.create_group("runs").attrs["MATLAB_class"] = np.bytes_("struct")
        for field in runs[0]:
            references = [[file[f"#refs#/{run}/{field}"].ref] for run in "ab"]
            file["runs"].create_dataset(field, data=references, dtype=h5py.ref_dtype)
    for name in ("old.mat", "new.mat"):
        with pytest.raises(AmbiguousFileError) as refusal:
            load(tmp_path / name)
        assert refusal.value.choices == ("runs/1/data", "runs/2/data")
        second = load(tmp_path / name, dataset="runs/2/data")
        assert second.rate_hz == 25e3
        assert_signals(second, -SIGNALS)


def write_started(path, late_us):
    start = np.datetime64("2024-05-06T07:08:09", "us")
    starts = {"a": start, "b": start + np.timedelta64(late_us, "us")}
    with TdmsWriter(path) as writer:
        for name, start in starts.items():
            timing = {"wf_start_time": start, "wf_increment": 1e-3}
            writer.write_segment([ChannelObject("run", name, A, timing)])
    return path


def test_channels_that_began_apart_are_lined_up(tmp_path):
    capture = load(write_started(tmp_path / "a.tdms", 30_250))
    assert_signals(capture, [A[30:], A[:-30]])
    assert [channel.skew_s for channel in capture.info.channels] == [0, 0.25e-3]
    assert "90 samples" in capture.notes[0].text
    with pytest.raises(CaptureError, match="began up to 5 s apart"):
        load(write_started(tmp_path / "b.tdms", 5_000_000))
    assert_signals(load(tmp_path / "b.tdms", time_unit="samples"), [A, A])
