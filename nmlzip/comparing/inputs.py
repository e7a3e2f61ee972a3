"""Turn the files, folders and corpus names that a user gives into a list of files."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Final, NamedTuple

from nmlzip.comparing import corpora, sources
from nmlzip.comparing.results import Problem, Truth

LOOSE_FILES: Final = "files"  # the corpus of the files that are named one by one, unless they share a folder


class Input(NamedTuple):
    name: str
    corpus: str
    path: Path
    size: int  # as listed, for the progress bar
    truth: Truth | None


def find_inputs(operands: Iterable[str]) -> tuple[list[Input], list[Problem]]:
    """A path wins over a corpus of the same name. A file that is given twice counts once."""
    inputs: dict[str, Input] = {}
    problems: list[Problem] = []
    truths = cache(sources.known_truths)
    for operand in dict.fromkeys(operands):
        try:
            corpus, files = _expand(operand, problems)
            known = {name: truths(path.parent).get(path) for name, path in files.items()}
        except OSError as error:
            problems.append(problem_with(operand, error))
            continue
        for name, path in files.items():
            try:
                inputs.setdefault(name, Input(name, corpus, path, path.stat().st_size, known[name]))
            except OSError as error:
                problems.append(problem_with(name, error))
    loose = [file.name for file in inputs.values() if file.corpus == LOOSE_FILES]
    folders = {os.path.dirname(name) for name in loose}
    if len(folders) == 1 and (folder := folders.pop()):
        inputs |= {name: inputs[name]._replace(corpus=folder) for name in loose}
    return list(inputs.values()), problems


def problem_with(name: str, error: OSError) -> Problem:
    return Problem(name, error.strerror or str(error))


def _expand(operand: str, problems: list[Problem]) -> tuple[str, dict[str, Path]]:
    """The operand's corpus, and its files by the names that the output gives them."""
    if os.path.isdir(operand):
        paths = sorted(_walk(operand, problems))
        if not paths:
            raise OSError("no files in this folder")
        return str(Path(operand)), {str(path): path for path in paths}
    if os.path.lexists(operand):
        return LOOSE_FILES, {operand: Path(operand)}
    if operand not in corpora.summaries():
        raise OSError(f"no such file, folder or corpus; the corpora are {', '.join(corpora.summaries())}")
    return operand, {f"{operand}/{path.name}": path for path in _corpus_files(operand)}


def _walk(top: str, problems: list[Problem]) -> Iterator[Path]:
    """Regular files and links to them. A pipe or device in a folder is never opened."""
    for folder, _, names in os.walk(top, onerror=lambda error: problems.append(problem_with(error.filename, error))):
        for path in (Path(folder, name) for name in names if name != sources.MANIFEST):
            # What cannot even be looked at is kept, to be reported with its cause.
            if os.path.isfile(path) or not os.path.exists(path):
                yield path


def _corpus_files(name: str) -> list[Path]:
    if name == corpora.SYNTHETIC and not present_files(name):
        sources.generate(corpora.folder(name))
    if files := present_files(name):
        return files
    raise OSError(f"this corpus is not in the cache; run: nmlzip corpus fetch {name}")


def present_files(name: str) -> list[Path]:
    """The files of a named corpus. A download counts only if it is whole."""
    folder = corpora.folder(name)
    if name == corpora.SAMPLES:
        return sorted(folder.iterdir())
    if name == corpora.SYNTHETIC:
        return sorted(sources.known_truths(folder))
    return [] if corpora.missing_files(name) else [folder / file for file in corpora.hashes(name)]
