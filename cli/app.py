"""The `twinscope` command: lists the subcommands and turns a user's mistake into one line."""

import io
import os
import sys
import warnings
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperGroup

from . import keywords, startup
from .option_groups import Command
from .output import say

# Each is the function of its name in the module of its name.
_COMMANDS = {
    "Measure": ("gui", "monitor", "record", "sweep", "calibrate", "devices"),
    "Analyse": ("analyze", "chaos", "network", "changes", "forecast", "plot", "report"),
    "Files": ("info", "export", "recover"),
    "Simulate": ("simulate", "scan", "reproduce"),
}
_WITHOUT_KERNELS = ("record", "devices", "info", "export", "recover")


def _command(name: str) -> Command:
    command: Command = getattr(import_module(f".commands.{name}", __package__), name)

    @wraps(command)
    def started(**arguments: Any) -> Any:
        startup.finish(with_kernels=name not in _WITHOUT_KERNELS)
        return command(**arguments)

    return started


app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _panel, _names in _COMMANDS.items():
    for _name in _names:
        app.command(_name, rich_help_panel=_panel)(_command(_name))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"twinscope {version('twinscope')}")
        raise typer.Exit


@app.callback()
def _describe(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Show how many dimensions coupled chaotic circuits have.

    With no command, it opens the window on the simulated bench.
    """
    assert isinstance(context.command, TyperGroup)
    command = context.command.commands[str(context.invoked_subcommand)]
    keywords.running_options = {option for one in command.params for option in one.opts}


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. With TWINSCOPE_DEBUG set, a fault keeps its traceback."""
    if arguments is None:  # The process is the command's own.
        startup.begin()
    # A redirected stream on Windows would have a code page without Ω or δ.
    needs_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="backslashreplace")
    warnings.formatwarning = _warning_line
    try:
        arguments = (sys.argv[1:] if arguments is None else arguments) or _default_command()
        sys.exit(app(arguments, prog_name="twinscope", standalone_mode=False))
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')} (see --help).", error.exit_code)
    except (ValueError, OSError, MemoryError) as error:
        if os.environ.get("TWINSCOPE_DEBUG"):
            raise
        _fail(str(error) or "There is not enough memory; choose a shorter range.", 1)


def _default_command() -> list[str]:
    from ..gui.display import problem

    if (why_not := problem()) is None:
        return ["gui"]
    say(f"{why_not}\nShowing the readings here instead; Ctrl-C stops.")
    return ["monitor"]


def _warning_line(message: Warning | str, *_: object, **__: object) -> str:
    return f"twinscope: warning: {message}\n"


def _fail(message: str, status: int) -> NoReturn:
    say(f"twinscope: {' '.join(message.splitlines())}")
    sys.exit(status)
