import io
import shutil
import struct
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest

from nmlzip.detect.samples.finding import settle_hints
from nmlzip.methods.shared.geometry import Grid
from nmlzip.models.options import Options
from tests.arrays import as_bytes
from tests.methods.samples.sources import autoregressive, find, landscape, round_trip

SOUND = autoregressive(3000, [1.6, -0.9], 50).astype("<i2").tobytes()


def described(signal):
    return signal.start, signal.stop, str(signal.type), signal.grid


def wav(width=2, channels=2, frames=SOUND):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, 8000, 0, "NONE", ""))
        writer.writeframes(frames)
    return file.getvalue()


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize(("width", "name"), [(1, "u1"), (2, "<i2"), (3, "<i3"), (4, "<i4")])
def test_wav(width, name):
    assert described(find(wav(width, 5))) == (44, 44 + len(SOUND), name, Grid(5))


def test_wav_with_chunks_of_odd_size_around_its_samples():
    plain, extra = wav(), b"LIST" + struct.pack("<I", 3) + b"abc\0"
    assert described(find(plain[:36] + extra + plain[36:] + extra)) == (56, 56 + len(SOUND), "<i2", Grid(2))


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_wav_from_a_pipe_runs_to_the_end(size):
    assert described(find(wav()[:40] + struct.pack("<I", size) + SOUND)) == (44, 44 + len(SOUND), "<i2", Grid(2))


@pytest.mark.parametrize("magic", [b"RF64", b"BW64"])
@pytest.mark.parametrize(("size", "stop"), [(4000, 4080), (0, 80 + len(SOUND)), (5 << 30, 80 + len(SOUND))])
def test_wav_with_64_bit_sizes(magic, size, stop):
    sizes = b"ds64" + struct.pack("<I3QI", 28, size + 72, size, size // 4, 0)
    data = magic + b"\xff\xff\xff\xffWAVE" + sizes + wav()[12:40] + b"\xff\xff\xff\xff" + SOUND
    assert described(find(data)) == (80, stop, "<i2", Grid(2))


@pytest.mark.parametrize("guid", [b"\0\0\0\3", b"\0\3\0\0"], ids=["as SciPy reads it", "as SoX writes it"])
def test_big_endian_extensible_wav(guid):
    form = b"fmt " + struct.pack(">IHH8xH10x4s12x", 40, 0xFFFE, 3, 12, guid)
    data = b"RIFX\0\0\0\0WAVE" + form + b"data" + struct.pack(">I", 1200) + SOUND
    assert described(find(data)) == (68, 1268, ">f4", Grid(3))


@pytest.mark.skipif(not shutil.which("sox"), reason="needs sox")
@pytest.mark.parametrize(
    ("suffix", "flags", "name"),
    [
        ("wav", "-b 24", "<i3"),  # extensible
        ("wav", "-B -b 16", ">i2"),  # RIFX, and extensible
        ("wav", "-B -e float -b 32", ">f4"),
        ("wav", "-e float -b 32", "<f4"),
        ("wav", "-e float -b 64", "<f8"),
        ("aiff", "-b 8", "i1"),
        ("aiff", "-b 16", ">i2"),
        ("aiff", "-b 24", ">i3"),
        ("aifc", "-b 16", ">i2"),
        ("aifc", "-e float -b 32", ">f4"),
    ],
)
def test_files_that_sox_writes(tmp_path, suffix, flags, name):
    path = tmp_path / f"tone.{suffix}"
    subprocess.run(["sox", "-r8000", "-n", "-c4", *flags.split(), path, "synth", "100s", "sine", "440"], check=True)
    size = path.stat().st_size
    assert described(find(path.read_bytes())) == (size - 400 * int(name[-1]), size, name, Grid(4))


def test_aiff_with_an_offset_and_its_chunks_in_either_order():
    common = b"COMM" + struct.pack(">IHIH10x4s", 22, 2, 1500, 12, b"sowt")
    sound = b"SSND" + struct.pack(">III", len(SOUND) + 12, 4, 0) + bytes(4) + SOUND
    assert described(find(b"FORM\0\0\0\0AIFC" + sound + common)) == (32, 32 + len(SOUND), "<i2", Grid(2))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize(
    ("array", "name", "grid"),
    [
        (np.zeros((20, 30), ">f8"), ">f8", Grid(1, 30)),
        (np.zeros((20, 30), "<u2", order="F"), "<u2", Grid(1, 20)),
        (np.zeros((20, 30, 3), "u1"), "u1", Grid(3, 30)),
        (np.zeros((5, 1, 20, 30), "<f2"), "<f2", Grid(1, 30, 20)),
        (np.zeros((20, 30), "<c8"), "<f4", Grid(2, 30)),
        (np.zeros((1000, 12), "<i4"), "<i4", Grid(12)),
        (np.zeros((2, 1000), "<M8[ns]"), "<i8", Grid()),
    ],
)
def test_npy(array, name, grid, version):
    data = npy(array, version)
    assert described(find(data + b"more")) == (len(data) - array.nbytes, len(data), name, grid)


@pytest.mark.parametrize("dtype", ["U3", "S2", [("a", "<i2")]])
def test_npy_of_things_that_are_not_numbers(dtype):
    assert find(npy(np.zeros(9, dtype))) is None


@pytest.mark.parametrize(
    ("header", "name", "grid"),
    [
        (b"P5\n30 20\n255\n", "u1", Grid(1, 30)),
        (b"P6 30\t20\r\n256 ", ">u2", Grid(3, 30)),
        (b"P5\n# 1 2 3\n30 # wide\n20\n7\n", "u1", Grid(1, 30)),
    ],
)
def test_pnm(header, name, grid):
    assert described(find(header + b"\n" * 3600)) == (len(header), len(header) + 3600, name, grid)


def test_samples_that_span_blocks_begin_on_a_frame():
    data = wav(3, 2)
    assert described(find(data, 0, 1024)) == (44, 1022, "<i3", Grid(2))
    assert described(find(data, 1024, 1024)) == (4, 1024, "<i3", Grid(2))
    assert described(find(SOUND, 1025, 1024, dtype=">f4", shape=(500, 3))) == (7, 1023, ">f4", Grid(3))


@pytest.mark.parametrize(
    "data",
    [
        wav(frames=SOUND[:200]),
        b"FORM\0\0\0\0AIFFCOMM" + struct.pack(">IHIH10x4sI8x", 18, 1, 100, 16, b"SSND", 208) + SOUND[:200],
        npy(np.ones((9, 10), "<f4")),
        b"P6 10 9 255\n" + SOUND[:270],
    ],
    ids=["wav", "aiff", "npy", "ppm"],
)
def test_a_header_that_lies_or_is_cut_does_no_harm(data):
    assert find(data).is_stated
    for at in range(80):
        for changed in data[: at + 1], *(data[:at] + lie + data[at + 1 :] for lie in (b"\0", b"\xff", b"9")):
            if signal := find(changed):
                assert 0 <= signal.start < signal.stop <= len(changed)
                round_trip(as_bytes(changed)[signal.start : signal.stop], 1, signal)


@pytest.mark.parametrize(
    ("dtype", "top", "shape", "grid", "junk"),
    [
        ("u1", 255, (300, 181), Grid(1, 181), 0),
        ("u1", 255, (200, 150, 3), Grid(3, 150), 0),
        (">i2", 9000, (200, 333), Grid(1, 333), 352),
        ("<i2", 3000, (30, 41, 57), Grid(1, 57, 41), 7),
        (">f4", 7, (200, 360), Grid(1, 360), 40),
        ("<f8", 1e9, (100, 123), Grid(1, 123), 12),
    ],
)
def test_numbers_with_no_header(dtype, top, shape, grid, junk):
    channels = [landscape(*shape[: len(shape) - (grid.channels > 1)], seed=seed) for seed in range(grid.channels)]
    signal = find(bytes(junk) + (np.stack(channels, axis=-1) * top).astype(dtype).tobytes())
    assert (str(signal.type), signal.grid) == (dtype, grid)
    assert (signal.start - junk) % signal.type.width == 0


def test_a_wave_with_no_header_has_no_rows():
    tone = 3000 * np.sin(np.arange(40_000) * np.pi / 25)
    channels = [autoregressive(40_000, [1.6, -0.9], 30, seed) + tone * seed for seed in (0, 1)]
    assert described(find(np.stack(channels, axis=1).astype("<i2"))) == (0, 160_000, "<i2", Grid(2))


def test_numbers_amid_a_wide_background():
    volume = np.zeros((60, 100, 100), "<f4")
    volume[20:40, 20:80, 20:80] = landscape(20, 60, 60) - 0.5
    assert described(find(volume)) == (0, volume.nbytes, "<f4", Grid(1, 100, 100))


def test_a_header_in_words_is_left_out():
    assert find(b"SIMPLE  = T".ljust(2880) + (landscape(100, 100) - 2).astype(">f4").tobytes()).start == 2880


def test_a_dtype_alone_leaves_the_rows_to_be_found():
    assert find(landscape(100, 77).astype("<f4"), dtype="<f4").grid == Grid(1, 77)


def test_text_and_noise_are_not_signals():
    assert find(Path(__file__).read_bytes() * 3) is None
    assert find(np.random.default_rng(0).bytes(100_000)) is None


def test_hints_are_spelt_as_numpy_does():
    assert settle_hints(Options(dtype="uint8", shape=(3, 4))).dtype == "|u1"


@pytest.mark.parametrize(
    ("hints", "complaint"),
    [
        ({"dtype": "wide"}, "not a NumPy type"),
        ({"dtype": "U4"}, "integer or float"),
        ({"dtype": "O"}, "integer or float"),
        ({"shape": (3, 4)}, "needs a dtype"),
        ({"dtype": "u1", "shape": (-3, 4)}, "negative"),
    ],
)
def test_bad_hints(hints, complaint):
    with pytest.raises(ValueError, match=complaint):
        settle_hints(Options(**hints))
