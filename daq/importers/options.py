"""What a user can say about a file that does not say it itself."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import CaptureError


@dataclass(frozen=True, slots=True)
class ImportOptions:
    """The keywords of `load`, which explains them. `None` leaves the matter to the file."""

    rate_hz: float | None = None
    time_column: str | int | None = None
    time_unit: str | None = None
    dataset: str | None = None
    decimal: str | None = None
    scale: float | None = None

    def __post_init__(self) -> None:
        for keyword, value in (("rate_hz", self.rate_hz), ("scale", self.scale)):
            if value is not None and not 0 < value < math.inf:
                raise CaptureError(f"`{keyword}` must be above zero and finite, not {value:g}")
        if self.decimal not in (None, ".", ",", "point", "comma"):
            raise CaptureError(f"`decimal` must be point or comma, not {self.decimal!r}")

    def refuse(self, *keywords: str, because: str) -> None:
        """Raise if any of these options was given, since this file cannot follow it."""
        for keyword in keywords:
            if getattr(self, keyword) is not None:
                raise CaptureError(f"{because}; leave out `{keyword}`")

    @property
    def decimal_mark(self) -> str | None:
        return self.decimal and ("." if self.decimal in (".", "point") else ",")


class AmbiguousFileError(CaptureError):
    """A file has more than one reading. Giving `load` the keyword `option` settles it."""

    def __init__(self, message: str, option: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)
        """The values that `option` may take; empty if it takes a number."""
