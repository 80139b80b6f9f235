"""Tektronix TBS2000, MSO/DPO2000, MDO/MSO/DPO3000 and 4000, and the 2 to 6 Series."""

import math

from .dialect import MOST_POINTS, Dialect, State, Trace

_CHANNEL_SETTINGS = ("CH{n}:COUP DC", "CH{n}:SCA {volts}", "CH{n}:POS 0", "CH{n}:OFFS 0")


class TektronixMdo(Dialect):
    family = "Tektronix MDO3000/4000"
    models = r"TEKTRONIX,((MDO|MSO|DPO)[34]\d{3}|MDO3\d)(?!\d)"

    # With the automatic trigger, slow time bases roll.
    prepare_commands: tuple[str, ...] = ("*CLS", "HEAD 0", "TRIG:A:MOD NORM", "ACQ:MOD HIR")
    channel_commands = ("SEL:CH{n} ON", *_CHANNEL_SETTINGS)
    channel_off_command = "SEL:CH{n} OFF"
    probe_query = "CH{n}:PRO:GAIN?"
    timing_commands = ("HOR:RECO {depth}", "HOR:SCA {seconds}")
    arm_commands = ("ACQ:STATE 0", "ACQ:STOPA SEQ", "ACQ:STATE 1")
    force_command = "TRIG FORC"
    depths: tuple[int, ...] = (1_000, 10_000, 100_000, 1_000_000, 10_000_000)
    time_steps: tuple[float, ...] = (1, 2, 4)
    half_height_divisions = 5.0
    scale_prefix = "WFMO"

    def probe_factor(self, channel: int) -> float | None:
        gain = super().probe_factor(channel)
        return 1 / gain if gain else None

    def state(self) -> State:
        if self.link.number("ACQ:STATE?") == 0:
            return "stopped"
        return "waiting" if self.link.ask("TRIG:STATE?").upper().startswith("REA") else "busy"

    def download(self, channel: int) -> Trace:
        link = self.link
        points = round(link.number("HOR:RECO?"))
        # The window that is sent does not follow the record length by itself.
        window = ("DAT:STAR 1", f"DAT:STOP {points}")
        link.write(f"DAT:SOU CH{channel}", "DAT:ENC SRI", "DAT:WID 2", *window)
        # Asked singly, because the whole preamble's fields differ from model to model.
        interval_s, volts_per_code, zero_code, offset_v = self._scale()
        codes = self.read_whole(points, "<i2", "CURV?")
        return Trace(codes, interval_s, volts_per_code, zero_code, offset_v)

    def _scale(self) -> list[float]:
        fields = ("XINCR", "YMULT", "YOFF", "YZERO")
        return [self.link.number(f"{self.scale_prefix}:{field}?") for field in fields]


class TektronixTbs2000(TektronixMdo):
    family = "Tektronix TBS2000"
    models = r"TEKTRONIX,TBS2\d{3}"

    depths = (2_000, 20_000, 200_000, 2_000_000, 20_000_000)
    scale_prefix = ""

    def _scale(self) -> list[float]:
        if not self.scale_prefix:
            # Tektronix's own example for these models uses the older of the two names.
            is_new = self.link.optional_number("WFMO:YMULT?") is not None
            self.scale_prefix = "WFMO" if is_new else "WFMPRE"
        return super()._scale()


class TektronixDpo2000(TektronixMdo):
    family = "Tektronix MSO/DPO2000"
    models = r"TEKTRONIX,(MSO|DPO)2\d{3}"

    prepare_commands = ("*CLS", "HEAD 0", "TRIG:A:MOD NORM", "ACQ:MOD SAM", "DAT:RESO FULL")
    depths = (100_000, 1_000_000)


class TektronixSeries(TektronixMdo):
    family = "Tektronix 2/4/5/6 Series"
    models = r"TEKTRONIX,MSO[2456]\d(?!\d)"

    channel_commands = ("DIS:GLO:CH{n}:STATE ON", *_CHANNEL_SETTINGS)
    channel_off_command = "DIS:GLO:CH{n}:STATE OFF"
    depths = (MOST_POINTS,)
    time_steps = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 6, 8)

    def set_timing(self, span_s: float, rate_hz: float) -> None:
        """These take a rate, but move it to the nearest that they have, which may be lower."""
        link = self.link
        link.write("HOR:MODE MAN")
        for factor in (1, 1.25, 2, 2.5, 5):
            link.write(f"HOR:MODE:SAMPLER {rate_hz * factor:g}")
            granted_hz = link.number("HOR:MODE:SAMPLER?")
            if granted_hz >= rate_hz:
                break
        link.write(f"HOR:MODE:RECO {math.ceil(round(span_s * granted_hz, 6))}")
