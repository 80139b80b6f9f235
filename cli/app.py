"""The `twinscope` command: lists the subcommands and turns a user's mistake into one line."""

import os
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from .output import say

_COMMANDS = {
    "Measure": ("gui", "monitor", "record", "sweep", "devices"),
    "Analyse": ("analyze", "chaos", "changes", "forecast", "report"),
    "Files": ("info", "export", "recover"),
    "Simulate": ("simulate", "scan", "reproduce"),
}

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")
for _panel, _names in _COMMANDS.items():
    for _name in _names:
        if find_spec(f".{_name}", __package__):
            _module = import_module(f".{_name}", __package__)
            app.command(_name, rich_help_panel=_panel)(getattr(_module, _name))


@app.callback()
def start() -> None:
    """Show how many dimensions coupled chaotic circuits have."""


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="twinscope")
    except (ValueError, OSError) as error:
        if os.environ.get("TWINSCOPE_DEBUG"):
            raise
        say(f"twinscope: {error}")
        sys.exit(1)
