"""Finds sound cards, and opens their inputs, through the sounddevice package."""

import gc
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from weakref import WeakSet

from ..errors import InstrumentError

# How long the card can wait for a busy computer. The default is a few hundredths of a second.
_BUFFER_S = 0.5
_BLOCK_S = 0.05

_lock = threading.RLock()
_streams: WeakSet[Any] = WeakSet()


@dataclass(frozen=True, slots=True)
class SoundInput:
    index: int
    name: str
    channels: int
    rate_hz: float
    is_default: bool


def sound_inputs() -> list[SoundInput]:
    """List the inputs, the default first. Windows offers each in four ways; one is enough."""
    with _lock:
        sounddevice = _sounddevice()
        # PortAudio sees a card that was plugged in only if it starts anew, which ends all streams.
        if not _has_open_streams(sounddevice):
            sounddevice._terminate()
            sounddevice._initialize()
        default, host = sounddevice.default.device["input"], sounddevice.default.hostapi
        inputs = [
            SoundInput(
                card["index"],
                card["name"].strip(),
                card["max_input_channels"],
                card["default_samplerate"],
                card["index"] == default,
            )
            for card in sounddevice.query_devices()
            if card["max_input_channels"] and card["hostapi"] == host
        ]
    return sorted(inputs, key=lambda each: not each.is_default)


def open_input(name: str, on_block: Callable[..., None]) -> tuple[SoundInput, Any]:
    """Start a stereo stream from the input of that name, or part of a name, or the default."""
    with _lock:
        card, sounddevice = _choose(name, sound_inputs()), _sounddevice()
        stream = None
        try:
            stream = sounddevice.InputStream(
                card.rate_hz,
                round(card.rate_hz * _BLOCK_S),
                card.index,
                channels=2,
                dtype="float32",
                latency=_BUFFER_S,
                callback=on_block,
                dither_off=True,
            )
            _streams.add(stream)
            stream.start()
        except sounddevice.PortAudioError as error:
            if stream is not None:
                stream.close()
            raise InstrumentError(
                f"The sound input {card.name} cannot be opened ({error}). Close other programs "
                "that use it, and allow this one the microphone in the system's privacy settings."
            ) from error
    return card, stream


def close_input(stream: Any) -> None:
    with _lock:
        stream.close(ignore_errors=True)


def _has_open_streams(sounddevice: Any) -> bool:
    """sounddevice keeps no list of streams, so a user's own are sought among all objects."""
    theirs = (each for each in gc.get_objects() if issubclass(type(each), sounddevice._StreamBase))
    return not all(stream.closed for stream in (*_streams, *theirs))


def _choose(name: str, inputs: list[SoundInput]) -> SoundInput:
    if not inputs:
        raise InstrumentError("This computer has no sound input. Plug in a USB sound card.")
    exact = [each for each in inputs if name.lower() in (each.name.lower(), str(each.index))]
    found = exact or [each for each in inputs if name.lower() in each.name.lower()]
    if not found or (name and not exact and len(found) > 1):
        raise InstrumentError(
            f"{'Several sound inputs are' if found else 'No sound input is'} called {name!r}. "
            f"Write one of: {'; '.join(f'sound:{each.name}' for each in found or inputs)}"
        )
    if found[0].channels < 2:
        raise InstrumentError(
            f"The sound input {found[0].name} is mono, and two circuits need two channels. Use a "
            "stereo line input, as on a USB sound card; `twinscope devices` lists the inputs."
        )
    return found[0]


def _sounddevice() -> Any:
    try:
        import sounddevice
    except OSError as error:  # Its wheels bring PortAudio along, but for Linux.
        raise InstrumentError(
            "Sound cards need the PortAudio library. Install the package libportaudio2 (Debian, "
            "Ubuntu) or portaudio (Fedora, Arch)."
        ) from error
    except Exception as error:  # The import starts PortAudio, which may find no sound server.
        raise InstrumentError(
            f"PortAudio does not start ({error}). Check the sound system."
        ) from error
    return sounddevice
