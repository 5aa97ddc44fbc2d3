import pytest

from foldstack.reading import ReadOptions, Source, read_tables


@pytest.fixture
def source(tmp_path):
    """Makes a source from a file's text or bytes, and its `data.read` settings."""

    def make(content, name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(name, path, ReadOptions(**options))

    return make


@pytest.fixture
def read(source):
    return lambda content, spell=(), **options: read_tables([source(content, **options)], spell)[0]


@pytest.fixture
def small_blocks(monkeypatch):
    """A few rows to a block, so that small files take the paths of large ones."""
    monkeypatch.setattr("foldstack.reading.delimited.BLOCK_BYTES", 40)
    monkeypatch.setattr("foldstack.reading.delimited.BLOCK_BYTES_PER_COLUMN", 1)
