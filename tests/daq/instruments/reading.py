"""Driving a source by hand."""

from contextlib import closing, contextmanager

from twinscope.daq.sources.address import open_source
from twinscope.daq.sources.source import SourceSettings


@contextmanager
def started(address, **settings):
    with closing(open_source(address)) as source:
        yield source, source.start(SourceSettings(**settings))


def next_block(source):
    while (block := source.read(0.1)) is None:
        pass
    return block
