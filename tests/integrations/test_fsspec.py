import subprocess
import sys

import fsspec
import pandas as pd
import pytest

import nmlzip

pytestmark = pytest.mark.usefixtures("toy")


@pytest.mark.parametrize("imports", ["nmlzip, fsspec", "fsspec, nmlzip"])
def test_the_suffix_is_known_in_either_order_of_imports(imports):
    script = f"import {imports}; print(fsspec.utils.infer_compression('a.nml'), fsspec.utils.infer_compression('a.gz'))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "nmlzip gzip\n"


def test_pandas_through_fsspec(tmp_path):
    path, table = tmp_path / "table.csv.nml", pd.DataFrame({"n": range(999)})
    with fsspec.open(path, "wt", compression="infer") as file:
        table.to_csv(file, index=False)
    assert nmlzip.decompress(path.read_bytes()).decode() == table.to_csv(index=False)
    with fsspec.open(path, compression="infer") as file:
        pd.testing.assert_frame_equal(pd.read_csv(file), table)


def test_a_file_systems_own_open(tmp_path):
    system, path = fsspec.filesystem("file"), tmp_path / "a.nml"
    for mode in "wb", "ab":
        with system.open(path, mode, compression="infer") as file:
            file.write(b"data")
    assert path.read_bytes() == nmlzip.compress(b"data") * 2


@pytest.mark.parametrize("mode", ["wb", "wt"])
def test_only_the_users_own_flush_ends_a_block(tmp_path, mode):
    path, data = tmp_path / "a.nml", b"data" if "b" in mode else "data"
    with fsspec.open(path, mode, compression="infer") as file:
        file.write(data)
    assert path.read_bytes() == nmlzip.compress(b"data")
    with fsspec.open(path, mode, compression="infer") as file:
        file.write(data)
        file.flush()
        assert nmlzip.Decompressor().decompress(path.read_bytes()) == b"data"


def test_text_has_one_byte_order_mark(tmp_path):
    for mode in "wt", "at":
        with fsspec.open(tmp_path / "a.nml", mode, compression="infer", encoding="utf-16") as file:
            file.write(mode)
    assert nmlzip.decompress((tmp_path / "a.nml").read_bytes()) == "wtat".encode("utf-16")
