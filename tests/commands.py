"""Runs `twinscope` in this process, as a shell would."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from twinscope.cli.app import main


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def run(*arguments):
    out, err, status = io.StringIO(), io.StringIO(), 0
    with redirect_stdout(out), redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as ending:
            status = ending.code or 0
    return Outcome(status, out.getvalue(), err.getvalue())
