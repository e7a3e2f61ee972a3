"""The `.nml` container: frames, checksums and limits, and the order in which blocks are coded. It does no I/O."""
