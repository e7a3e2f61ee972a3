"""What the host hands to its guests. It is plain data, so a guest needs none of the packages that made it."""

import io
import pickle

import nmlzip
from nmlzip.api import inspect
from tests.frozen.freeze import FOLDERS, digests
from tests.lm import tiny
from tests.safety.samples import EVERY, REFERENCE, Sample


def _cases(files):
    real = {f"{each.name} -{n}": Sample(each.read_bytes(), {"level": n}) for each in files for n in (1, 6, 9)}
    for name, sample in (EVERY | real).items():
        options = sample.options if type(sample) is Sample else None  # the others are written in ways of their own
        yield name, sample.compress(), options, sample.options.get("given")
    for folder in FOLDERS.values():
        for name in digests(folder):
            yield f"{folder.name}/{name}", (folder / name).read_bytes(), None, REFERENCE


def write_cases(path, files):
    """Every sample and frozen file, but those of a caller's own model, which is Python code."""
    cases = {}
    for name, archive, options, given in _cases(files):
        models = {model.partition(":")[0] for model in inspect(io.BytesIO(archive)).models}
        if "own" not in models:
            supplies = {"given": given, "lm": str(tiny.folder())}
            data = nmlzip.decompress(archive, **supplies)
            if options and "lm" in options:
                options = options | {"lm": supplies["lm"]}
            cases[name] = {"data": data, "archive": archive, "options": options, "supplies": supplies}
            cases[name]["needs_lm"] = "lm" in models
    path.write_bytes(pickle.dumps(cases))
