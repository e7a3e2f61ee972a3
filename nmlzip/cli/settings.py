"""What one run of the plain command was asked to do."""

import os
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, Any, Final

if TYPE_CHECKING:
    from nmlzip.models.reference import Reference

SUFFIX: Final = ".nml"


class Action(Enum):
    COMPRESS = auto()
    DECOMPRESS = auto()
    RECOVER = auto()
    TEST = auto()
    LIST = auto()
    TRAIN = auto()


@dataclass(frozen=True)
class Settings:
    action: Action
    output: str | None  # `-` is stdout; None puts each output beside its source
    force: bool
    remove: bool
    recursive: bool
    quiet: bool
    verbose: bool
    suffix: str  # of the files that it writes
    coding: dict[str, Any]  # the API's options that decide the compressed bytes, but for the reference
    reference: "Reference | None" = None
    may_update_reference: bool = False  # by a patch that is the only input, so that no other can still need it

    @property
    def compressing(self) -> bool:
        return self.action is Action.COMPRESS

    @property
    def reads_plain(self) -> bool:
        return self.action in (Action.COMPRESS, Action.TRAIN)

    def is_reference(self, status: os.stat_result) -> bool:
        return bool(self.reference and self.reference.status and os.path.samestat(status, self.reference.status))

    @property
    def writes(self) -> bool:
        return self.action not in (Action.TEST, Action.LIST)

    @property
    def suffixes(self) -> tuple[str, ...]:
        """Those that mark a compressed file."""
        return self.suffix, SUFFIX

    def without_suffix(self, path: str) -> str | None:
        """None unless the name is that of a compressed file."""
        name = os.path.basename(path)
        return next((path.removesuffix(end) for end in self.suffixes if name.endswith(end) and name != end), None)
