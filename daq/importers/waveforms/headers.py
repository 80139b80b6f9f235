"""What a waveform's header says and RigolWFM's channels leave out: units, names and segments."""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from ...errors import CaptureError
from .. import labels

_HEAD_BYTES = 8192


@dataclass(frozen=True, slots=True)
class HeaderFacts:
    """`None` leaves the matter to the library."""

    name: str | None = None
    unit: str | None = None
    axis_unit: str = ""
    segments: int = 1
    remarks: tuple[str, ...] = ()


def read_header_facts(path: Path, model: str) -> HeaderFacts:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    match model:
        case "ISF":
            return _isf(head, path)
        case "Tek" if b"WFM#" in head[:8]:
            return _tektronix(head)
        case "LeCroy":
            return _lecroy(head[head.index(b"WAVEDESC") :])
        case "Keysight":
            waveforms = _parsed("agilent_agxx_bin", path.read_bytes()).waveforms
            return HeaderFacts(
                axis_unit="Hz" * all(w.wfm_header.x_units.name == "hz" for w in waveforms)
            )
        case "Z":
            # The converter's gain and zero differ from unit to unit, and are not in the file.
            remark = (
                "A Rigol DS1000Z .wfm lacks the oscilloscope's calibration, so its samples are in "
                "arbitrary units. Times and shapes are right; for volts, save a CSV."
            )
            return HeaderFacts(unit="a.u.", remarks=(remark,))
    return HeaderFacts()


def _isf(head: bytes, path: Path) -> HeaderFacts:
    preamble, _, curve = head.decode("latin_1").partition(":CURV")

    def field(short_name: str) -> str:
        found = re.search(rf'(?i)(?:^|[:;]){short_name}\w* "?([^";]*)', preamble)
        return found[1] if found else ""

    # The library takes every curve for signed integers.
    if field("ENC").upper().startswith("ASC") or field("BN_F").upper() in ("RP", "FP"):
        raise CaptureError(
            "it is a Tektronix ISF whose samples are not signed integers; save a CSV"
        )
    length = curve.partition("#")[2]
    if int(length[1:][: int(length[0])]) + len(preamble) > path.stat().st_size:
        raise EOFError("its curve ends early")
    names = re.findall(rb'(?i)[:;]WFID? "(\w+),', path.read_bytes())
    name, *others = dict.fromkeys([found.decode().upper() for found in names] or [""])
    remarks = [f"Only {name} is read; save {', '.join(others)} apart."] if others else []
    if field("PT_F").upper() == "ENV":
        remarks.append("It is an envelope; each sample is the mean of a minimum and a maximum.")
    unit = labels.unit_symbol(field("YUN")) or None
    return HeaderFacts(name, unit, field("XUN"), remarks=tuple(remarks))


def _tektronix(head: bytes) -> HeaderFacts:
    version, order = "001" if b"#001" in head[:10] else "002", "le" if head[0] == 0x0F else "be"
    file = _parsed(f"tektronix_wfm_{version}_{order}_wfm", head)
    header, name = file.wfm_header, _text(file.static_file_info.waveform_label)
    return HeaderFacts(name, _text(header.exp_dim1.units) or None, _text(header.imp_dim1.units))


def _lecroy(head: bytes) -> HeaderFacts:
    version, order = "1_0" if b"LECROY_1_0" in head[:32] else "2_3", "le" if head[34] else "be"
    header = _parsed(f"lecroy_{version}_{order}_trc", head).wavedesc
    unit = _text(header.vert_unit) or None
    return HeaderFacts(None, unit, _text(header.hor_unit), max(header.subarray_count, 1))


def _parsed(module: str, data: bytes) -> Any:
    """The library has a module for each layout, with a class of the same name."""
    parser = getattr(import_module(f"RigolWFM.{module}"), module.title().replace("_", ""))
    return parser.from_bytes(data)


def _text(field: bytes) -> str:
    return labels.unit_symbol(field.partition(b"\0")[0].decode("latin_1"))
