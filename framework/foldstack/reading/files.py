"""From a path to its cells: finding the file, unpacking it and telling its format."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from foldstack.errors import InputError, did_you_mean
from foldstack.reading.delimited import delimited_cells
from foldstack.reading.source import Cells, Source
from foldstack.reading.typed import feather_cells, frame_cells, parquet_cells
from foldstack.reading.workbook import workbook_cells

MAX_UNPACKED_BYTES = 64 * 2**30
MAX_EXPANSION = 500
"""How many times its own size a file may unpack to, once past `ALWAYS_UNPACKED_BYTES`."""
ALWAYS_UNPACKED_BYTES = 2**30
IN_MEMORY_BYTES = 2**26

COMPRESSED: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}
# zipfile raises RuntimeError for a password and for a method that it lacks.
DAMAGE = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def open_cells(source: Source, stack: ExitStack) -> Cells:
    """Open a source for as long as `stack` lasts. Its first bytes decide its format."""
    if not isinstance(source.data, Path):
        return frame_cells(source, source.data)
    file = open_file(source, source.data, stack)
    try:
        file = unpacked(source, file, source.data.stat().st_size, stack)
    except DAMAGE as error:
        raise InputError(
            f"{source.name} cannot be unpacked ({error}). It may be cut short: fetch it again."
        ) from None
    start = first_bytes(file)
    if start.startswith(b"PAR1") and not start[4:5].isalnum():
        return parquet_cells(source, file)
    if start.startswith((b"ARROW1\0", b"FEA1\0")):
        return feather_cells(source, file)
    if start.startswith((*ZIP, OLD_EXCEL)):
        return workbook_cells(source, file)
    return delimited_cells(source, file)


def open_file(source: Source, path: Path, stack: ExitStack) -> IO[bytes]:
    try:
        if path.is_file():
            return stack.enter_context(path.open("rb"))
        if path.exists():
            raise InputError(f"{source.name}: {path} is not a file. Name a table file.")
        if not path.parent.is_dir():
            raise InputError(f"{source.name}: there is no folder {path.parent}.")
        beside = sorted(other.name for other in path.parent.iterdir() if other.is_file())
    except (OSError, ValueError) as error:
        raise InputError(f"{source.name} cannot be opened: {error}") from None
    raise InputError(f"{source.name}: there is no file {path}.{did_you_mean(path.name, beside)}")


def first_bytes(file: IO[bytes]) -> bytes:
    file.seek(0)
    start = file.read(8)
    file.seek(0)
    return start


def unpacked(source: Source, file: IO[bytes], size: int, stack: ExitStack) -> IO[bytes]:
    """The table inside a compressed file, or the file itself."""
    start = first_bytes(file)
    for magic, opener in COMPRESSED.items():
        if start.startswith(magic):
            return copied(source, stack.enter_context(opener(file)), file, stack)
    if not start.startswith(ZIP):
        return file
    archive = stack.enter_context(zipfile.ZipFile(file))
    check_size(source, size, sum(member.file_size for member in archive.infolist()))
    if WORKBOOK_PARTS.intersection(archive.namelist()):
        return file
    member = stack.enter_context(archive.open(only_table(source, archive)))
    return copied(source, member, file, stack)


def check_size(source: Source, packed: int, size: int) -> None:
    limit = min(MAX_UNPACKED_BYTES, max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * packed))
    if size > limit:
        raise InputError(
            f"{source.name} unpacks to more than {limit / 2**30:.3g} GiB, the limit for a file so "
            "tightly packed. If that is right, unpack it yourself and name the result."
        )


def copied(source: Source, stream: IO[bytes], packed: IO[bytes], stack: ExitStack) -> IO[bytes]:
    copy = stack.enter_context(SpooledTemporaryFile(IN_MEMORY_BYTES))  # noqa: SIM115
    while block := stream.read(2**22):
        copy.write(block)
        # Against the bytes read so far, so that a large bomb is refused as soon as a small one.
        check_size(source, packed.tell(), copy.tell())
    return copy


def only_table(source: Source, archive: zipfile.ZipFile) -> str:
    """The archive's one file, leaving aside hidden files and a read-me."""
    names = [
        name
        for name in archive.namelist()
        if not name.endswith("/")
        and not PurePosixPath(name).name.lower().startswith((".", "readme", "license"))
    ]
    if len(names) != 1:
        held = f"{len(names)} files ({', '.join(names[:5])})" if names else "no table"
        raise InputError(f"{source.name} holds {held}. Unpack it, and name one table file.")
    return names[0]
