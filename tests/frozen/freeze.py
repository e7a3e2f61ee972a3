"""The recipe of each frozen file. Files that exist are never written again, since later encoders may choose otherwise.

Usage: python -m tests.frozen.freeze
"""

import hashlib
import json
from pathlib import Path
from zlib import crc32

import numpy as np

import nmlzip
from nmlzip.container.header import Header, Kind, Place
from nmlzip.models.additive.levels import SETTINGS
from nmlzip.models.additive.method import encode_with as encode_by_adding
from nmlzip.models.additive.recipe import Recipe as AdditiveRecipe
from nmlzip.models.dna.method import encode_dna
from nmlzip.models.mixer import levels
from nmlzip.models.mixer.method import encode_with
from nmlzip.models.mixer.presets import PRESETS
from nmlzip.models.mixer.recipe import Recipe, Structure
from nmlzip.models.mixer.tree import fit_tree
from nmlzip.models.signals.encoding import encode_signal
from tests.models.arrays import as_bytes
from tests.models.auto import sources
from tests.models.mixer.test_arithmetic import EVERYTHING
from tests.models.mixer.test_method import KINDS
from tests.models.signals.sources import landscape, signal_of
from tests.safety import samples

FOLDER = Path(__file__).with_name("files")
DIGESTS = FOLDER / "sha256.json"  # of what each file decodes to


def framed(data, coded):
    header = Header(Kind.ONLY, Place(), coded.method, len(data), coded.size, crc32(data))
    return data, header.pack() + coded.recipe + coded.payload


def through_the_api():
    for name, sample in samples.SAMPLES.items():
        if name != "repeats":  # large, and the same is reached below
            yield name, (sample.data, sample.compress())
    sample, archive = samples.in_blocks("short text")
    yield "three blocks", (sample.data, archive)
    for name, data in {
        "empty": b"",
        "shifted": samples.archive("text"),
        "long repeat": samples.text(900) * 200,
    }.items():
        yield name, (data, nmlzip.compress(data))


def mixers():
    for number, network in enumerate(PRESETS):
        data = list(KINDS.values())[number % len(KINDS)][:5000]
        recipe = levels.choose_recipe(as_bytes(data), 6)._replace(network=network, preset=number)
        yield f"mixer preset {number}", framed(data, encode_with(recipe, as_bytes(data)))
    data = (samples.source_code(1500) + samples.machine_code(500) + samples.table(500)) * 16
    for structure in Structure:
        recipe = Recipe(EVERYTHING, 12, True, structure, 44 * structure.has_period, fit_tree(as_bytes(data)))
        yield f"mixer {structure.name.lower()}", framed(data, encode_with(recipe, as_bytes(data)))
    data = samples.text(1000) * 1100  # every table at its largest
    for level in 2, 9:
        yield (
            f"mixer large -{level}",
            framed(data, encode_with(levels.choose_recipe(as_bytes(data), level), as_bytes(data))),
        )


def adders():
    for kind in SETTINGS:
        data = KINDS[kind][:3000] * 12  # three stretches
        recipe = AdditiveRecipe(SETTINGS[kind], fit_tree(as_bytes(data), 32))
        yield f"additive {kind.name.lower().replace('_', ' ')}", framed(data, encode_by_adding(recipe, as_bytes(data)))


def signals():
    whole = (landscape(50, 60) * 1000).astype("<i4")
    specials = whole / 100
    specials[3, :4] = -0.0, np.inf, 5e-324, np.pi
    arrays = {
        "steps": (whole * 10 + 3).astype(">u8"),
        "float audio": (whole.ravel() / 32768).astype("<f4"),
        "decimals": specials,
        "near decimals": whole * 0.01,
        "scaled": (whole * 0.0371 - 9).astype("<f4"),
        "palette": (whole // 20 * 27.3).astype("<i2"),
        "missing": np.where(whole < 400, np.nan, whole).astype(">f4"),
        "flat": np.maximum(whole, 500).astype("<u2"),
        "halves": landscape(30, 30).astype("<f2"),
        "doubles": landscape(20, 20) * 1e20,
        "colour": (landscape(30, 30, 3) * 255).astype("u1"),
        "volume": (landscape(10, 12, 14) * 255).astype("u1"),
    }
    for index, (name, array) in enumerate(arrays.items()):
        coded = encode_signal(as_bytes(array), signal_of(array), (1, 6, 9)[index % 3])
        yield f"signal {name}", framed(array.tobytes(), coded)


def genomes():
    genome = sources.fasta(sources.letters(sources.bases(3000)) * 2)
    for name, data, level in [
        ("rna", genome.replace(b"T", b"U"), 1),
        ("crlf", genome.replace(b"\n", b"\r\n"), 9),
        ("reads", sources.fastq(40), 6),
        ("echoed reads", sources.fastq(40, echo=True), 9),
    ]:
        yield f"dna {name}", framed(data, encode_dna(as_bytes(data), level, None).coded)


def main():
    FOLDER.mkdir(exist_ok=True)
    digests = json.loads(DIGESTS.read_text()) if DIGESTS.exists() else {}
    for name, (data, archive) in *through_the_api(), *mixers(), *adders(), *signals(), *genomes():
        name = "-".join(name.replace("-", " ").split()) + ".nml"
        if name not in digests:
            (FOLDER / name).write_bytes(archive)
            digests[name] = hashlib.sha256(data).hexdigest()
    DIGESTS.write_text(json.dumps(digests, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
