"""The options that shape a reading, given to every command that takes readings."""

from typing import TYPE_CHECKING

from . import options
from .bundles import with_options

if TYPE_CHECKING:
    from ..analysis.workflows.reading import ReadingSettings


def _reading_settings(
    method: options.Method = "calibrated",
    threshold: options.Threshold = None,
    ratio: options.Ratio = None,
    delays: options.Delays = None,
    theiler: options.Theiler = None,
) -> "ReadingSettings":
    from ..analysis.workflows.reading import ReadingSettings, parse_delays

    return ReadingSettings(method, threshold, ratio, parse_delays(delays or ""), theiler)


with_reading_options = with_options("settings", _reading_settings)
