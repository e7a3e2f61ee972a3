"""Freeze a file for each sample that the newest format lacks. A file that exists is never written again.

Usage: python -m tests.frozen.freeze

`files` holds what release 1.0 wrote, with the encoders that this script called in that release.
"""

import hashlib
import json
from pathlib import Path

from tests.safety import samples

FOLDERS = {1: Path(__file__).with_name("files"), 2: Path(__file__).with_name("files-2")}  # by format version
DIGESTS = "sha256.json"  # of what each file in a folder decodes to


def digests(folder):
    return json.loads((folder / DIGESTS).read_text()) if folder.exists() else {}


def main():
    folder = FOLDERS[max(FOLDERS)]
    known = digests(folder)
    folder.mkdir(exist_ok=True)
    for name, sample in samples.EVERY.items():
        name = "-".join(name.replace("-", " ").split()) + ".nml"
        if name not in known and not isinstance(sample, samples.Released):
            (folder / name).write_bytes(sample.compress())
            known[name] = hashlib.sha256(sample.data).hexdigest()
    (folder / DIGESTS).write_text(json.dumps(known, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    main()
