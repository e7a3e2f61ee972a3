"""Check a caller's arguments, and put them in the forms that the container takes."""

import operator
import os
from collections.abc import Iterable
from dataclasses import replace
from pickle import PickleBuffer
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeAlias, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from nmlzip.coding import watch
from nmlzip.container import host
from nmlzip.container.blocks import Supplies
from nmlzip.container.workers import Resources
from nmlzip.models import registry
from nmlzip.models.options import DEFAULT_LEVEL, DEFAULT_MODEL, Options, choose_lm

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from _typeshed import ReadableBuffer

    from nmlzip.models.reference import Reference

Data: TypeAlias = "ReadableBuffer | NDArray[Any]"
Given: TypeAlias = "str | os.PathLike[str] | Data | Reference"


class DecodingOptions(TypedDict, total=False):
    """The keywords that every interface takes."""

    threads: int  # 0 for as many as there are CPUs
    executor: "Executor | None"
    memlimit: int | None
    progress: watch.Watcher | None
    predictor: Any
    given: "Given | None"
    lm: str | os.PathLike[str] | None


class EncodingOptions(DecodingOptions, total=False):
    """The keywords of every interface that compresses."""

    level: int
    model: str
    order: int | None
    alphabet: str | None
    grid: str | None
    coins: Iterable[float] | None
    prior: Iterable[float] | None
    dtype: DTypeLike | None
    shape: int | Iterable[int] | None
    block_size: int | None
    window: int | None
    rsyncable: bool


def byte_view(data: Data) -> memoryview:
    """The bytes of any buffer or array, in the order of `tobytes()`. Only scattered data is copied."""
    if isinstance(data, np.ndarray):
        if data.dtype.hasobject:
            raise TypeError("an array of objects has no bytes to compress")
        if type(data).tobytes is not np.ndarray.tobytes or not data.nbytes:  # a masked array hides some values
            return memoryview(data.tobytes())
        if data.dtype.names:  # copied field by field, records would get stray memory in their padding
            data = np.asarray(data).view(f"V{data.itemsize}")
        # Dates and some other types do not export a buffer.
        return np.ascontiguousarray(data).reshape(-1).view(np.uint8).data
    if isinstance(data, PickleBuffer):
        return data.raw()  # `pickle.dump` means the order of memory, as in `pickle.dumps`
    try:
        view = memoryview(data)
    except TypeError:
        raise TypeError(f"a bytes-like object is required, not {type(data).__name__!r}") from None
    if "O" in "".join(view.format.split(":")[::2]):  # the names of a record's fields stand between colons
        raise TypeError("a buffer of objects has no bytes to compress")
    return view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())


def choose_options(
    data: object = None,
    /,
    *,
    level: int = DEFAULT_LEVEL,
    model: str | None = DEFAULT_MODEL,
    order: int | None = None,
    alphabet: str | None = None,
    grid: str | None = None,
    coins: Iterable[float] | None = None,
    prior: Iterable[float] | None = None,
    dtype: DTypeLike | None = None,
    shape: int | Iterable[int] | None = None,
    block_size: int | None = None,
    window: int | None = None,
    rsyncable: bool | None = None,
    given: "Given | None" = None,
    predictor: Any = None,
    lm: str | os.PathLike[str] | None = None,
) -> Options:
    """Settled options. If `data` is an array of numbers, it gives `dtype` and `shape` to a model that takes them."""
    if model is None:
        model = DEFAULT_MODEL
    if not isinstance(model, str):
        raise TypeError(f"model must be a name, not {type(model).__name__}; pass your own model as predictor=")
    if predictor is not None and model == DEFAULT_MODEL:
        model = "own"
    if lm is not None and model == DEFAULT_MODEL:
        model = "lm"
    if dtype is None and isinstance(data, np.ndarray) and _has_samples(data) and "dtype" in registry.model(model).takes:
        dtype, shape = data.dtype, (data.shape or (1,)) if shape is None else shape
    options = Options(
        model=model,
        level=_plain(level),
        order=_plain(order),
        alphabet=alphabet,
        grid=grid,
        coins=None if coins is None else tuple(map(float, coins)),
        prior=None if prior is None else tuple(map(float, prior)),
        dtype=dtype if dtype is None or isinstance(dtype, str) else np.dtype(dtype).str,
        shape=None if shape is None else tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape])),
        block_size=_plain(block_size),
        window=_plain(window),
        rsyncable=True if rsyncable else None,
        given=reference(given),
        predictor=predictor,
        lm=choose_lm(lm) if lm is not None or model == "lm" else None,
    )
    return registry.settle(options)


def choose_resources(
    *,
    threads: int = 1,
    executor: "Executor | None" = None,
    memlimit: int | None = None,
    progress: watch.Watcher | None = None,
) -> Resources:
    if executor is not None and not hasattr(executor, "submit"):
        raise TypeError(f"executor must be a concurrent.futures.Executor, not {type(executor).__name__}")
    # With an executor, 1 stands for as many blocks as it has workers.
    threads = count("threads", threads) or (host.cpu_count() if executor is None else 1)
    memlimit = host.memory_limit() if memlimit is None else count("memlimit", memlimit)
    return Resources(threads, executor, memlimit, watch.current() if progress is None else progress)


def for_encoding(keywords: EncodingOptions, data: object = None) -> tuple[Options, Resources]:
    choices = _checked(keywords, EncodingOptions.__optional_keys__)
    means = {name: choices.pop(name) for name in Resources._fields if name in choices}
    options, resources = choose_options(data, **choices), choose_resources(**means)
    return with_threads(options, resources), resources


def with_threads(options: Options, resources: Resources) -> Options:
    """Only a language model can use several threads on one block."""
    return options if options.lm is None else replace(options, lm=options.lm._replace(threads=resources.threads))


def for_decoding(keywords: DecodingOptions) -> tuple[Resources, Supplies]:
    means = _checked(keywords, DecodingOptions.__optional_keys__)
    predictor, given, lm = means.pop("predictor", None), reference(means.pop("given", None)), means.pop("lm", None)
    resources = choose_resources(**means)
    return resources, Supplies(predictor, given, choose_lm(lm, resources.threads))


def reference(given: "Given | None") -> "Reference | None":
    """A string is a path, and anything with bytes is the content itself."""
    if given is None:
        return None
    from nmlzip.models import reference as references

    if isinstance(given, references.Reference):
        return given
    if isinstance(given, str | os.PathLike):
        return references.of_file(os.fspath(given))
    return references.of_bytes(given if isinstance(given, bytes) else byte_view(given))


def _checked(keywords: DecodingOptions, known: frozenset[str]) -> dict[str, Any]:
    if unknown := keywords.keys() - known:
        raise TypeError(f"there is no option {min(unknown)!r} here; the options are {', '.join(sorted(known))}")
    return dict(keywords)


def count(name: str, value: SupportsIndex) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be an integer, not {type(value).__name__}")
    if (number := operator.index(value)) < 0:
        raise ValueError(f"{name} must not be negative, and is {number}")
    return number


def _has_samples(array: NDArray[Any]) -> bool:
    """Numbers or times, short of long doubles. `stated_array` says which samples they are."""
    return array.size > 0 and array.dtype.kind in "iufcmM" and array.dtype.char not in "gG"


def _plain(value: Any) -> Any:
    return int(value) if isinstance(value, np.integer) else value
