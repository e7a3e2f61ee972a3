"""A sequence of integers or labels, numbered as the exact codes need it."""

from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from nmlzip.rendering.document import plural
from nmlzip.theory import lengths
from nmlzip.theory.lengths import Integers

FEW_VALUES: Final = 16  # numbers that take no more values than this are categories first of all
_LONGEST_TABLE: Final = 1 << 20
_TOSSES: Final[dict[Any, int]] = {
    **dict.fromkeys([0, "0", "t", "tails", "false", "no"], 0),
    **dict.fromkeys([1, "1", "h", "heads", "true", "yes"], 1),
}


@dataclass(frozen=True)
class Symbols:
    """Unless the alphabet is stated, symbols are numbered as they first appear, so their names change nothing."""

    indexes: Integers  # each below `alphabet_size`
    alphabet_size: int
    labels: Sequence[Any] | NDArray[Any] = ()  # what each index stands for; empty where it stands for itself
    numbers: NDArray[Any] | None = None  # the values themselves, if all are numbers
    is_stated: bool = False
    is_array: bool = False  # `numbers` is the caller's own array, which `mix` takes as `compress` would
    noun: str = "symbol"
    origin: str = ""  # such as " from column 'sky'"
    remarks: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.indexes)

    @property
    def fresh_start(self) -> bool:
        """With no stated alphabet there is no symbol 0 to stand before the start, and any other would be made up."""
        return not self.is_stated

    @cached_property
    def as_bytes(self) -> NDArray[np.uint8]:
        """For an alphabet of up to 256."""
        return self.indexes.astype(np.uint8)

    @property
    def compact_indexes(self) -> Integers:
        """Without the gaps of a wide stated alphabet. Symbol 0 stays, since it is the history before the start."""
        if self.indexes.max(initial=0) < _LONGEST_TABLE:
            return self.indexes
        return np.unique(np.append(0, self.indexes), return_inverse=True)[1][1:]

    @property
    def size(self) -> int:
        """In bytes: the array's, or else that of the indexes in the narrowest type."""
        if self.is_array and self.numbers is not None:
            return self.numbers.nbytes
        return len(self) * np.min_scalar_type(self.alphabet_size - 1).itemsize

    @property
    def is_series(self) -> bool:
        """Whether they are numbers of so many values that their sizes may matter more than their identities."""
        return self.numbers is not None and not self.is_stated and self.alphabet_size > FEW_VALUES

    @cached_property
    def has_fractions(self) -> bool:
        if self.numbers is None or self.numbers.dtype.kind != "f":
            return False
        return bool((self.numbers[np.isfinite(self.numbers)] % 1).any())

    @property
    def are_measurements(self) -> bool:
        return self.is_series and self.has_fractions

    @property
    def are_finite(self) -> bool:
        return self.numbers is not None and bool(np.isfinite(self.numbers).all())

    def describe(self) -> str:
        count, size = plural(len(self), self.noun) + self.origin, f"{self.alphabet_size:,}"
        if self.is_stated:
            words = f"As {count}, in a stated alphabet of {size}, which is taken as known."
        elif self.are_measurements:
            words = (
                f"As {plural(len(self), 'measurement')}{self.origin}, which suit autoregression. A Markov code would "
                f"take their {size} different values as a known alphabet of unrelated symbols."
            )
        else:
            words = (
                f"As {count}, of {plural(self.alphabet_size, 'kind')}. The exact codes take the kinds that occur "
                "as known, and pay nothing to name them."
            )
        gaps = ["Some are not finite; drop or fill those to use autoregression."] * (
            self.is_series and not self.are_finite
        )
        return " ".join([words, *self.remarks, *gaps])

    def stating(self, alphabet: int | Iterable[Hashable]) -> "Symbols":
        """In an alphabet of that size, where whole numbers stand for themselves, or in one that lists its symbols."""
        if isinstance(alphabet, Iterable):
            listed = list(alphabet)
            places = {label: place for place, label in enumerate(listed)}
            if len(places) < len(listed) or not listed:
                raise ValueError("an alphabet must list one or more symbols, each once")
            return replace(self._renumbered(places, "is not in the alphabet"), labels=listed)
        size = lengths.alphabet_size(alphabet)
        if self.numbers is None:
            if self.alphabet_size > size:
                raise ValueError(f"the alphabet's size is {size:,}, but {self.alphabet_size:,} different symbols occur")
            return replace(self, alphabet_size=size, is_stated=True)
        if not self.are_whole_below(size):
            raise ValueError(
                f"with an alphabet's size, the symbols must be whole numbers from 0 to {size - 1}; "
                "for others, list them as alphabet=[...]"
            )
        indexes = self.numbers.astype(np.int64).ravel()
        return replace(self, indexes=indexes, alphabet_size=size, labels=(), is_stated=True)

    def are_whole_below(self, size: int) -> bool:
        if self.numbers is None or self.has_fractions:
            return False
        return not len(self) or bool(self.numbers.min() >= 0 and self.numbers.max() < size)

    def as_tosses(self) -> "Symbols":
        """Heads count as ones."""
        if self.is_stated and self.alphabet_size == 2 and (self.numbers is not None or len(self.labels) < 2):
            return replace(self, noun="toss")
        names = {label: label.lower() if isinstance(label, str) else label for label in self._labels()}
        if self.is_stated and len(names) == 2 and not set(names.values()) <= _TOSSES.keys():
            return replace(self, noun="toss")  # the second of the alphabet is the one
        places = {label: _TOSSES[name] for label, name in names.items() if name in _TOSSES}
        tosses = self._renumbered(places, "is not a toss; write 0 and 1, or T and H")
        return replace(tosses, alphabet_size=2, labels=(), numbers=tosses.indexes, is_array=False, noun="toss")

    def _labels(self) -> list[Any]:
        if isinstance(self.labels, np.ndarray):
            return list(self.labels.tolist())
        return list(self.labels or range(int(self.indexes.max(initial=-1)) + 1))

    def _renumbered(self, places: Mapping[Any, int], complaint: str) -> "Symbols":
        labels = self._labels()
        indexes = np.array([places.get(label, -1) for label in labels], np.int64)[self.indexes]
        if (indexes < 0).any():
            place = int(indexes.argmin())
            raise ValueError(f"symbol {place + 1:,}{self.origin}, {labels[self.indexes[place]]!r:.40}, {complaint}")
        return replace(self, indexes=indexes, alphabet_size=len(places), is_stated=True)


def number_symbols(values: Any) -> Symbols:
    """From an array of any shape, in C order, or from anything else that gives hashable labels in order."""
    if hasattr(values, "__array__") or isinstance(values, memoryview):
        values = np.asarray(values.filled() if hasattr(values, "filled") else values)  # a masked array hides some
        if values.dtype.kind in "biuf":
            return _from_array(values)
        values = values.ravel().tolist()
    if isinstance(values, Set | Mapping) or not isinstance(values, Iterable):
        raise TypeError(f"the data must be bytes, a binary file or a sequence, not {type(values).__name__}")
    places: dict[Any, int] = {}
    try:
        indexes = np.fromiter((places.setdefault(label, len(places)) for label in values), np.int64)
    except TypeError as error:
        raise TypeError(f"the symbols must be a flat sequence of numbers or labels: {error}") from None
    if any(isinstance(label, float) and label != label for label in places):  # NaNs are equal to nothing
        merged = number_symbols(None if isinstance(label, float) and label != label else label for label in places)
        indexes, labels = merged.indexes[indexes], [np.nan if label is None else label for label in merged.labels]
    else:
        labels = list(places)
    numbers = np.array(labels) if all(isinstance(label, Real | np.bool_) for label in labels) else None
    is_numeric = numbers is not None and numbers.dtype.kind in "biuf"
    return Symbols(
        indexes, max(len(labels), 1), labels, numbers[indexes] if numbers is not None and is_numeric else None
    )


def _from_array(array: NDArray[Any]) -> Symbols:
    flat = array.ravel()
    if flat.size and flat.dtype.kind != "f" and int(flat.max()) - int(flat.min()) < _LONGEST_TABLE:
        codes = flat.astype(np.int64) - flat.min().astype(np.int64)
    else:
        codes = np.unique(flat, return_inverse=True)[1]
    firsts = np.full(codes.max(initial=0) + 1, len(codes))
    np.minimum.at(firsts, codes, np.arange(len(codes)))
    places = np.sort(firsts[firsts < len(codes)])
    return Symbols(np.searchsorted(places, firsts)[codes], max(len(places), 1), flat[places], array, is_array=True)
