"""Take streams apart and put them together again, with whatever lies a test needs and every header check repaired."""

import io
from typing import NamedTuple
from zlib import crc32

from nmlzip.api.reading import walk_frames
from nmlzip.container.header import FrameType, Header, Place
from nmlzip.container.parser import Mark, Parser
from nmlzip.methods.registry import MethodId


class Frame(NamedTuple):
    header: Header
    body: bytes

    def __bytes__(self):
        return self.header.pack() + self.body

    def claiming(self, **fields):
        return Frame(self.header._replace(**fields), self.body)

    def holding(self, body):
        return Frame(self.header._replace(body_size=len(body)), bytes(body))


def split(archive):
    frames = walk_frames(io.BytesIO(archive), Parser(Mark()))
    return [Frame(each.header, archive[each.mark.position + each.header_size : each.end.position]) for each in frames]


def join(*frames):
    return b"".join(map(bytes, frames))


def stored(*blocks):
    """The frames of a stream that holds these blocks as they are."""
    frames, place = [], Place()
    for block in blocks:
        kind = FrameType.NEXT if frames else FrameType.FIRST if len(blocks) > 1 else FrameType.ONLY
        frames.append(Frame(Header(kind, place, MethodId.STORED, len(block), len(block), crc32(block)), block))
        place = frames[-1].header.next_place
    return [*frames, Frame(Header(FrameType.END, place), b"")] if len(blocks) > 1 else frames


def flipped(data, bit):
    changed = bytearray(data)
    changed[bit // 8] ^= 1 << bit % 8
    return bytes(changed)
