"""A text file as UTF-8 lines, and the separator that its first rows suggest."""

import codecs
import csv
import io
from contextlib import suppress
from itertools import islice
from typing import IO

from foldstack.errors import InputError
from foldstack.reading.layout import SAMPLE_ROWS, usual_length
from foldstack.reading.rows import Row, filled
from foldstack.reading.source import Source

ENCODINGS = ["utf_16", "cp1252"]
SEPARATORS = "\t;,|"  # A tie goes to the earlier: commas also stand inside numbers and text.
SAMPLE_BYTES = 2**18
MAX_LINE_BYTES = 2**26


def as_utf8(source: Source, file: IO[bytes]) -> IO[bytes]:
    """The file itself where Arrow can stream it as it is, or else a converted copy."""
    encoding = source.options.encoding or ("utf-8" if is_utf8(file) else None)
    start = file.read(SAMPLE_BYTES)
    file.seek(0)
    if encoding and not source.options.encoding and (b"\n" in start or b"\r" not in start):
        return file
    advice = f", or name its encoding, as in {source.key('encoding: cp1251')}"
    text = decoded(source.name, file.read(), encoding, advice)
    return io.BytesIO(text.replace("\r\n", "\n").replace("\r", "\n").encode())


def decoded(name: str, data: bytes, encoding: str | None = None, advice: str = "") -> str:
    """A table's or a recipe's bytes as text."""
    from charset_normalizer import from_bytes

    # Offered UTF-8 among others, the library may take a short UTF-8 text for Windows-1252.
    with suppress(UnicodeError):
        return data.decode(encoding or "utf-8-sig")
    if not encoding:
        if not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            refuse_mixed(name, data)
        # The high threshold keeps codes and symbols from being rejected as noise.
        if match := from_bytes(data, cp_isolation=ENCODINGS, threshold=10).best():
            with suppress(UnicodeError):  # Of a large file, it has tried only the start.
                return str(match)
    raise InputError(
        f"{name} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. "
        f"Save it as UTF-8{advice}."
    )


def refuse_mixed(name: str, data: bytes) -> None:
    """Read as Windows-1252, UTF-8 with a few stray bytes would have all its accents garbled."""
    valid = data.decode(errors="ignore")
    if len(valid) - len(valid.encode("ascii", "ignore")) > len(data) - len(valid.encode()):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(
            f"{name} is UTF-8, but line {line} is in another encoding. Type that line's "
            "accents and symbols again, and save the file as UTF-8."
        )


def is_utf8(file: IO[bytes]) -> bool:
    """Checked in pieces, so that a large file is never held in memory."""
    try:
        for _ in codecs.iterdecode(iter(lambda: file.read(2**20), b""), "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    finally:
        file.seek(0)
    return True


def next_line(source: Source, file: IO[bytes]) -> bytes:
    line = file.readline(MAX_LINE_BYTES)
    if len(line) == MAX_LINE_BYTES:
        raise InputError(
            f"{source.name} has a line longer than the limit of {MAX_LINE_BYTES // 2**20} MiB. "
            "A table has one row on each line."
        )
    return line


def first_lines(source: Source, file: IO[bytes]) -> list[str]:
    lines: list[str] = []
    while (file.tell() < SAMPLE_BYTES or len(lines) < 10) and (line := next_line(source, file)):
        lines.append(line.decode())
    if lines and "\0" in lines[0]:
        raise InputError(
            f"{source.name} is not CSV, Excel, Parquet or Feather. If it is text, name its "
            f"encoding, as in {source.key('encoding: utf-16-le')}."
        )
    return lines


def sample_rows(lines: list[str], separator: str) -> tuple[list[Row], list[int]]:
    """The first rows, and the line on which each ends."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, ends = [], []
    with suppress(csv.Error):  # The full read reports it, with its line.
        for row in islice(reader, SAMPLE_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    return rows, ends


def likeliest_separator(lines: list[str]) -> str:
    """The separator that splits the most rows, and then the one that splits them evenly."""

    def merit(separator: str) -> tuple[int, bool]:
        rows = [row for row in sample_rows(lines, separator)[0] if filled(row)]
        if usual_length(rows)[0] < 2:
            return 0, separator == ","
        return sum(len(row) > 1 for row in rows), len({len(row) for row in rows[-10:]}) == 1

    return max(SEPARATORS, key=merit)
