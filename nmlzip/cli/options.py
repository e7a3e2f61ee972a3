"""Options that several subcommands share. Their values are named as in the Python API."""

import re
from collections.abc import Callable
from functools import reduce
from typing import TYPE_CHECKING, Any, Final, TypeAlias

import click

from nmlzip.cli.messages import Refusal
from nmlzip.errors import NMLZipError
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_LM, DEFAULT_MODEL
from nmlzip.models.registry import MODELS

if TYPE_CHECKING:
    from nmlzip.models.reference import Reference

Decorator: TypeAlias = Callable[[Any], Any]

_MODELS: Final = {name: entry for name, entry in MODELS.items() if name != "own"}  # that one needs Python code
_UNIT_BITS: Final = {"": 0, "k": 10, "m": 20, "g": 30, "t": 40}


class _Parsed(click.ParamType):
    def __init__(self, name: str, parse: Callable[[str], object], example: str) -> None:
        self.name, self._parse, self._example = name, parse, example

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(value)
        except ValueError:
            self.fail(f"{value!r} is not written like {self._example}", param, ctx)


def _size(text: str, may_be_zero: bool = False) -> int:
    match = re.fullmatch(r"(\d+(?:\.\d+)?)(?:([kmgt])i?)?b?", text.lower())
    if not match or not (float(match[1]) or may_be_zero):
        raise ValueError(text)
    whole, _, fraction = match[1].partition(".")
    return int((int(whole + fraction) << _UNIT_BITS[match[2] or ""]) // 10 ** len(fraction))


def _memory(text: str) -> int:
    """As for xz, 0 and max mean all that there is."""
    from nmlzip.container.host import memory_limit

    if text in ("0", "max"):
        return memory_limit()
    if re.fullmatch(r"([1-9]\d?|100)%", text):
        return memory_limit() * int(text[:-1]) // 100
    return _size(text)


def _numbers(text: str) -> tuple[float, ...]:
    return tuple(map(float, text.split(",")))


SIZE: Final = _Parsed("size", _size, "64K, 512M or 2GiB")
_SHAPE: Final = _Parsed("shape", lambda text: tuple(map(int, re.split("[,x]", text))), "480,640")
CLASS: Final = _Parsed("p,p,...", _numbers, "0.2,0.4,0.6,0.8")
PRIOR: Final = _Parsed("w,w,...", _numbers, "4,2,1,1")


def read_reference(path: str, may_map: bool = True) -> "Reference":
    from nmlzip.models.reference import Reference

    try:
        return Reference.read(path, may_map)
    except NMLZipError as problem:
        raise Refusal(f"{path}: {problem}") from None


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that acts as these would, written one above the other."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def model_options(several: bool = False) -> Decorator:
    """Each is None when not given. With `several`, `model` and `order` are tuples."""
    summaries = "\n".join(f"{name}: {entry.summary}" for name, entry in _MODELS.items())
    repeat = " May be repeated." if several else ""
    return stacked(
        click.option(
            "-m",
            "--model",
            type=click.Choice(list(_MODELS)),
            metavar="MODEL",
            multiple=several,
            help=f"The model.{repeat or f' Default: {DEFAULT_MODEL}.'}\n\n\b\n{summaries}",
        ),
        click.option(
            "--order", type=int, metavar="K", multiple=several, help=f"How many earlier symbols are context.{repeat}"
        ),
        click.option(
            "--alphabet",
            type=click.Choice(["bytes", "bits", "used"]),
            help="The symbols: all bytes, single bits, or the bytes that occur.",
        ),
        click.option("--grid", type=click.Choice(["uniform", "fisher"]), help="The grid of a two-part code on bits."),
        click.option("--class", "coins", type=CLASS, help="A finite class of coins: each one's probability of a 1."),
        click.option("--prior", type=PRIOR, help="A weight for each coin of --class; equal by default."),
        click.option("--dtype", metavar="TYPE", help="The NumPy type of raw samples, such as int16 or '>f4'."),
        click.option("--shape", type=_SHAPE, help="The dimensions of raw samples, such as 480,640."),
        click.option("--block-size", type=SIZE, help="Smaller blocks seek and recover better, and compress worse."),
        click.option(
            "--window",
            type=_Parsed("size", lambda text: _size(text, may_be_zero=True), "0, 512M or 2GiB"),
            help="How far back repeats are found. Default: 128M, and 1G from -7 up. It takes that much memory.",
        ),
        click.option(
            "-D",
            "--given",
            "--patch-from",
            type=click.Path(dir_okay=False, readable=False),
            metavar="FILE",
            help="Code the data given this file: an older version, or a dictionary. Decompressing needs it too.",
        ),
        click.option(
            "--lm",
            metavar="NAME|FOLDER",
            help=f"The language model of -m lm, which it implies. Decompressing needs it too. Default: {DEFAULT_LM}.",
        ),
    )


def _level(level: int, *aliases: str, **settings: Any) -> Decorator:
    return click.option(f"-{level}", *aliases, "level", flag_value=level, type=int, **settings)


level_options: Final = stacked(
    _level(1, "--fast", help=f"Fastest. The levels are -1 to -9; default: -{DEFAULT_LEVEL}."),
    *(_level(level, hidden=True) for level in range(2, 9) if level != DEFAULT_LEVEL),
    _level(9, "--best", help="Smallest."),
    _level(DEFAULT_LEVEL, hidden=True, default=DEFAULT_LEVEL),
)

resource_options: Final = stacked(
    click.option(
        "-T", "--threads", type=click.IntRange(min=0), default=0, metavar="N", help="Threads; 0, the default, is all."
    ),
    click.option(
        "-M",
        "--memory",
        "--memlimit",
        type=_Parsed("size", _memory, "512M, 2GiB or 50%"),
        help="The most memory for tables and buffers, such as 512M, 2GiB or 50%.",
    ),
)

scheduler_option: Final = click.option(
    "--scheduler", metavar="ADDRESS", help="Send the work to this Dask cluster, such as tcp://HOST:8786."
)
