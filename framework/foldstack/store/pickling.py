"""Pickles whose large arrays lie in the file as they lie in memory, so processes can share them."""

import io
import mmap
import os
import pickle
import zlib
from collections.abc import Buffer, Sequence
from functools import lru_cache
from typing import IO, Any

import cloudpickle

SMALLEST_SHARED_ARRAY = 2**16
# Each mapping holds a file open, so only a few may be alive at once.
SMALLEST_MAPPED_FILE = 2**22
ALIGNMENT = 64

Span = tuple[int, int]


def dump(value: Any, member: IO[bytes], start: int) -> list[Span]:
    """Write at `start` of a file. Returns where in it the pickle lies, and then each array."""
    arrays: list[memoryview] = []

    def stays_inside(buffer: pickle.PickleBuffer) -> bool:
        if (raw := buffer.raw()).nbytes < SMALLEST_SHARED_ARRAY:
            return True
        arrays.append(raw)
        return False

    writer = _Writer(member, start)
    cloudpickle.dump(value, writer, protocol=5, buffer_callback=stays_inside)
    spans = [(start, writer.position)]
    for array in arrays:
        writer.write(bytes(-writer.position % ALIGNMENT))
        spans.append((writer.position, writer.position + array.nbytes))
        writer.write(array)
    return spans


class Unpickler(pickle.Unpickler):
    """Gives a class that is stored whole as a copy.

    cloudpickle would write into the notebook's own class, which then reads the globals of old.
    """

    def __init__(self, raw: Buffer, arrays: Sequence[memoryview] = ()) -> None:
        super().__init__(io.BytesIO(raw), buffers=arrays)

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if module.partition(".")[0] == "cloudpickle" and name.startswith("_make_skeleton_"):
            # The last argument but one is the id by which it would find the original.
            return lambda *given: found(*given[:-2], None, given[-1])
        return found


def copied[T](value: T) -> T:
    """As a worker or a later run would get it."""
    copy: T = Unpickler(cloudpickle.dumps(value)).load()
    return copy


def is_worth_mapping(spans: Sequence[Span]) -> bool:
    # Windows can neither replace nor remove a file that some process has mapped.
    return os.name != "nt" and sum(end - start for start, end in spans[1:]) >= SMALLEST_MAPPED_FILE


def read(
    file: io.BufferedReader, spans: Sequence[Span], checksum: int, mapped: bool
) -> list[memoryview]:
    """The bytes of each span, verified. A change to them stays within this process."""
    status, verified = os.fstat(file.fileno()), set[int]()
    if mapped:
        whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        verified = _verified(file.name, status.st_ino, status.st_ctime_ns)
    else:
        file.seek(0)
        file.readinto(whole := memoryview(bytearray(status.st_size)))
    if checksum not in verified and zlib.crc32(whole[spans[0][0] : spans[-1][1]]) != checksum:
        raise ValueError("The checksum differs.")
    verified.add(checksum)
    return [whole[start:end] for start, end in spans]


@lru_cache(maxsize=4096)
def _verified(*state_of_file: object) -> set[int]:
    return set()


class _Writer:
    """Hands on pickle's array buffers as flat bytes, which is all that a zip member can count."""

    def __init__(self, member: IO[bytes], position: int) -> None:
        self.member, self.position = member, position

    def write(self, data: Any) -> None:
        self.position += self.member.write(
            data.raw() if isinstance(data, pickle.PickleBuffer) else data
        )
