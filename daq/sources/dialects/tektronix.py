"""Tektronix TBS1000C and 2000, MSO/DPO2000, MDO/MSO/DPO3000 and 4000, and the 2 to 6 Series."""

import math

from .dialect import MOST_POINTS, Dialect, State, Trace
from .panel import Command, Setting

_ERROR_BITS = 0b111100  # Of *ESR?: query, device, execution and command error.
_PREPARE = (
    "ACQ:STATE 0",  # *OPC? would wait for a shot that was left armed.
    "HEAD 0",
    Setting("TRIG:A:MOD NORM"),  # With the automatic trigger, slow time bases roll.
    Setting("HOR:DEL:MOD 0", optional=True),
)
_ONE_SHOT = (
    Setting("ACQ:FASTA:STATE 0", optional=True),
    Setting("ACQ:SEQ:NUMSEQ 1", optional=True),
)
_CHANNEL_SETTINGS = (
    Setting("CH{n}:TER 1E6", optional=True),
    Setting("CH{n}:COUP DC"),
    Setting("CH{n}:INV OFF", optional=True),  # Early firmware of the 4 to 6 Series cannot invert.
    Setting("CH{n}:SCA {volts}"),
    "CH{n}:POS 0",
    "CH{n}:OFFS 0",
)


class TektronixMdo(Dialect):
    family = "Tektronix MDO3000/4000"
    models = r"TEKTRONIX,((MDO|MSO|DPO)[34]\d{3}|MDO3\d)(?!\d)"

    completion_query = "*OPC?"
    prepare_commands: tuple[Command, ...] = (*_PREPARE, *_ONE_SHOT, Setting("ACQ:MOD HIR"))
    channel_commands = (Setting("SEL:CH{n} ON"), *_CHANNEL_SETTINGS)
    channel_off_command = "SEL:CH{n} OFF"
    probe_query = "CH{n}:PRO:GAIN?"
    probe_command = "CH{n}:PRO:GAIN {gain}"
    timing_commands = ("HOR:RECO {depth}", "HOR:SCA {seconds}")
    arm_commands = ("ACQ:STATE 0", "ACQ:STOPA SEQ", "ACQ:STATE 1")
    force_command = "TRIG FORC"
    depths: tuple[int, ...] = (1_000, 10_000, 100_000, 1_000_000, 10_000_000)
    time_steps: tuple[float, ...] = (1, 2, 4)
    half_height_divisions = 5.0
    scale_prefix = "WFMO"
    code_bytes = 2

    def read_errors(self) -> str:
        status = round(self.link.number("*ESR?")) & _ERROR_BITS
        return (self.link.ask_if_known("ALLEV?") or f"status {status}")[:160] if status else ""

    def probe_factor(self, channel: int) -> float | None:
        gain = super().probe_factor(channel)
        return 1 / gain if gain else None

    def state(self) -> State:
        if self.link.number("ACQ:STATE?") == 0:
            return "stopped"
        return "waiting" if self.link.ask("TRIG:STATE?").upper().startswith("REA") else "busy"

    def download(self, channel: int) -> Trace:
        transfer = (f"DAT:SOU CH{channel}", "DAT:ENC SRI", f"DAT:WID {self.code_bytes}")
        self.panel.apply(*map(Setting, transfer))
        points = self._select_record()
        # Asked singly, because the whole preamble's fields differ from model to model.
        interval_s, volts_per_code, zero_code, offset_v = self._scale()
        codes = self.read_whole(points, f"<i{self.code_bytes}", "CURV?")
        return Trace(codes, interval_s, volts_per_code, zero_code, offset_v)

    def _select_record(self) -> int:
        """The window that is sent does not follow the record length by itself."""
        points = round(self.link.number("HOR:RECO?"))
        self.panel.apply("DAT:STAR 1", f"DAT:STOP {points}")
        return points

    def _scale(self) -> list[float]:
        fields = ("XINCR", "YMULT", "YOFF", "YZERO")
        return [self.link.number(f"{self.scale_prefix}:{field}?") for field in fields]


class TektronixTbs2000(TektronixMdo):
    family = "Tektronix TBS2000"
    models = r"TEKTRONIX,TBS2\d{3}"

    prepare_commands: tuple[Command, ...] = (*_PREPARE, Setting("ACQ:MOD HIR"))
    depths: tuple[int, ...] = (2_000, 20_000, 200_000, 2_000_000, 20_000_000)
    code_bytes = 1  # Its data have 8 bits, and two bytes can come swapped.
    scale_prefix = ""

    def _scale(self) -> list[float]:
        if not self.scale_prefix:
            # Tektronix's own example for these models uses the older of the two names.
            is_new = self.link.optional_number("WFMO:YMULT?") is not None
            self.scale_prefix = "WFMO" if is_new else "WFMPRE"
        return super()._scale()


class TektronixTbs1000c(TektronixTbs2000):
    family = "Tektronix TBS1000C"
    models = r"TEKTRONIX,TBS1\d{3}C"

    prepare_commands = (*_PREPARE, Setting("ACQ:MOD SAM"))
    depths = (2_000, 20_000)
    divisions = 16  # In the record; the screen shows 15.


class TektronixDpo2000(TektronixMdo):
    family = "Tektronix MSO/DPO2000"
    models = r"TEKTRONIX,(MSO|DPO)2\d{3}"

    prepare_commands = (*_PREPARE, Setting("ACQ:MOD SAM"))
    depths = (100_000, 1_000_000)

    def _select_record(self) -> int:
        """A record can be a quarter longer than its nominal length."""
        self.panel.apply(Setting("DAT:RESO FULL"))
        # Which of the two kinds of samples there are depends on the record. The third is min/max.
        offered = self.link.ask_if_known("DAT:COMP:AVAIL?") or "SINGULAR_YT"
        composition = "SINGULAR_YT" if "SINGULAR" in offered.upper() else "COMPOSITE_YT"
        self.panel.apply(Setting(f"DAT:COMP {composition}"), "DAT:STAR 1", "DAT:STOP 1250000")
        points = self.link.optional_number("WFMO:NR_P?")
        return round(points or self.link.number("HOR:RECO?"))


class TektronixSeries(TektronixMdo):
    family = "Tektronix 2/4/5/6 Series"
    models = r"TEKTRONIX,MSO[2456]\d(?!\d)"

    prepare_commands = (
        *TektronixMdo.prepare_commands,
        Setting("HOR:FAST:STATE 0", optional=True),
        Setting("DAT:RESAMPLE 1", optional=True),
    )
    channel_commands = (Setting("DIS:GLO:CH{n}:STATE ON"), *_CHANNEL_SETTINGS)
    probe_command = "CH{n}:PROBEF:EXTA {factor}"
    channel_off_command = "DIS:GLO:CH{n}:STATE OFF"
    depths = (MOST_POINTS,)
    time_steps = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)

    def probe_factor(self, channel: int) -> float | None:
        """These sense their own probes. The factor that is set by hand comes on top."""
        external = self.link.optional_number(f"CH{channel}:PROBEF:EXTA?")
        return (super().probe_factor(channel) or 1) * (external or 1)

    def set_probe_factor(self, channel: int, factor: float) -> None:
        super().set_probe_factor(channel, factor / (super().probe_factor(channel) or 1))

    def set_timing(self, span_s: float, rate_hz: float) -> None:
        """These take a rate, but move it to the nearest that they have, which may be lower."""
        self.panel.apply(Setting("HOR:MODE MAN"))
        for factor in (1, 1.25, 2, 2.5, 5):
            self.panel.apply(f"HOR:MODE:SAMPLER {rate_hz * factor:g}")
            granted_hz = self.link.number("HOR:MODE:SAMPLER?")
            if granted_hz >= rate_hz:
                break
        self.panel.apply(f"HOR:MODE:RECO {math.ceil(round(span_s * granted_hz, 6))}")
