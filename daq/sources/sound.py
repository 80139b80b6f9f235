"""A sound card's stereo input as a source. It has no calibration, so its samples are not volts."""

import math
import queue
import threading
import time
import warnings
from typing import Any

import numpy as np

from ..errors import InstrumentError, StreamInterruptedError
from ..stream import Block, Channel, StreamInfo, Volts
from .portaudio import close_input, open_input
from .resample import Resampler
from .source import SourceSettings

FULL_SCALE = "FS"
"""The unit of the samples: the card clips at ±1 FS."""
LOWER_THE_LEVEL = "Turn the recording level down in the system's sound settings, or divide more."
MOST_WAITING_BLOCKS = 400
STALL_S = 2.0
"""A longer pause counts as an overrun: a sound server drops what it cannot hold, with no flag."""
SILENCE_S = 5.0
"""A card that sends nothing for so long has stopped."""

_CHANNELS = tuple(Channel(name, FULL_SCALE, -1.0, 1.0) for name in ("left", "right"))
_FIRST_LOOK_S = 0.2
_CLIPPING_LEVEL = 0.995
_MOST_CLIPPED = 0.001


class SoundSource:
    """Written as the input's name, a part of it, or nothing for the system's default input."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._run: _Run | None = None

    def start(self, settings: SourceSettings) -> StreamInfo:
        self.close()
        self._run = run = _Run(self._name, settings.rate_hz)
        try:
            return run.check_input()
        except BaseException:
            self.close()
            raise

    def read(self, timeout_s: float) -> Block | None:
        if (run := self._run) is None:
            raise InstrumentError("The sound input is closed.")
        return run.read(timeout_s)

    def close(self) -> None:
        run, self._run = self._run, None
        if run:
            run.close()


class _Run:
    """PortAudio's thread only queues blocks, so that a slow reader does not make it overrun."""

    def __init__(self, name: str, rate_hz: float) -> None:
        import scipy.signal  # noqa: F401  (Loaded now: it would hold up the card's thread.)

        self._blocks: queue.SimpleQueue[Volts | None] = queue.SimpleQueue()
        self._has_overrun = self._is_stereo = self._has_clipped = False
        self._closed = threading.Event()
        self._queued_at = math.inf
        self._first: Volts | None = None
        self._next_sample, self._asked_hz = 0, rate_hz
        self._card, self._stream = open_input(name, self._queue)
        self._native_hz = float(round(self._stream.samplerate))
        self._resampler = Resampler(self._native_hz, min(rate_hz, self._native_hz))
        self._heard_at = time.monotonic()

    def check_input(self) -> StreamInfo:
        """Listen for a moment, so that a wrong input is refused before anything is recorded."""
        parts: list[Volts] = []
        while sum(part.shape[1] for part in parts) < _FIRST_LOOK_S * self._native_hz:
            if (part := self._take(0.1)) is not None:
                parts.append(part)
        self._first = first = np.concatenate(parts, axis=1)
        rate_hz, remarks = self._resampler.rate_hz, self._judge(first)
        if not first.any():
            remarks.append("The sound input is silent. Check that it is not muted.")
        if rate_hz != self._asked_hz:
            remarks.append(f"The sound card gives {rate_hz:.10g} S/s, not {self._asked_hz:.10g}.")
        snapshot = {
            "driver": "PortAudio",
            "requested_rate_hz": self._asked_hz,
            "native_rate_hz": self._native_hz,
            "resampled": rate_hz != self._native_hz,
            "remarks": remarks,
        }
        return StreamInfo(rate_hz, _CHANNELS, f"Sound card ({self._card.name})", False, snapshot)

    def read(self, timeout_s: float) -> Block | None:
        native, self._first = self._first, None
        if native is None:
            if (native := self._take(timeout_s)) is None:
                return None
            for remark in self._judge(native):
                warnings.warn(remark, stacklevel=1)
        samples = self._resampler.push(native)
        first_sample, self._next_sample = self._next_sample, self._next_sample + samples.shape[1]
        return Block(first_sample, samples) if samples.size else None

    def close(self) -> None:
        self._closed.set()
        close_input(self._stream)

    def _queue(self, frames: Volts, _count: int, _times: Any, status: Any) -> None:
        if self._has_overrun:
            return
        now = time.monotonic()
        is_late = now - self._queued_at > STALL_S or self._blocks.qsize() >= MOST_WAITING_BLOCKS
        self._has_overrun = is_late or status.input_overflow
        self._queued_at = self._queued_at if self._has_overrun else now
        self._blocks.put(None if self._has_overrun else frames.T.copy())

    def _take(self, timeout_s: float) -> Volts | None:
        name = self._card.name
        try:
            block = self._blocks.get(timeout=timeout_s)
        except queue.Empty:
            if self._closed.is_set() or time.monotonic() - self._heard_at > SILENCE_S:
                raise StreamInterruptedError(
                    f"The sound input {name} has stopped. Check that its card is plugged in."
                ) from None
            return None
        if block is None:
            error = StreamInterruptedError(f"Samples from {name} were lost in a buffer overrun.")
            error.lost_at = self._queued_at
            raise error
        self._heard_at = time.monotonic()
        return block

    def _judge(self, native: Volts) -> list[str]:
        """Refuse a copied channel, which would read as complete synchronization."""
        # Two converters never agree to the bit, since each has its own noise.
        self._is_stereo = self._is_stereo or not np.array_equal(*native)
        if not self._is_stereo and np.ptp(native) > 0:
            raise InstrumentError(
                f"Both channels of the sound input {self._card.name} are identical: it is a mono "
                "input, as most microphone sockets are. Use a stereo line input, and set it to "
                "two channels in the system's sound settings."
            )
        if self._has_clipped or np.mean(np.abs(native) > _CLIPPING_LEVEL) < _MOST_CLIPPED:
            return []
        self._has_clipped = True
        return [f"The sound input clips. {LOWER_THE_LEVEL}"]
