"""A source and a coupler that do as a test tells them."""

import time
from queue import Empty, SimpleQueue

import numpy as np

from twinscope.daq.stream import Block, Channel, StreamInfo

RATE_HZ = 1000.0


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def ramp(first, samples, **fields):
    """A block whose first channel counts the source's samples, and whose second is its negative."""
    count = np.arange(first, first + samples, dtype=np.float32)
    return Block(first, np.array([count, -count]), **fields)


class ScriptedSource:
    """Each item is a block to give, an error to raise, or a function to call in `read`."""

    def __init__(self, *items, rate_hz=RATE_HZ):
        self.info = StreamInfo(rate_hz, (Channel("a"), Channel("b")), "the script")
        self.start_errors = []
        self.starts = 0
        self.open = False
        self._items = SimpleQueue()
        self.feed(*items)

    def feed(self, *items):
        for item in items:
            self._items.put(item)

    def start(self, settings):
        if self.start_errors:
            raise self.start_errors.pop(0)
        self.starts += 1
        self.open = True
        return self.info

    def read(self, timeout_s):
        try:
            item = self._items.get(timeout=0.005)
        except Empty:
            return None
        if isinstance(item, BaseException):
            raise item
        return item() if callable(item) else item

    def close(self):
        self.open = False


class ScriptedCoupler:
    description = "the script"

    def __init__(self, *, by_hand=False, settle_s=0.05):
        self.by_hand, self.settle_s = by_hand, settle_s
        self.values = []
        self.error = None
        self.closed = False

    def check(self, resistance_ohm):
        if resistance_ohm < 1000:
            raise ValueError("too strong")

    def set_resistance(self, resistance_ohm):
        if self.error:
            raise self.error
        self.values.append(resistance_ohm)
        return resistance_ohm

    def close(self):
        self.closed = True
