"""Seeded tables and logs, and ways to look at what the coder for records makes of them."""

import json
import random

import numpy as np

from nmlzip.coding.fields import Reader
from nmlzip.coding.meter import Meter
from nmlzip.methods.records.method import METHOD
from nmlzip.mix.general import mixed_part
from nmlzip.mix.levels import LEVELS
from nmlzip.mix.records import find_table, table_part

HEADER = ["id", "origin", "dest", "distance", "planned", "left", "delay", "fuel"]


def flights(count, seed=0):
    """The distance follows from the origin and dest, and the delay is one time minus another."""
    chance, ports = random.Random(seed), ["ATL", "BOS", "DEN", "JFK", "LAX", "ORD"]
    distances = {(a, b): chance.randrange(100, 3000) for a in ports for b in ports}
    for row in range(count):
        origin, dest, planned, left = *chance.choices(ports, k=2), chance.randrange(9000), chance.randrange(9000)
        yield [row, origin, dest, distances[origin, dest], planned, left, left - planned, f"{chance.gauss(90, 2):.2f}"]


def as_csv(rows, separator=",", header=HEADER):
    return "".join(separator.join(map(str, row)) + "\n" for row in [header, *rows]).encode()


def as_json_lines(rows):
    records = ({"id": row[0], "trip": dict(zip(HEADER[1:], row[1:], strict=True))} for row in rows)
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def as_sql(rows):
    lines = (f"INSERT INTO flights VALUES({','.join(map(repr, row))});\n" for row in rows)
    return (f"CREATE TABLE flights ({', '.join(f'{name} CHAR(9)' for name in HEADER)});\n" + "".join(lines)).encode()


def log(count):
    chance, lines = random.Random(1), []
    for row in range(count):
        port, size = chance.randrange(1024, 65536), chance.randrange(1, 9000)
        message = chance.choice(
            [
                f"accepted 10.1.{port % 3}.{port % 7} port {port}",
                f"sent {size} bytes, padded {size + 16} at 0x{row * 64:08x}",
                f'user "{chance.choice(["ann", "bob", "cy"])}" took {size / 100:.2f}ms',
            ]
        )
        lines.append(
            f"Mar {1 + row // 500:2} {row // 60 % 9:02}:{row % 60:02}:{row * 7 % 60:02} host sshd[71]: {message}\n"
        )
    return "".join(lines).encode()


def table_of(text, level=9):
    return find_table(np.frombuffer(text, np.uint8), LEVELS[level])


def as_records(text, meter=None):
    """The part, whether or not the mixer's is shorter. None if the splitter declines, but never if it errs."""
    if (table := table_of(text)) is None:
        return None
    schema = mixed_part(table.schema.pack(), LEVELS[6], meter)
    part = table_part(np.frombuffer(text, np.uint8), table, schema, meter)
    assert part is not None, "the cells do not print as the text"
    return part


def decoded(part):
    return METHOD.decode(Reader(part.coded.recipe + part.coded.payload), part.size).tobytes()


def fields(text):
    return {field.name: field for field in as_records(text, Meter()).meter.fields}
