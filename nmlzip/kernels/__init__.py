"""The toolchain: how a kernel is written, compiled, cached and called. It knows nothing about compression."""
