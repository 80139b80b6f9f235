"""Siglent SDS2000X Plus, the HD models and SDS5000X and up, which speak the newer dialect."""

import struct
from types import MappingProxyType

from ..link import BadReplyError
from .dialect import CHANNEL_SETTINGS, Dialect, Trace

# From byte 156: volts a division, offset, codes a division. At 172: bits. At 328: probe factor.
_DESCRIPTOR = struct.Struct("<156x3f4xh154xf")
_FIRST_PAGE = 1000


class Siglent(Dialect):
    family = "Siglent SDS HD/Plus"
    models = r"SIGLENT[^,]*,SDS(\d+X?(HD|PLUS)|[567]\d{3})"

    channel_commands = (":CHAN{n}:SWIT ON", *CHANNEL_SETTINGS)
    channel_off_command = ":CHAN{n}:SWIT OFF"
    # The depth can be changed only with the automatic trigger.
    timing_commands = (
        ":TRIG:MODE AUTO",
        ":ACQ:MMAN FMDepth",
        ":ACQ:MDEP {depth}",
        ":TIM:SCAL {seconds}",
        ":ACQ:MODE YT",
    )
    arm_commands = (":TRIG:MODE SINGLE",)
    force_command = ":TRIG:MODE FTRIG"
    state_query = ":TRIG:STAT?"
    states = MappingProxyType({"READY": "waiting", "STOP": "stopped", "FSTOP": "stopped"})
    depths = (10_000, 100_000, 1_000_000, 10_000_000)
    command_gap_s = 0.05

    def spell_depth(self, points: int) -> str:
        return f"{points / 1e6:g}M" if points >= 1e6 else f"{points / 1e3:g}k"

    def set_timing(self, span_s: float, rate_hz: float) -> None:
        """Models and channel modes have other depths, and ignore one that is not theirs."""
        super().set_timing(span_s, rate_hz)
        least = span_s * rate_hz * (1 - 1e-9)
        others = sorted(round(depth * step) for depth in self.depths for step in (1.25, 2, 2.5))
        for depth in (depth for depth in others if depth >= least):
            granted = self.link.optional_number(":ACQ:MDEP?")
            if granted is None or least <= granted <= 10 * max(least, self.depths[0]):
                break
            self.link.write(f":ACQ:MDEP {self.spell_depth(depth)}")

    def download(self, channel: int) -> Trace:
        link = self.link
        link.write(f":WAV:SOUR C{channel}", ":WAV:INT 1", ":WAV:STAR 0")
        width = 2 if self._descriptor()[3] > 8 else 1
        link.write(f":WAV:WIDT {'WORD' if width == 2 else 'BYTE'}")
        # Asked again, because the codes a division follow the width.
        volts_per_division, offset_v, codes_per_division, _, probe = self._descriptor()
        # The descriptor has the interval too, but only to seven digits.
        rate_hz, points = link.number(":ACQ:SRAT?"), round(link.number(":ACQ:POIN?"))
        page_points = round(link.number(":WAV:MAXP?"))
        if not (rate_hz and codes_per_division):
            raise BadReplyError("it reports a rate or a scale of zero")
        header_unit = 0

        def size(declared: int) -> int:
            # Some firmware counts samples in the header, not bytes. A deep page may come short,
            # so only the small first one tells which.
            nonlocal header_unit
            header_unit = header_unit or (width if declared == min(_FIRST_PAGE, points) else 1)
            return declared * header_unit

        def page(start: int) -> bytes:
            count = min(page_points if start else _FIRST_PAGE, points - start)
            link.write(f":WAV:POIN {count}", f":WAV:STAR {start}")
            return link.block(":WAV:DATA?", size)

        codes = self.read_codes(points, f"<i{width}", page)
        volts_per_code = probe * volts_per_division / codes_per_division
        return Trace(codes, 1 / rate_hz, volts_per_code, offset_v=-probe * offset_v)

    def _descriptor(self) -> tuple[float, ...]:
        block = self.link.block(":WAV:PRE?")
        if len(block) < _DESCRIPTOR.size:
            raise BadReplyError(f"its preamble had only {len(block)} bytes")
        return _DESCRIPTOR.unpack_from(block)
