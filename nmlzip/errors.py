"""What nmlzip raises about compressed data. Bad arguments are plain TypeError and ValueError."""


class NMLZipError(Exception):
    """The data cannot be decoded, or not within the limits given."""


class DamagedError(NMLZipError):
    """The data is cut short or contradicts itself."""


class UnsupportedError(NMLZipError):
    """The data looks sound, but uses something that only a newer nmlzip knows."""

    def __init__(self, feature: str) -> None:
        super().__init__(feature)

    def __str__(self) -> str:
        return f"{self.args[0]} is unknown to this version; a newer nmlzip is needed"


class WrongReferenceError(NMLZipError):
    """The data was coded given other bytes, and those are missing. Each is named by the start of its SHA-256."""

    def __init__(self, needed: int, given: int | None) -> None:
        super().__init__(needed, given)

    def __str__(self) -> str:
        needed, given = self.args
        found = "none was given" if given is None else f"that of the one given starts with {given:08x}"
        return f"this needs the reference whose SHA-256 starts with {needed:08x}, and {found}"


class LimitError(NMLZipError):
    """The job needs more memory, or would give more output, than the caller allows."""


class OutOfMemoryError(LimitError):
    """The limit is the system's: its RAM, the container's or a `ulimit`. A higher `memlimit` would not help."""


class TrailingDataError(DamagedError):
    """Every stream was whole and has been delivered, but other bytes follow."""
