"""Write the generated files of samples/. Run it again and they come out the same."""

import json
import math
import random
import struct
import textwrap
import wave
from datetime import datetime, timedelta
from pathlib import Path
from typing import Final

START: Final = datetime(2024, 3, 1)
SAMPLE_RATE: Final = 16_000


def readings(chance: random.Random) -> str:
    """A harbour's instruments, read every ten minutes."""
    lines = ["time,tide_m,air_c,pressure_hpa,wind_kn,sky"]
    pressure, wind, sky = 1012.0, 12.0, "cloud"
    for step in range(700):
        hours = step / 6
        pressure += chance.gauss(0, 0.15)
        wind = abs(wind + chance.gauss(0, 0.8))
        sky = chance.choice(["clear", "cloud", "rain", "fog"]) if chance.random() < 0.05 else sky
        tide = 2.4 + 1.7 * math.sin(math.tau * hours / 12.42) + chance.gauss(0, 0.02)
        air = 6 - 3 * math.cos(math.tau * hours / 24) + chance.gauss(0, 0.1)
        time = (START + timedelta(hours=hours)).isoformat(timespec="minutes")
        lines.append(f"{time},{tide:.2f},{air:.1f},{pressure:.1f},{wind:.0f},{sky}")
    return "\n".join(lines) + "\n"


def events(chance: random.Random) -> str:
    """The log of a small web service."""
    users = [f"{chance.getrandbits(32):08x}" for _ in range(25)]
    lines, time = [], START
    for _ in range(250):
        time += timedelta(seconds=chance.expovariate(0.5))
        event = {
            "time": time.isoformat(timespec="milliseconds"),
            "user": chance.choice(users),
            "method": chance.choices(["GET", "POST"], [8, 1])[0],
            "path": f"/{chance.choice(['tides', 'berths', 'ferries', 'weather'])}/{chance.randrange(40)}",
            "status": chance.choices([200, 304, 404, 500], [80, 14, 5, 1])[0],
            "ms": round(chance.lognormvariate(3, 0.6), 1),
        }
        lines.append(json.dumps(event) + "\n")
    return "".join(lines)


def genome(chance: random.Random) -> str:
    """Random bases, with earlier stretches copied again, a little changed."""
    bases: list[str] = []
    while len(bases) < 30_000:
        bases += chance.choices("ACGT", [3, 2, 2, 3], k=1500)
        start = chance.randrange(len(bases) - 500)
        bases += [chance.choice("ACGT") if chance.random() < 0.03 else base for base in bases[start : start + 500]]
    return ">an invented sequence\n" + textwrap.fill("".join(bases), 70) + "\n"


def melody(chance: random.Random) -> bytes:
    """Eight plucked notes with a little hiss, as 16-bit samples."""
    samples = []
    for semitones in 0, 3, 7, 5, 10, 7, 3, 0:
        pitch = 220 * 2 ** (semitones / 12)
        for step in range(SAMPLE_RATE // 4):
            time = step / SAMPLE_RATE
            tone = sum(math.sin(math.tau * pitch * k * time) * math.exp(-9 * k * time) / k for k in (1, 2, 3))
            samples.append(round(9000 * tone + chance.gauss(0, 4)))
    return struct.pack(f"<{len(samples)}h", *samples)


def write_samples(folder: Path) -> None:
    for name, make in ("readings.csv", readings), ("events.jsonl", events), ("genome.fasta", genome):
        (folder / name).write_bytes(make(random.Random(name)).encode())
    with wave.open(str(folder / "melody.wav"), "wb") as sound:
        sound.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        sound.writeframes(melody(random.Random("melody.wav")))


if __name__ == "__main__":
    write_samples(Path(__file__).with_name("samples"))
