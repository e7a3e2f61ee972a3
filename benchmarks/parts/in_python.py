"""The Python interfaces, at the default level, beside the same calls with lzma."""

import io
import lzma
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any, Final, NamedTuple, TypeAlias

import distributed
import fsspec
import numcodecs
import numpy as np
import zarr
from parts.figures import Figure, TenfoldCheck, Timer, size_name
from parts.workload import Workload
from timing import cpu_seconds

import nmlzip
from nmlzip.integrations.dask import cluster

BATCH_SAMPLES: Final = 4096
WORKERS: Final = 2
BLOCKS: Final = 8
PREDICTOR_SIZES: Final = 2  # the smallest, since it makes Python calls for each byte


class Library(NamedTuple):
    """How each interface spells one compressor."""

    module: Any
    compressor: Callable[[], Any]
    decompressor: Callable[[], Any]
    suffix: str
    codec: str
    zarr_codec: str


OURS: Final = Library(nmlzip, nmlzip.Compressor, nmlzip.Decompressor, "nml", "nmlzip", "nmlzip")
LZMA: Final = Library(lzma, lzma.LZMACompressor, lzma.LZMADecompressor, "xz", "lzma", "numcodecs.lzma")


def _pieces(data: bytes) -> Iterator[bytes]:
    return iter(partial(io.BytesIO(data).read, BATCH_SAMPLES), b"")


def _write_pieces(library: Library, data: bytes) -> bytes:
    compressor = library.compressor()
    return b"".join(map(compressor.compress, _pieces(data))) + compressor.flush()


def _read_pieces(library: Library, packed: bytes) -> object:
    return list(map(library.decompressor().decompress, _pieces(packed)))


def _write_lines(library: Library, data: bytes) -> bytes:
    sink = io.BytesIO()
    with library.module.open(sink, "wb") as file:
        file.writelines(io.BytesIO(data))
    return sink.getvalue()


def _read_lines(library: Library, packed: bytes) -> object:
    with library.module.open(io.BytesIO(packed), "rt", encoding="latin-1") as file:
        return sum(1 for _ in file)


def _seek_middle(library: Library, packed: bytes) -> object:
    with library.module.open(io.BytesIO(packed)) as file:
        file.seek(file.seek(0, io.SEEK_END) // 2)
        return file.read(1000)


def _write_fsspec(library: Library, data: bytes) -> str:
    address = f"memory://{len(data)}.{library.suffix}"
    with fsspec.open(address, "wb", compression="infer") as file:
        file.write(data)
    return address


def _read_fsspec(library: Library, address: str) -> object:
    with fsspec.open(address, compression="infer") as file:
        return file.read()


def _write_zarr(library: Library, data: bytes) -> Any:
    codec = {"name": library.zarr_codec, "configuration": {}}
    return zarr.create_array({}, data=np.frombuffer(data, np.uint8), chunks=(len(data),), compressors=codec)


def _codec(library: Library) -> Any:
    return numcodecs.get_codec({"id": library.codec})


Interface: TypeAlias = dict[str, Callable[[Library, Any], Any]]  # a way to write, then ways to read what it returns
INTERFACES: Final[list[Interface]] = [
    {
        "compress": lambda library, data: library.module.compress(data),
        "decompress": lambda library, packed: library.module.decompress(packed),
        "open, seek to the middle": _seek_middle,
    },
    {"Compressor, 4 KB at a time": _write_pieces, "Decompressor, 4 KB at a time": _read_pieces},
    {"open, write lines": _write_lines, "open, read lines of text": _read_lines},
    {"fsspec write": _write_fsspec, "fsspec read": _read_fsspec},
    {
        "numcodecs encode": lambda library, data: _codec(library).encode(data),
        "numcodecs decode": lambda library, packed: _codec(library).decode(packed),
    },
    {"Zarr write": _write_zarr, "Zarr read": lambda library, array: array[:]},
]


def interfaces(workload: Workload) -> Iterator[Figure]:
    """Each Python interface. On the largest input, lzma's one call stands for its other interfaces."""
    warnings.filterwarnings("ignore", "Numcodecs codecs")  # Zarr says this of lzma
    check = TenfoldCheck()
    for size in workload.scale.sizes:
        data, is_large = workload.usual(size), size > workload.scale.largest_for_slow
        one_call = _time_interface(INTERFACES[0], LZMA, data, workload)
        for interface in INTERFACES:
            reuses = is_large or interface is INTERFACES[0]
            peer = one_call if reuses else _time_interface(interface, LZMA, data, workload)
            ours = _time_interface(interface, OURS, data, workload)
            for place, feature in enumerate(interface):
                (seconds, again), (theirs, _) = ours[place], peer[place]
                figure = Figure(feature, size_name(size), seconds, "lzma", theirs, is_decoding=place > 0)
                yield check(figure, size, again)
        if not is_large:
            for feature, action in _scorers(data).items():
                figure = Figure(feature, size_name(size), _timed(action, workload, size)[0], "lzma", one_call[0][0])
                yield check(figure, size, partial(cpu_seconds, action))


def _time_interface(
    interface: Interface, library: Library, data: bytes, workload: Workload
) -> list[tuple[float, Timer]]:
    """Each call's time, and a way to take it again."""
    write, *reads = interface.values()
    writing = partial(write, library, data)
    seconds, written = _timed(writing, workload, len(data))
    times: list[tuple[float, Timer]] = [(seconds, partial(cpu_seconds, writing))]
    for read in reads:
        reading = partial(read, library, written)
        times.append((_timed(reading, workload, len(data))[0], partial(cpu_seconds, reading)))
    return times


def _scorers(data: bytes) -> dict[str, Callable[[], object]]:
    symbols = np.frombuffer(data, np.uint8)
    return {
        "nmlzip.report": partial(nmlzip.report, data),
        "nmlzip.code_length": partial(nmlzip.code_length, symbols, model="kt", order=2, alphabet_size=256),
    }


class Counting:
    """About the least that a predictor can do, so that its figure is the cost of the protocol."""

    def __init__(self) -> None:
        self.counts = np.full(256, 0.5)

    def predict(self) -> np.ndarray:
        return self.counts

    def update(self, symbol: int) -> None:
        self.counts[symbol] += 1


def own_model(workload: Workload) -> Iterator[Figure]:
    """A predictor written in Python, beside the same model compiled."""
    for size in workload.scale.sizes[:PREDICTOR_SIZES]:
        data = workload.usual(size)
        ours, packed = _timed(partial(nmlzip.compress, data, predictor=Counting), workload, size)
        theirs, compiled = _timed(partial(nmlzip.compress, data, model="kt", order=0), workload, size)
        yield Figure("compress(predictor=)", size_name(size), ours, "kt:0", theirs)
        ours, _ = _timed(partial(nmlzip.decompress, packed, predictor=Counting), workload, size)
        theirs, _ = _timed(partial(nmlzip.decompress, compiled), workload, size)
        yield Figure("decompress(predictor=)", size_name(size), ours, "kt:0", theirs, is_decoding=True)


def _timed(action: Callable[[], Any], workload: Workload, size: int) -> tuple[float, Any]:
    """The first call's time stands only on the largest input, since the smaller ones have loaded all that it needs."""
    start = time.process_time()
    result = action()
    seconds = time.process_time() - start
    if size <= workload.scale.largest_for_slow:
        seconds = cpu_seconds(action, workload.scale.enough_seconds)
    return seconds, result


def parallel(workload: Workload) -> Iterator[Figure]:
    """Two threads, two processes and a Dask cluster on loopback, by the clock, beside one thread."""
    size = workload.scale.sizes[-1]
    compress = partial(nmlzip.compress, workload.usual(size), block_size=size // BLOCKS + 1)

    def wall_seconds(**resources: Any) -> float:
        compress(**resources)  # the workers load their kernels
        start = time.perf_counter()
        compress(**resources)
        return time.perf_counter() - start

    figure = partial(Figure, input=size_name(size), peer="threads=1, by the clock", theirs=wall_seconds())
    yield figure(f"threads={WORKERS}", ours=wall_seconds(threads=WORKERS))
    with ProcessPoolExecutor(WORKERS) as pool:
        yield figure("executor=ProcessPoolExecutor", ours=wall_seconds(executor=pool))
    with (
        distributed.LocalCluster(
            n_workers=WORKERS, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as local,
        cluster(local.scheduler_address) as executor,
    ):
        yield figure("executor=Dask", ours=wall_seconds(executor=executor))
