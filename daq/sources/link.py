"""A conversation with a SCPI instrument over VISA: commands, numbers and binary blocks."""

import re
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import pyvisa
from pyvisa.constants import StatusCode
from pyvisa.resources import MessageBasedResource, SerialInstrument, TCPIPSocket

from ..errors import InstrumentError, StreamInterruptedError

REPLY_TIMEOUT_S = 5.0
BLOCK_TIMEOUT_S = 10.0
OPTIONAL_TIMEOUT_S = 1.0

_LONGEST_LINE = 4096
_LONGEST_BLOCK = 64_000_000
_NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)([umkKMG]?)[A-Za-z/]*")
_PREFIXES = {"": 1.0, "u": 1e-6, "m": 1e-3, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9}


class BadReplyError(InstrumentError):
    """A reply is missing or unusable, though the instrument may still be there."""


class Link:
    """An open VISA resource that has answered `*IDN?`. Every error names the resource."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        self.command_gap_s = 0.0
        """A pause before each command, for instruments that choke on a quick succession."""
        self._session = _open(resource)
        self._is_closed = False
        self._is_known: dict[str, bool] = {}
        # These carry bare bytes; the other kinds of resource mark the end of each message.
        self._is_stream = isinstance(self._session, TCPIPSocket | SerialInstrument)
        try:
            # A DSO-X 2000 takes about 10 s over its first reply on a new connection.
            self.identity = self.ask("*IDN?", 2.5 * REPLY_TIMEOUT_S)
        except InstrumentError as error:
            self.close()
            raise InstrumentError(
                f"Nothing answers at the VISA resource {resource} ({_one_line(error.__cause__)}). "
                "Check the address, the port and the cable, and that no other program is connected."
            ) from error

    def write(self, *commands: str) -> None:
        for command in commands:
            if not (command.isascii() and command.isprintable()):
                raise ValueError(f"{command!r} is not one line of plain text, so it was not sent.")
            time.sleep(self.command_gap_s)
            with self._exchange(command, REPLY_TIMEOUT_S):
                self._session.write(command)

    def ask(self, query: str, timeout_s: float | None = None) -> str:
        self.write(query)
        with self._exchange(query, timeout_s or REPLY_TIMEOUT_S):
            # A binary block may have left up to two line ends behind.
            return self._line() or self._line() or self._line()

    def number(self, query: str) -> float:
        reply = self.ask(query)
        value = parse_number(reply)
        if value is None:
            raise BadReplyError(f"{self.resource} answered {query} with {reply[:40]!r}")
        return value

    def optional_number(self, query: str) -> float | None:
        """Like `ask_if_known`, for a number."""
        return parse_number(self.ask_if_known(query) or "")

    def ask_if_known(self, query: str) -> str | None:
        """Return `None` if the firmware lacks the query, which is then not sent again.

        A busy instrument may drop a query, so only two silences show that.
        """
        header = re.sub(r"\d", "", query)  # The same for every channel.
        is_known = self._is_known.get(header)
        for _ in range(0 if is_known is False else 2):
            try:
                reply = self.ask(query, None if is_known else OPTIONAL_TIMEOUT_S)
            except BadReplyError:
                self.resynchronize()
                continue
            self._is_known[header] = True
            return reply
        if is_known:
            raise BadReplyError(f"{self.resource} no longer answers {query}")
        self._is_known[header] = False
        return None

    def block(self, query: str, size: Callable[[int], int] = int) -> bytes:
        """Read a definite-length block by its length: the data may hold any byte.

        `size` turns the length in the header into bytes, for firmware that counts otherwise.
        """
        self.write(query)
        received = bytearray()

        def take(count: int) -> bytes:
            while len(received) < count:
                received.extend(self._bytes(count - len(received)))
            taken = bytes(received[:count])
            del received[:count]
            return taken

        with self._exchange(query, BLOCK_TIMEOUT_S):
            self._session.read_termination = None
            try:
                # Siglent puts a few words before the header.
                found = any(take(1) == b"#" for _ in range(64))
                digits = take(1) if found else b""
                length = take(int(digits)) if digits.isdigit() else b""
                if not length.isdigit() or int(length) > _LONGEST_BLOCK:
                    raise BadReplyError(f"{self.resource} answered {query} with no usable block")
                return take(size(int(length)))
            finally:
                self._session.read_termination = "\n"

    def resynchronize(self) -> None:
        """Discard late replies, which would otherwise answer the next queries.

        VISA's own `clear` never returns on a pyvisa-py socket that the other side has closed.
        """
        if not (self._is_stream or self._is_closed):
            # After a time-out, a Rigol on USB answers nothing until it is opened again.
            with suppress(Exception):
                self._session.close()
            try:
                self._session = _open(self.resource)
            except InstrumentError as error:
                raise self._lost(_one_line(error)) from error
        deadline = time.monotonic() + BLOCK_TIMEOUT_S
        with suppress(BadReplyError):
            self.write("*IDN?")
            with self._exchange("*IDN?", REPLY_TIMEOUT_S):
                while time.monotonic() < deadline:
                    if self._line().endswith(self.identity):
                        return
        raise self._lost("it has stopped answering")

    def close(self) -> None:
        self._is_closed = True
        # The resource manager stays open: pyvisa shares it among all links of the process.
        with suppress(Exception):
            self._session.close()

    def _line(self) -> str:
        line = self._session.read_bytes(_LONGEST_LINE, break_on_termchar=True)
        return line.decode("ascii", "replace").strip("\0\t\r\n ")

    def _bytes(self, count: int) -> bytes:
        return self._session.read_bytes(count) if self._is_stream else self._session.read_raw()

    @contextmanager
    def _exchange(self, command: str, timeout_s: float) -> Iterator[None]:
        try:
            self._session.timeout = timeout_s * 1000
            yield
        except InstrumentError:
            raise
        except Exception as error:  # Each backend lets its own transport's errors through.
            if getattr(error, "error_code", None) == StatusCode.error_timeout:
                raise BadReplyError(f"{self.resource} gave no full reply to {command}") from error
            raise self._lost(_one_line(error)) from error

    def _lost(self, reason: str) -> StreamInterruptedError:
        return StreamInterruptedError(
            f"The connection to {self.resource} was lost ({reason}). Check its cable and power."
        )


def parse_number(reply: str) -> float | None:
    """Read a number that may carry a header, an SI prefix and a unit: `SARA 100kSa/s`."""
    match = _NUMBER.fullmatch(reply.rpartition(" ")[2])
    return float(match[1]) * _PREFIXES[match[2]] if match else None


def _open(resource: str) -> MessageBasedResource:
    try:
        manager = pyvisa.ResourceManager()
        session = manager.open_resource(resource, open_timeout=round(REPLY_TIMEOUT_S * 1000))
    except Exception as error:  # pyvisa-py raises a bare Exception for an unreachable host.
        raise InstrumentError(
            f"The VISA resource {resource} cannot be opened ({_one_line(error)}). Write one like "
            "TCPIP0::<address>::5025::SOCKET; `twinscope devices` lists those on USB, and any "
            "missing driver."
        ) from error
    if not isinstance(session, MessageBasedResource):
        session.close()
        raise InstrumentError(f"The VISA resource {resource} does not take SCPI commands.")
    session.read_termination = session.write_termination = "\n"
    # Without TCP_NODELAY, a query waits 40 ms for the command before it to be acknowledged. The
    # makers' VISAs set it. pyvisa-py rejects the VISA attribute, so it is set on its socket.
    with suppress(AttributeError, OSError):
        connection = getattr(session.visalib, "sessions")[session.session].interface  # noqa: B009
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return session


def _one_line(error: BaseException | None) -> str:
    if isinstance(error, InstrumentError) and error.__cause__:
        error = error.__cause__
    return " ".join(str(getattr(error, "strerror", None) or error).split()).rstrip(".")
