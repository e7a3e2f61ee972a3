"""The decoder that was written from docs/format/layout.md reads what the encoder writes."""

import io
import random
import struct
import tarfile

import numpy as np
import pytest

from nmlzip.coding.fields import Reader
from nmlzip.methods import registry
from nmlzip.methods.base import Primer, SideInputs
from tests import sources
from tests.methods.layout.plain_decoder import decode_layout, read_ranges
from tests.safety import samples
from tests.safety.forging import split
from tests.safety.samples import Sample


def archive(form, members):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w", format=form) as tar:
        for number, member in enumerate(members):
            entry = tarfile.TarInfo("folder/" * (number % 4 * 7) + f"file-{number * 37 % 100}")
            entry.size, entry.mtime, entry.mode = len(member), 10**9 + number // 2, 0o644 + number % 2
            entry.uid, entry.uname, entry.gname = number // 3, "someone"[number // 3 :], "staff"
            entry.linkname = "target" * (number % 2)
            tar.addfile(entry, io.BytesIO(member))
    return file.getvalue()


def with_pages(code):
    """Some ADRP instructions among the others."""
    words = np.frombuffer(code, "<u4").copy()
    words[::24] = 0xB0000123
    return words.tobytes()


def moved(data):
    """As if some addresses had changed."""
    data = bytearray(data)
    for at in range(100, len(data) - 4, 211):
        struct.pack_into("<I", data, at, (struct.unpack_from("<I", data, at)[0] + random.Random(at).randint(-999, 999)))
    return bytes(data)


SMALL = [samples.text(size, size) for size in (700, 0, 512, 90, 1500, 30, 1, 600)]
UNLINKED = np.frombuffer(samples.arm64_code(6000), "<u4")
CASES = {name: samples.EVERY[name] for name in ("x86", "arm64", "repeats", "tar", "far copies", "delta")} | {
    "gnu": Sample(archive(tarfile.GNU_FORMAT, SMALL), {}),
    "pax": Sample(b"not in step" + archive(tarfile.PAX_FORMAT, SMALL), {}),
    "ustar": Sample(archive(tarfile.USTAR_FORMAT, SMALL), {}),
    "programs": Sample(sources.tar([with_pages(samples.arm64_code(size)) for size in (50_000, 30_000)]), {}),
    "unlinked": Sample(np.where(UNLINKED >> 26 == 0x25, 0x94000000, UNLINKED).astype("<u4").tobytes(), {}),
    "patches": Sample(moved(sources.noise(40_000)), {"given": sources.noise(40_000)}),
}


def decode_part(method, size, body, primer):
    side = SideInputs(given=None if primer is None else Primer(np.frombuffer(primer, np.uint8)))
    return registry.method(method).decode(Reader(body), size, side).tobytes()


@pytest.mark.parametrize("name", CASES)
def test_it_reads_every_layout(name):
    sample = CASES[name]
    frames = [frame for frame in split(sample.compress()) if frame.header.method == registry.MethodId.LAYOUT]
    assert frames
    for header, body in frames:
        earlier, block = sample.data[: header.place.offset], sample.data[header.place.offset :][: header.size]
        assert decode_layout(body, header.size, decode_part, sample.options.get("given", b""), earlier) == block


def test_the_example_of_ranges():
    assert read_ranges(io.BytesIO(bytes([2, 10, 5, 20, 7]))) == [(-42, -35), (-15, -10)]
