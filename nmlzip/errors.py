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


class LimitError(NMLZipError):
    """The job needs more memory, or would give more output, than the caller allows."""


class OutOfMemoryError(LimitError):
    """The limit is the system's: its RAM, the container's or a `ulimit`. A higher `memlimit` would not help."""


class TrailingDataError(DamagedError):
    """Every stream was whole and has been delivered, but other bytes follow."""
