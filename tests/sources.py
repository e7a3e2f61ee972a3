"""Seeded data of the kinds that the default model tells apart."""

import io
import tarfile
import wave

import numpy as np


def noise(size, seed=0):
    return np.random.default_rng(seed).bytes(size)


def words(size, seed=0, letters="etaoinshrdlu"):
    generator = np.random.default_rng(seed)
    vocabulary = ["".join(generator.choice(list(letters), generator.integers(2, 9))) for _ in range(500)]
    return " ".join(generator.choice(vocabulary, size // 3)).encode()[:size]


def records(size, seed=0):
    table = np.zeros((size // 24 + 1, 3), "<u8")
    table[:, 0], table[:, 1] = np.arange(len(table)) * 8, 8
    table[:, 2] = np.random.default_rng(seed).choice(np.random.default_rng(1).integers(1 << 40, size=50), len(table))
    return table.tobytes()[:size]


def bases(count, seed=0):
    return np.random.default_rng(seed).integers(0, 4, count, np.uint8)


def letters(codes):
    return np.frombuffer(b"ACGT", np.uint8)[codes].tobytes()


def fasta(sequence, width=60, name=b"sample"):
    return b">%b\n" % name + b"".join(sequence[at : at + width] + b"\n" for at in range(0, len(sequence), width))


def fastq(count, echo=False):
    generator, genome, lines = np.random.default_rng(count), letters(bases(5000)), []
    for number in range(count):
        start, length = generator.integers(4800), generator.integers(60, 120)
        name, quality = b"read.%d" % number, generator.choice(list(b"@+FFFF"), length).astype(np.uint8).tobytes()
        lines += b"@" + name, genome[start : start + length], b"+" + name * echo, quality
    return b"\n".join([*lines, b""])


def tone(count, seed=0):
    hiss = np.random.default_rng(seed).normal(0, 4, count)
    return (9000 * np.sin(np.arange(count) * 0.0371) + 5000 * np.sin(np.arange(count) * 0.213) + hiss).astype("<i2")


def wav(samples):
    """The bytes of the array as 16-bit sound. A second axis holds the channels."""
    output = io.BytesIO()
    with wave.open(output, "wb") as file:
        file.setparams((samples[0].size, 2, 8000, 0, "NONE", ""))
        file.writeframes(samples.tobytes())
    return output.getvalue()


def tar(members):
    output = io.BytesIO()
    with tarfile.open(fileobj=output, mode="w", format=tarfile.USTAR_FORMAT) as archive:
        for number, member in enumerate(members):
            entry = tarfile.TarInfo(str(number))
            entry.size = len(member)
            archive.addfile(entry, io.BytesIO(member))
    return output.getvalue()
