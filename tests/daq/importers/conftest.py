import pytest

from twinscope.daq import load


@pytest.fixture
def read(tmp_path):
    """Load text as if it were a file."""

    def load_text(text, *, encoding="utf-8", **options):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return load(path, **options)

    return load_text
