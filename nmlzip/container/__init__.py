"""The `.nml` container: frames, checksums and limits, and the order in which blocks are coded. It does no I/O."""

from nmlzip.container.blocks import Cutter
from nmlzip.container.encoding import StreamSize

__all__ = ["Cutter", "StreamSize"]
