"""The `twinscope` command: lists the subcommands and turns a user's mistake into one line."""

import os
import sys

import typer

from .output import say

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode="rich")


@app.callback()
def start() -> None:
    """Show how many dimensions coupled chaotic circuits have."""


def main() -> None:
    try:
        app()
    except (ValueError, OSError) as error:
        if os.environ.get("TWINSCOPE_DEBUG"):
            raise
        say(f"twinscope: {error}")
        sys.exit(1)
