"""What can be compared, and the names that select it. A coder is plain data, so it can be sent to another process."""

import re
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any, Final, TypeAlias

import nmlzip
from nmlzip.comparing.libraries import LIBRARIES, Pair
from nmlzip.models import registry
from nmlzip.models.options import DEFAULT_MODEL, Options, choose_lm

DEFAULT_CODERS: Final = ("gzip", "bzip2", "xz", "nmlzip-1", "nmlzip-6", "nmlzip-9", "snml:2", "kt:2", "mdl")


class MissingCoderError(Exception):
    """The name is known, but its package or program is not installed."""


@dataclass(frozen=True)
class NMLZipCoder:
    name: str
    settings: Options

    @property
    def has_theory(self) -> bool:
        return self.settings.model != DEFAULT_MODEL

    def load(self) -> Pair:
        lm = self.settings.lm and self.settings.lm.name
        settings: dict[str, Any] = asdict(self.settings) | {"lm": lm}
        return partial(nmlzip.compress, **settings), partial(nmlzip.decompress, lm=lm)

    def version(self) -> str:
        return f"nmlzip {nmlzip.__version__}"

    def options(self) -> str:
        settled = asdict(registry.settle(self.settings)) | {"lm": self.settings.lm and self.settings.lm.name}
        return ", ".join(f"{name}={value}" for name, value in settled.items() if value is not None)


@dataclass(frozen=True)
class LibraryCoder:
    name: str
    library: str
    level: int

    def load(self) -> Pair:
        return LIBRARIES[self.library].load(self.level)

    def version(self) -> str:
        import zlib
        from importlib.metadata import version

        module = LIBRARIES[self.library].module
        if module == "zlib":
            return f"zlib {zlib.ZLIB_RUNTIME_VERSION}"
        if module in sys.stdlib_module_names:
            return f"{module} of Python {sys.version.split()[0]}"
        return f"{module} {version(module)}"

    def options(self) -> str:
        return LIBRARIES[self.library].options.format(self.level)


@dataclass(frozen=True)
class ProgramCoder:
    """Two shell commands. Each reads `{in}` or else standard input, and writes `{out}` or else standard output."""

    name: str
    compress: str
    decompress: str
    version_command: tuple[str, ...] = ()

    def version(self) -> str:
        if not self.version_command:
            return "your commands"
        banner = subprocess.run(self.version_command, stdin=subprocess.DEVNULL, capture_output=True, text=True).stdout
        return " ".join(banner.split()[:2])

    def options(self) -> str:
        return f"{self.compress}; {self.decompress}"


Coder: TypeAlias = NMLZipCoder | LibraryCoder | ProgramCoder

PROGRAMS: Final = {
    "bzip3": ProgramCoder("bzip3", "bzip3 -e -j1", "bzip3 -d -j1", ("bzip3", "--version")),
    # The archive holds the file's name, so that is made one letter long.
    "zpaq": ProgramCoder("zpaq", "zpaq a {out} {in} -to x -m5 -t1", "zpaq x {in} x -to {out} -t1", ("zpaq",)),
}


def is_language_model(coder: Coder) -> bool:
    """It is thousands of times slower than the others."""
    return isinstance(coder, NMLZipCoder) and coder.settings.lm is not None


def find_coder(name: str) -> Coder:
    """Raises `ValueError` if the name means nothing, and `MissingCoderError` if it cannot be run here."""
    if name in PROGRAMS:
        if not shutil.which(name):
            raise MissingCoderError(f"not on PATH; install it, for example with: apt install {name}")
        return PROGRAMS[name]
    model, *words = name.split(":")
    if model == "lm":
        try:
            return _nmlzip_coder(name, Options(model, lm=choose_lm(":".join(words) or None)))
        except nmlzip.NMLZipError as problem:
            raise MissingCoderError(str(problem)) from None
    if model in registry.MODELS:
        return _nmlzip_coder(name, Options(model, **dict(map(_model_option, words))))
    if named := re.fullmatch(r"(\w+)(?:-([0-9]+))?", name):
        family, level = named.groups()
        if family == "nmlzip":
            return _nmlzip_coder(name, Options(level=int(level)) if level else Options())
        if family in LIBRARIES:
            return _library_coder(name, family, int(level or LIBRARIES[family].default_level))
    known = ["nmlzip-1 to nmlzip-9", *(model for model in registry.MODELS if model != "own"), *LIBRARIES, *PROGRAMS]
    raise ValueError(f"there is no such coder; choose from {', '.join(known)}")


def _model_option(word: str) -> tuple[str, Any]:
    """The option that one word of a name such as `kt:2:used` sets."""
    if word.isdecimal():
        return "order", int(word)
    if word in ("uniform", "fisher"):
        return "grid", word
    if re.fullmatch(r"[0-9.]+(/[0-9.]+)*", word):
        return "coins", tuple(map(float, word.split("/")))
    if re.fullmatch(r"[<>]?[a-z]+[0-9]+", word):
        return "dtype", word
    return "alphabet", word


def _nmlzip_coder(name: str, options: Options) -> NMLZipCoder:
    registry.settle(options)
    return NMLZipCoder(name, options)


def _library_coder(name: str, family: str, level: int) -> LibraryCoder:
    library = LIBRARIES[family]
    if level not in library.levels:
        raise ValueError(f"{family} takes a number from {library.levels[0]} to {library.levels[-1]}")
    if not find_spec(library.module):
        raise MissingCoderError(f"needs the {library.module} package; run: pip install {library.module}")
    return LibraryCoder(name, family, level)
