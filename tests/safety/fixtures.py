"""The generator of the files in `files/`: run `python -m tests.safety.fixtures` to write them.

A `good-` file decodes to ORIGINAL. A `bad-` file has the one defect that its name says.
An `unsupported-` file is sound, but needs a newer nmlzip.
"""

from binascii import crc_hqx
from pathlib import Path

import nmlzip
from nmlzip.container.header import MAGIC, largest_body
from nmlzip.models.options import MAX_BLOCK_SIZE
from tests.safety.forging import flipped, join, split, stored

FOLDER = Path(__file__).with_name("files")
BLOCKS = b"one fish, ", b"two fish, ", b"the last fish"
ORIGINAL = b"".join(BLOCKS)


def _with_version(frame, version):
    fields = bytearray(frame.header.pack()[:-2])
    fields[len(MAGIC)] = version << 3
    return fields + crc_hqx(fields, 0xFFFF).to_bytes(2, "little") + frame.body


def generate():
    (only,) = stored(ORIGINAL)
    first, second, third, end = stored(*BLOCKS)
    stranger = stored(b"red fish, ", *BLOCKS[1:])[1]
    (coded,) = split(nmlzip.compress(ORIGINAL, model="kt", order=0))
    return {
        "good-one-block": join(only),
        "good-three-blocks": join(first, second, third, end),
        "good-coded": join(coded),
        "good-two-streams": join(*stored(*BLOCKS[:2]), *stored(BLOCKS[2])),
        "good-empty-stream-first": join(*stored(b""), only),
        "good-zero-padding": join(only, bytes(7)),
        "bad-empty": b"",
        "bad-only-zeros": bytes(32),
        "bad-magic": flipped(join(only), 8),
        "bad-header-check": flipped(only.header.pack(), -1) + only.body,
        "bad-checksum": join(only.claiming(checksum=only.header.checksum ^ 1)),
        "bad-stored-length": join(only.holding(ORIGINAL + b"!")),
        "bad-cut-in-header": join(only)[:9],
        "bad-cut-in-body": join(only)[:-1],
        "bad-no-end": join(first, second, third),
        "bad-first-block-missing": join(second, third, end),
        "bad-middle-block-missing": join(first, third, end),
        "bad-last-block-missing": join(first, second, end),
        "bad-block-repeated": join(first, second, second, third, end),
        "bad-blocks-swapped": join(first, third, second, end),
        "bad-block-of-another-stream": join(first, stranger, third, end),
        "bad-zeros-between-blocks": join(first, bytes(4), second, third, end),
        "bad-end-with-data": join(first, second, third, end.claiming(size=1).holding(b"!")),
        "bad-trailing-bytes": join(only, b"!"),
        "bad-block-too-large": join(coded.claiming(size=MAX_BLOCK_SIZE + 1)),
        "bad-body-too-large": join(coded.claiming(body_size=largest_body(len(ORIGINAL)) + 1)),
        "bad-no-recipe": join(coded.holding(b"")),
        "bad-payload-runs-out": join(coded.claiming(size=1 << 20)),
        "bad-payload-not-whole-words": join(coded.holding(coded.body[:-1])),
        "unsupported-version": _with_version(only, 31),
        "unsupported-model": join(only.claiming(method=200)),
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, content in generate().items():
        (FOLDER / f"{name}.nml").write_bytes(content)
