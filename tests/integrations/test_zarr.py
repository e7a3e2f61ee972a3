import subprocess
import sys

import numcodecs
import numpy as np
import pytest
import zarr

import nmlzip

GRID = (1000 * np.sin(np.arange(48 * 64) / 40)).astype("<i2").reshape(48, 64)
CODEC = {2: {"id": "nmlzip", "level": 3}, 3: {"name": "nmlzip", "configuration": {"level": 3}}}


def write(store, values, version=3, **layout):
    array = zarr.create_array(store, data=values, zarr_format=version, compressors=CODEC[version], **layout)
    np.testing.assert_array_equal(zarr.open_array(store)[...], values)
    return array


@pytest.mark.parametrize("version", [2, 3])
def test_the_models_get_the_chunks_dtype_and_shape(toy, tmp_path, version):
    write(tmp_path, GRID, version, chunks=(16, 32))
    assert {(options.dtype, options.shape, options.level) for _, options in toy.encoded} == {("<i2", (16, 32), 3)}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("dtype", [">f8", "c8", "?", "M8[s]", np.dtypes.StringDType()], ids=str)
def test_other_types(toy, tmp_path, dtype, version):
    write(tmp_path, GRID.astype(dtype), version)


def codec(version, **settings):
    return {"id": "nmlzip", **settings} if version == 2 else {"name": "nmlzip", "configuration": settings}


@pytest.mark.parametrize("version", [2, 3])
def test_settings_may_be_numpy_integers(tmp_path, version):
    chosen = codec(version, level=np.int64(3), model="kt", order=np.uint8(0))
    zarr.create_array(tmp_path, data=GRID, zarr_format=version, compressors=chosen)
    np.testing.assert_array_equal(zarr.open_array(tmp_path)[...], GRID)


@pytest.mark.parametrize(
    ("version", "model", "shards"), [(2, "own", None), (3, "own", None), (3, "ar", None), (3, "ar", (8,))]
)
def test_a_model_that_cannot_code_the_array_is_refused_at_once(tmp_path, version, model, shards):
    layout = {"shape": (8,), "chunks": (4,), "shards": shards, "dtype": "f4", "zarr_format": version}
    with pytest.raises(ValueError, match=f"model {model}"):
        zarr.create_array(tmp_path, compressors=codec(version, model=model), **layout)
    assert not list(tmp_path.iterdir())


WAVE = np.sin(np.arange(48 * 64) / 40) + np.random.default_rng(0).normal(0, 0.01, 48 * 64)


@pytest.mark.parametrize("endian", ["little", "big"])
@pytest.mark.parametrize(
    "values",
    [
        GRID,
        GRID.astype(">i8"),
        GRID.astype("f8"),
        (GRID + 1000).astype("u2"),
        GRID & -256,
        WAVE.astype("f4"),
        WAVE * (1 + 2j),
    ],
    ids=lambda values: values.dtype.str,
)
def test_the_hint_has_the_byte_order_of_the_serialiser(toy, tmp_path, values, endian):
    write(tmp_path, values, serializer=zarr.codecs.BytesCodec(endian=endian))
    assert {options.dtype for _, options in toy.encoded} == {values.dtype.newbyteorder(endian).str}


def test_shards_and_fortran_order(toy, tmp_path):
    write(tmp_path / "shards", GRID, chunks=(8, 8), shards=(16, 32))
    write(tmp_path / "fortran", GRID, 2, order="F")


def test_numcodecs_configuration_and_out(toy):
    codec, out = numcodecs.get_codec(CODEC[2]), np.empty_like(GRID, order="F")
    assert numcodecs.get_codec(codec.get_config()) == codec
    assert codec.encode(GRID) == nmlzip.compress(GRID, level=3)
    codec.decode(codec.encode(np.asfortranarray(GRID)), out)
    np.testing.assert_array_equal(out, GRID)
    with pytest.raises(ValueError, match="level"):
        numcodecs.get_codec({"id": "nmlzip", "level": 0})


def test_numcodecs_keeps_the_order_of_memory_of_any_buffer_as_its_own_codecs_do(toy):
    ours, theirs, buffer = numcodecs.get_codec(CODEC[2]), numcodecs.Zlib(), np.asfortranarray(GRID).data
    assert ours.decode(ours.encode(buffer)) == theirs.decode(theirs.encode(buffer))


def test_a_fresh_process_finds_the_codecs_by_their_entry_points(tmp_path):
    for version in CODEC:
        write(tmp_path / str(version), GRID, version)
    script = (
        "import sys, zarr\nfor store in sys.argv[1:]: sys.stdout.buffer.write(zarr.open_array(store)[...].tobytes())"
    )
    assert subprocess.check_output([sys.executable, "-c", script, "2", "3"], cwd=tmp_path) == GRID.tobytes() * 2
