"""Let `help` and `inspect.signature` show the keywords that the interfaces take as `**options`."""

import inspect
from collections.abc import Callable
from typing import Any, Final, TypeVar

from nmlzip.api.arguments import DecodingOptions, EncodingOptions, choose_options, choose_resources

Function = TypeVar("Function", bound=Callable[..., Any])

# In the order in which they are shown. A line is short enough for a terminal once it is indented.
_MEANINGS: Final = {
    "level": "From 1, the fastest, to 9, the smallest.",
    "given": """\
Data that both sides have: an older version of the input, or a
dictionary from `train`. Bytes, a `Reference` or a path; a string is
always a path. Decompressing needs the same data.""",
    "window": """\
How many bytes back repeats are found, up to 64 GiB. It takes up to
that much memory, both ways. The default is 128 MiB, and 1 GiB from
level 7. With 0, the default if `block_size` is set, every block
stands alone.""",
    "rsyncable": """\
If true, blocks end where their content says and stand alone, so a
small change leaves most of the output the same. It takes no `window`.""",
    "block_size": """\
From 1 KiB to 64 MiB, in bytes. Smaller blocks seek and recover better,
and compress worse.""",
    "dtype": "The NumPy type of raw samples. `compress` takes it from an array.",
    "shape": "The dimensions of raw samples. `compress` takes it from an array.",
    "model": 'A name such as "mix", "snml" or "ctw". `nmlzip --help` lists them.',
    "order": "For an exact code, how many earlier symbols are context.",
    "alphabet": 'For an exact code, the symbols: "bytes", "bits" or "used".',
    "grid": 'For a two-part code on bits: "uniform" or "fisher".',
    "coins": "A finite class of coins: each one's probability of a 1.",
    "prior": "A weight for each of `coins`. They are equal by default.",
    "lm": 'The name or folder of the language model, for the model "lm".',
    "predictor": "Your own model. Decompressing needs the same one.",
    "threads": "How many blocks are coded at once; 0 is one for each CPU.",
    "executor": "A `concurrent.futures.Executor` to code the blocks on.",
    "memlimit": """\
The most bytes for tables and buffers. The default is the machine's
memory, or the container's limit.""",
    "progress": "A `nmlzip.coding.watch.Watcher`, told as the source is worked through.",
}
_NEUTRAL: Final = "`threads`, `executor`, `memlimit` and `progress` never change the bytes."


def _show(function: Function, known: frozenset[str]) -> Function:
    """It is not wrapped, so a call costs no more."""
    defaults = (choose_options.__kwdefaults__ or {}) | (choose_resources.__kwdefaults__ or {})
    names, signature = [name for name in _MEANINGS if name in known], inspect.signature(function)
    *named, _ = signature.parameters.values()
    keywords = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=defaults[name]) for name in names]
    function.__signature__ = signature.replace(parameters=[*named, *keywords])  # type: ignore[attr-defined]
    listing = "\n".join(f"{name}\n{_MEANINGS[name]}".replace("\n", "\n    ") for name in names)
    function.__doc__ = f"{inspect.cleandoc(function.__doc__ or '')}\n\n{listing}\n\n{_NEUTRAL}".lstrip()
    return function


def shows_encoding_options(function: Function) -> Function:
    return _show(function, EncodingOptions.__optional_keys__)


def shows_decoding_options(function: Function) -> Function:
    return _show(function, DecodingOptions.__optional_keys__)
