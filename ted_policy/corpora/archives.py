"""The members of zip and tar archives, read in place and within limits."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from contextlib import contextmanager
from functools import partial
from typing import IO, Any, Callable, Iterator, NamedTuple

from ted_policy.errors import InputError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
MAX_MEMBERS = 200_000
# Any archive may expand to the first size. Past that, it must keep to the ratio.
FREE_BYTES, MAX_RATIO, MAX_BYTES = 64 << 20, 200, 8 << 30

_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,  # encrypted, or a feature that zipfile lacks
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
)


class Member(NamedTuple):
    path: str
    size: int
    read: Callable[[], bytes]


class Allowance:
    """What an archive, with the archives inside it, may still expand to."""

    def __init__(self, name: str, packed_bytes: int) -> None:
        self.name = name
        self.limit = min(max(FREE_BYTES, MAX_RATIO * packed_bytes), MAX_BYTES)
        self._bytes = self._members = 0

    def spend(self, size: int) -> None:
        self._bytes += size
        self._members += 1
        self.check(self._bytes)
        if self._members > MAX_MEMBERS:
            raise InputError(f"{self.name}: holds more than {MAX_MEMBERS:,} files.")

    def check(self, size: int) -> None:
        if size > self.limit:
            raise InputError(
                f"{self.name}: expands to more than {self.limit >> 20:,} MB, the limit for an "
                "archive of its size. If you trust it, unpack it and convert the folder."
            )


def list_members(stream: IO[bytes], name: str, allowance: Allowance) -> list[Member]:
    """Return the archive's regular files in stored order.

    A compressed tar is slow to read in any other order.
    """
    with _damage_reported(name):
        magic = stream.read(6)
        stream.seek(0)
        if magic.startswith(b"PK"):
            return list(_zip_members(stream, name, allowance))
        for prefix, decompress in _DECOMPRESSORS.items():
            if magic.startswith(prefix):
                stream = decompress(stream)
        return list(_tar_members(_Bounded(stream, allowance), name, allowance))


def _zip_members(stream: IO[bytes], name: str, allowance: Allowance) -> Iterator[Member]:
    archive = zipfile.ZipFile(stream)

    def read(info: zipfile.ZipInfo) -> bytes:
        # zipfile cannot bound the output of the other methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name}: uses a compression other than deflate. Unpack it first.")
        with _damage_reported(name), archive.open(info) as member:
            return member.read(info.file_size + 1)  # bounded, as the header may lie

    for info in archive.infolist():
        allowance.spend(info.file_size)
        if not info.filename.endswith("/"):
            yield Member(info.filename.replace("\\", "/"), info.file_size, partial(read, info))


def _tar_members(stream: Any, name: str, allowance: Allowance) -> Iterator[Member]:
    archive = tarfile.TarFile(fileobj=stream)

    def read(info: tarfile.TarInfo) -> bytes:
        with _damage_reported(name):
            member = archive.extractfile(info)
            return member.read() if member else b""

    for info in archive:
        if info.size < 0:
            raise tarfile.TarError("a member has a negative size")
        allowance.spend(info.size)
        if info.isfile():
            yield Member(info.name, info.size, partial(read, info))
    while stream.read(1 << 20):  # the checksum comes last
        pass


class _Bounded:
    """Stops tarfile from reading a header that claims gigabytes."""

    def __init__(self, stream: IO[bytes], allowance: Allowance) -> None:
        self._stream, self._allowance = stream, allowance
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        self._allowance.check(self.tell() + size)
        return self._stream.read(size)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._allowance.check(offset)
        return self._stream.seek(offset, whence)


@contextmanager
def _damage_reported(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise InputError(f"{name}: not a whole, readable zip or tar archive: {error}.") from None
