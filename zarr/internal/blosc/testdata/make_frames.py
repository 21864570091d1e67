"""Writes frames.zip: frames made by C Blosc, for the tests and benchmarks. Needs numpy and numcodecs.

An entry is named KIND-COMPRESSOR-SHUFFLE-TYPESIZE-CRC, where CRC is the CRC-32 of what the frame holds.
"""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numcodecs import blosc

COMPRESSORS = ("blosclz", "lz4", "lz4hc", "zlib", "zstd")
SHUFFLES = ("none", "byte", "bit")
rng = np.random.default_rng(1)


def frame(
    kind: str, data: bytes, cname: str, shuffle: int, size: int, level: int = 5, block: int = 0
) -> tuple[str, bytes]:
    name = f"{kind}-{cname}-{SHUFFLES[shuffle]}-{size}-{zlib.crc32(data):08x}"
    stored: bytes = blosc.compress(data, cname.encode(), level, shuffle, block, typesize=size)
    assert stored[3] == size
    return name, stored


def steps(length: int, size: int) -> bytes:
    """Elements whose bytes change at different paces, which compress to very little."""
    at = np.arange(length)
    return bytes((at // size // (97 + 160 * (at % size)) + at % size).astype("u1"))


def noisy(count: int, size: int) -> bytes:
    """Elements whose first byte is noise, so that its stream is stored raw."""
    elements = np.frombuffer(steps(count * size, size), "u1").copy()
    elements[::size] = rng.integers(0, 256, count)
    return bytes(elements)


def field() -> bytes:
    """A smooth float32 field with noise in its low bits, like a map of temperature."""
    walk = rng.normal(size=(32, 1024)).cumsum(0).cumsum(1)
    return bytes((np.round((280 + walk / 40) * 512) / 512).astype("<f4"))


def frames() -> Iterator[tuple[str, bytes]]:
    smooth, far = field(), rng.bytes(300)
    for cname in COMPRESSORS:
        for shuffle in range(3):
            # Several blocks, the last of them short and ending within an element.
            for size in (1, 2, 3, 4, 8, 16, 17):
                yield frame("blocks", steps(140_003, size), cname, shuffle, size, block=4096)
            # One block: too few elements to split, just enough, and not a multiple of 8.
            for count in (120, 128, 301):
                yield frame(f"noisy{count}", noisy(count, 4), cname, shuffle, 4)
        yield frame("wide", steps(9000, 255), cname, 1, 255, block=2040)
        yield frame("far", (far + bytes(9000)) * 7, cname, 0, 1, level=9)
        if cname != "lz4hc":
            yield frame("field", smooth, cname, 1, 4)
    yield frame("field", smooth, "lz4", 2, 4)
    yield frame("level0", steps(1000, 4), "lz4", 1, 4, level=0)
    yield frame("random", rng.bytes(1000), "zstd", 2, 4)
    yield frame("tiny", b"abc", "lz4", 1, 4)
    yield frame("empty", b"", "lz4", 1, 4)


def main() -> None:
    blosc.use_threads = False
    with zipfile.ZipFile(Path(__file__).with_name("frames.zip"), "w") as archive:
        for name, stored in frames():
            archive.writestr(zipfile.ZipInfo(name), stored, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
