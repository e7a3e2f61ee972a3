import io
import random

import pytest

import nmlzip
from nmlzip.api import Lost, recover
from nmlzip.container.header import FrameType, Header, Place, unpack
from tests.safety.forging import flipped
from tests.toy_model import BLOCK, METHOD_NUMBER, OnlyRead, frames_of, text

pytestmark = pytest.mark.usefixtures("toy")
DATA = text(4 * BLOCK + 100)


def recovered(*parts, source=io.BytesIO, **options):
    sink = io.BytesIO()
    lost = recover(source(b"".join(parts)), sink, **options)
    return sink.getvalue(), lost


def without(data, start, size):
    return data[:start] + bytes(size) + data[start + size :], [Lost(start, size)]


DAMAGE = {
    "magic": lambda frame: flipped(frame, 0),
    "header": lambda frame: flipped(frame, 60),
    "body": lambda frame: flipped(frame, 8 * len(frame) - 20),
    "deletion": lambda frame: frame[:40] + frame[50:],
    "insertion": lambda frame: frame[:40] + b"extra" + frame[40:],
    "zeros": lambda frame: bytes(len(frame)),
    "gone": lambda frame: b"",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("index", range(5))
def test_damage_to_one_frame_loses_only_its_block(index, damage):
    frames = frames_of(DATA)
    frames[index] = DAMAGE[damage](frames[index])
    expected = without(DATA, index * BLOCK, min(BLOCK, len(DATA) - index * BLOCK))
    assert recovered(*frames) == recovered(*frames, source=OnlyRead, threads=2) == expected


def test_an_intact_file_loses_nothing():
    streams = [nmlzip.compress(part) for part in (DATA, DATA, b"", b"", b"short", b"short")]
    assert recovered(*streams, bytes(-sum(map(len, streams)) % 512)) == (DATA * 2 + b"short" * 2, [])


def test_reordered_and_repeated_blocks_go_to_their_offsets():
    frames = frames_of(DATA)
    assert recovered(DAMAGE["body"](frames[1]), *(frames[index] for index in (0, 3, 2, 2, 1, 4, 5))) == (DATA, [])


def test_a_cut_file_has_lost_an_unknown_amount():
    frames = frames_of(DATA)
    assert recovered(*frames[:2]) == (DATA[: 2 * BLOCK], [Lost(2 * BLOCK, None)])
    assert recovered(frames[0], frames[1][:99]) == (
        DATA[:BLOCK] + bytes(BLOCK),
        [Lost(BLOCK, BLOCK), Lost(2 * BLOCK, None)],
    )


def test_damage_across_the_border_of_two_streams():
    other = text(3 * BLOCK, 1)
    data, lost = recovered(*frames_of(DATA)[:1], b"noise", *frames_of(other)[2:])
    assert data == DATA[:BLOCK] + bytes(2 * BLOCK) + other[2 * BLOCK :]
    assert lost == [Lost(BLOCK, None), Lost(BLOCK, 2 * BLOCK)]


def test_equal_streams_are_not_merged_when_the_end_between_them_is_damaged():
    *blocks, end = frames_of(DATA)
    assert recovered(*blocks, DAMAGE["header"](end), *blocks, end) == (DATA * 2, [Lost(len(DATA), None)])


def test_stray_bytes_may_be_a_lost_stream():
    whole, broken = nmlzip.compress(b"whole"), DAMAGE["header"](nmlzip.compress(b"broken"))
    assert recovered(broken, whole, broken, whole, broken) == (b"whole" * 2, [Lost(at, None) for at in (0, 5, 10)])


def test_zeros_that_are_no_padding_may_be_a_lost_stream():
    whole = nmlzip.compress(b"whole")
    assert recovered(whole, bytes(14), whole, bytes(99)) == (b"whole" * 2, [Lost(5, None), Lost(10, None)])


def test_a_block_of_a_similar_file_does_not_pass_in_silence():
    frames = frames_of(DATA)
    frames[1] = frames_of(DATA[:BLOCK] + text(BLOCK, 1))[1]
    assert recovered(*frames)[1] == [Lost(2 * BLOCK, None)]


def test_a_stored_nml_file_is_not_taken_for_the_stream():
    data = nmlzip.compress(b"inner") * 99
    frames = frames_of(data, level=1)
    assert recovered(DAMAGE["header"](frames[0]), *frames[1:]) == without(data, 0, BLOCK)


def test_lying_headers_cannot_ask_for_endless_zeros():
    header, length = unpack(frame := frames_of(DATA)[1])
    far = header._replace(place=header.place._replace(offset=1 << 50)).pack() + frame[length:]
    assert recovered(far) == (DATA[BLOCK : 2 * BLOCK], [Lost(0, None), Lost(BLOCK, None)])

    class Counter:
        size = 0

        def write(self, data):
            self.size += len(data)

    claims = (Header(FrameType.ONLY, Place(), METHOD_NUMBER, 1 << 26, 1).pack() + b"T") * 1000
    recover(io.BytesIO(claims), sink := Counter())
    assert sink.size <= (1 << 30) + 1024 * len(claims)


@pytest.mark.parametrize("data", [b"", b"plain text"])
def test_nothing_to_recover_is_an_error(data):
    with pytest.raises(nmlzip.NMLZipError, match="no block"):
        recovered(data)


def test_seeded_damage_never_gives_a_wrong_byte_outside_the_lost_ranges():
    chance, stream = random.Random(3), nmlzip.compress(DATA)
    for _ in range(200):
        start, noise = chance.randrange(len(stream)), chance.randbytes(chance.randrange(99))
        data, lost = recovered(stream[:start], noise, stream[start + chance.randrange(900) :])
        expected = DATA[: len(data)]
        for start, size in lost:
            expected = without(expected, start, size or 0)[0]
        assert data == expected
        assert len(data) == len(DATA) or lost[-1] == Lost(len(data), None)
