"""Write fixtures.zip beside this script, with zarr-python, numcodecs and netCDF-C.

Each folder under arrays/ is one array. Its file "expected" holds what
zarr-python reads from it: little-endian cells in C order (float16 as float32),
or a JSON list of strings (bytes as base64). Those under records/ have a file
"expected.NAME" for each field. The folders under groups/ are hierarchies,
and bench/field is for benchmarks.

Last run with zarr 3.4.1, numcodecs 0.16.5 and netCDF-C 4.10.1.
"""

import base64
import json
import lzma
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import netCDF4  # type: ignore[import-not-found, unused-ignore]
import numcodecs as nc
import numpy as np
import numpy.typing as npt
import zarr
from zarr.codecs import (
    BloscCodec,
    BytesCodec,
    Crc32cCodec,
    GzipCodec,
    ScaleOffset,
    ShardingCodec,
    TransposeCodec,
    VLenUTF8Codec,
    ZstdCodec,
)
from zarr.codecs import numcodecs as nc3
from zarr.dtype import VariableLengthBytes

Values = npt.NDArray[Any]
Case = tuple[str, Values, dict[str, Any]]


def ramp(dtype: Any, *shape: int) -> Values:
    """Return values that compress well, and differ between neighbours."""
    steps = np.arange(int(np.prod(shape))) * 7 % 101
    return steps.reshape(shape).astype(dtype)


def noisy(dtype: str) -> Values:
    """Return floats whose sums and quotients need rounding."""
    return (ramp("f8", 5, 7) * 1.37 + 0.01).astype(dtype)


def words(*shape: int) -> Values:
    """Return strings of several lengths and scripts."""
    texts = [f"{'é東x'[: i % 4]}{i}" if i % 5 else "" for i in range(int(np.prod(shape)))]
    return np.array(texts, dtype=np.dtypes.StringDType()).reshape(shape)


def data_types() -> Iterator[Case]:
    """Yield each data type in both formats and byte orders."""
    names = "? i1 u1 <i2 >u2 >i4 <u4 <i8 >u8 <f2 >f2 <f4 >f4 <f8 >f8 <c8 >c16 <U3 >U3 S3 V2"
    for name in [*names.split(), "<M8[D]", ">M8[10ms]", "<m8[h]"]:
        values = ramp("i2", 3, 5).view(name) if name == "V2" else ramp("i8", 3, 5).astype(name)
        if values.dtype.kind == "f":
            limits = np.finfo(values.dtype)
            values[0] = [np.nan, np.inf, -0.0, limits.smallest_subnormal, limits.max]
        if values.dtype.kind in "iu":
            values[0, :2] = np.iinfo(values.dtype).min, np.iinfo(values.dtype).max
        if values.dtype.kind == "c":
            values += 0.5j
        if values.dtype.kind in "Mm":
            values[0, 3] = "NaT"
        label = name.strip("<]").replace("?", "bool").replace(">", "big_").replace("[", "_")
        label = label.replace("M8", "date").replace("m8", "delta").replace("U3", "utf32")
        plain = {"chunks": (2, 3), "compressors": None}
        yield f"type_{label}_v2", values, {**plain, "zarr_format": 2}
        big = {"serializer": BytesCodec(endian="big")} if name[0] == ">" else {}
        yield f"type_{label}_v3", values, {**plain, **big}
    blobs = np.array([b"", b"\xff\x00", b"abc", b"z", b"z"], dtype=object)
    for version in (2, 3):
        base = {"zarr_format": version}
        yield f"text_v{version}", words(3, 5), {**base, "chunks": (2, 3), "fill_value": "n/a"}
        yield f"blobs_v{version}", blobs, {**base, "chunks": (3,), "dtype": VariableLengthBytes(), "fill_value": b"z"}
        yield f"scalar_v{version}", np.array(4.5), base
        yield f"empty_v{version}", np.zeros((3, 0)), base
        for kind, fill in [("S3", b"no"), ("<U3", "nö"), ("f2", 0.1), ("c8", 1 - 2j), ("u8", 2**64 - 1), ("?", True)]:
            values = np.array([fill, fill, np.zeros((), kind)], dtype=kind)
            yield (
                f"fill_{kind.strip('<').replace('?', 'bool')}_v{version}",
                values,
                {**base, "chunks": (2,), "fill_value": fill},
            )


def compressors() -> Iterator[Case]:
    """Yield each codec from bytes to bytes, on numbers and on text."""
    delta = {"id": lzma.FILTER_DELTA, "dist": 4}
    codecs = {
        "blosc": nc.Blosc("lz4"),
        "zstd": nc.Zstd(),
        "zstd_checksum": nc.Zstd(checksum=True),
        "gzip": nc.GZip(),
        "zlib": nc.Zlib(),
        "lz4": nc.LZ4(),
        "bz2": nc.BZ2(),
        "lzma": nc.LZMA(),
        "lzma_sha256": nc.LZMA(check=lzma.CHECK_SHA256),
        "lzma_delta": nc.LZMA(check=lzma.CHECK_CRC32, filters=[delta, {"id": lzma.FILTER_LZMA2}]),
        "lzma_alone": nc.LZMA(format=lzma.FORMAT_ALONE),
        "lzma_raw1": nc.LZMA(format=lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA1, "lc": 2}]),
        "lzma_raw2": nc.LZMA(format=lzma.FORMAT_RAW, filters=[delta, {"id": lzma.FILTER_LZMA2}]),
        "crc32": nc.CRC32(),
        "crc32_end": nc.CRC32(location="end"),
        "crc32c": nc.CRC32C(),
        "adler32": nc.Adler32(),
        "fletcher32": nc.Fletcher32(),
    }
    for name, codec in codecs.items():
        yield f"codec_{name}", ramp("f4", 9, 11), {"zarr_format": 2, "chunks": (9, 7), "compressors": codec}
        # Long, repetitive text outgrows the first buffer that a decoder tries.
        texts = np.array(["ab" * 10_000, "", "c"], dtype=np.dtypes.StringDType())
        yield f"codec_{name}_text", texts, {"zarr_format": 2, "compressors": codec}
    chain = [nc3.Shuffle(), Crc32cCodec(), GzipCodec(), nc3.Fletcher32(), nc3.LZ4(), BloscCodec(), nc3.Adler32()]
    yield "codec_chain_v3", ramp("i4", 9, 11), {"chunks": (9, 7), "compressors": chain}


def filters() -> Iterator[Case]:
    """Yield the filters, with each kind of arithmetic."""
    cases = {
        "delta": (ramp("i4", 5, 7), [nc.Delta("i4", "i2")]),
        "delta_wraps": (ramp("u1", 5, 7), [nc.Delta("u1")]),
        "delta_big": (ramp(">i4", 5, 7), [nc.Delta(">i4", ">i2")]),
        "delta_f2": (noisy("f2"), [nc.Delta("f2")]),
        "delta_f4": (noisy("f4"), [nc.Delta("f4")]),
        "delta_f4_as_f8": (noisy("f4"), [nc.Delta("f4", "f8")]),
        "delta_f8_as_f4": (noisy("f8"), [nc.Delta("f8", "f4")]),
        "scale_f8": (noisy("f8"), [nc.FixedScaleOffset(10.1, 7, "f8", "i2")]),
        "scale_f4": (noisy("f4"), [nc.FixedScaleOffset(0.1, 1.7, "f4", "u1")]),
        "scale_in_f4": (noisy("f4"), [nc.FixedScaleOffset(0.1, 3.3, "f4")]),
        "scale_int": (ramp("i4", 5, 7), [nc.FixedScaleOffset(50, 0.3, "i4", "i1")]),
        "scale_delta": (noisy("f8"), [nc.FixedScaleOffset(0, 10, "f8", "i4"), nc.Delta("i4", "i2")]),
        "bitround_shuffle": (noisy("f4"), [nc.BitRound(5), nc.Shuffle(4)]),
        "quantize": (noisy("f8"), [nc.Quantize(2, "f8", "f4")]),
        "quantize_f2": (noisy("f4"), [nc.Quantize(1, "f4", "f2")]),
        "astype": (ramp("f8", 5, 7), [nc.AsType("u1", "f8")]),
        "astype_hours": (ramp("i8", 5, 7).astype("M8[h]").astype("M8[ms]"), [nc.AsType("M8[h]", "M8[ms]")]),
        "astype_months": ((ramp("i8", 5, 7) - 50).astype("M8[M]").astype("M8[s]"), [nc.AsType("M8[M]", "M8[s]")]),
        "astype_finer": ((ramp("i8", 5, 7) - 50).astype("m8[m]"), [nc.AsType("m8[7s]", "m8[m]")]),
        "shuffle_of_zero": (ramp("i4", 5, 7), [nc.Shuffle(0)]),
        "astype_complex": (noisy("c16"), [nc.AsType("c8", "c16")]),
        "packbits": (ramp("i8", 5, 7) % 3 == 0, [nc.PackBits()]),
    }
    for name, (values, codecs) in cases.items():
        yield f"filter_{name}", values, {"zarr_format": 2, "chunks": (5, 5), "filters": codecs}
    yield "filter_delta_fortran", ramp("i4", 5, 7), {"zarr_format": 2, "order": "F", "filters": [nc.Delta("i4")]}
    scale = nc3.FixedScaleOffset(offset=10, scale=4, dtype="f8", astype="i2")
    yield "filter_scale_v3", noisy("f8"), {"filters": [scale]}
    flip = TransposeCodec(order=(1, 0))
    yield "filter_then_transpose_v3", noisy("f8"), {"filters": [nc3.BitRound(keepbits=9), flip]}
    yield "filter_after_transpose_v3", noisy("f8"), {"filters": [flip, scale]}
    yield "filter_delta_v3", ramp("i4", 5, 7), {"filters": [nc3.Delta(dtype="i4", astype="i2")]}
    yield (
        "filter_astype_v3",
        ramp("f8", 5, 7),
        {"filters": [nc3.AsType(encode_dtype="i2", decode_dtype="f8")], "serializer": BytesCodec(endian="big")},
    )
    yield "filter_packbits_v3", ramp("i8", 5, 7) % 3 == 0, {"filters": [nc3.PackBits()]}
    for kind, offset, factor in [("f2", 0.1, 3.3), ("f4", 0.1, 3.3), ("f8", -7.7, 0.1), ("i2", 50, -3), ("u8", 0, 9)]:
        values = noisy(kind) if kind[0] == "f" else ramp(kind, 5, 7)
        options = {"filters": [ScaleOffset(offset=offset, scale=factor)], "serializer": BytesCodec(endian="big")}
        yield f"filter_scale_offset_{kind}_v3", values, options


def layouts() -> Iterator[Case]:
    """Yield orders, keys and shards."""
    cube = ramp("i4", 7, 8, 9)
    cube[:2, :3], cube[4:] = 5, 5
    texts = words(7, 8, 9)
    texts[:2, :3], texts[4:] = "n/a", "n/a"
    turn = TransposeCodec(order=(1, 2, 0))
    base = {"chunks": (4, 6, 8), "fill_value": 5}
    yield "order_fortran", cube, {**base, "zarr_format": 2, "order": "F"}
    yield "order_fortran_text", words(3, 5), {"zarr_format": 2, "order": "F"}
    yield "order_twice", cube, {**base, "filters": [turn, TransposeCodec(order=(0, 2, 1))], "compressors": None}
    yield "order_text", words(3, 4, 2), {"filters": [turn]}
    for name, mark, separator in [("default", "dot", "."), ("v2", "dot", "."), ("v2", "slash", "/")]:
        encoding = {"chunk_key_encoding": {"name": name, "separator": separator}}
        yield f"keys_{name}_{mark}", cube, {**base, **encoding}
        if name == "v2":
            yield f"keys_of_v2_{mark}", cube, {**base, **encoding, "zarr_format": 2}

    def shard(*codecs: Any, shape: tuple[int, ...] = (2, 3, 4), **options: Any) -> Any:
        return ShardingCodec(chunk_shape=shape, codecs=codecs or [BytesCodec(), ZstdCodec()], **options)

    nested = shard(turn, BytesCodec(), BloscCodec(), shape=(1, 3, 2))
    shards: dict[str, dict[str, Any]] = {
        "end": {"serializer": shard()},
        "start": {"serializer": shard(index_location="start")},
        "end_unchecked": {"serializer": shard(index_codecs=[BytesCodec()])},
        "start_big_index": {"serializer": shard(index_location="start", index_codecs=[BytesCodec(endian="big")])},
        "big_raw": {"serializer": shard(BytesCodec(endian="big"))},
        "nested": {"serializer": shard(nested)},
        "nested_start": {"serializer": shard(shard(shape=(2, 1, 2), index_location="start"))},
        "turned": {"filters": [turn], "serializer": shard(turn, BytesCodec(), shape=(2, 2, 4))},
        "turned_nested": {"serializer": shard(turn, shard(shape=(1, 1, 2)))},
        "wrapped": {"serializer": shard(turn, BytesCodec(endian="big")), "compressors": [ZstdCodec()]},
        "wrapped_turned": {"filters": [turn], "serializer": shard(shape=(2, 2, 4)), "compressors": [Crc32cCodec()]},
        "wrapped_nested": {"serializer": shard(nested), "compressors": [GzipCodec()]},
        "nested_wrapped": {"serializer": shard(nested, GzipCodec())},
        "filtered": {"filters": [nc3.AsType(encode_dtype="i1", decode_dtype="i4")], "serializer": shard()},
    }
    for name, options in shards.items():
        yield f"shard_{name}", cube, {**base, "compressors": None, **options}
    text = {**base, "fill_value": "n/a", "serializer": shard(VLenUTF8Codec(), ZstdCodec())}
    yield "shard_text", texts, {**text, "compressors": None}
    yield "shard_text_wrapped", texts, {**text, "compressors": [ZstdCodec()]}


def rectilinear() -> Iterator[Case]:
    """Yield chunks and shards of several lengths. Some are absent, and some overhang the shape."""
    cube = ramp("i4", 7, 8, 9)
    cube[:2, :3] = 5
    base = {"chunks": [[1, 1, 3, 4], [3, 5], [2, 2, 4, 1, 6]], "fill_value": 5}
    turn = TransposeCodec(order=(1, 2, 0))
    yield "rectilinear_raw", cube, {**base, "compressors": None}
    yield "rectilinear_blosc", cube, {**base, "compressors": [BloscCodec()]}
    yield "rectilinear_turned", cube, {**base, "filters": [turn], "serializer": BytesCodec(endian="big")}
    yield "rectilinear_text", words(7, 8, 9), {**base, "fill_value": "n/a"}
    shards = [[2, 6], [3, 3, 6], [4, 2, 4]]
    yield "rectilinear_shards", cube, {"shards": shards, "chunks": (2, 3, 2), "fill_value": 5}
    inner = ShardingCodec(chunk_shape=(1, 3, 1), codecs=[BytesCodec()])
    nested = {"chunks": shards, "fill_value": 5, "serializer": ShardingCodec(chunk_shape=(2, 3, 2), codecs=[inner])}
    yield "rectilinear_shards_nested", cube, {**nested, "compressors": None}
    yield "rectilinear_shards_wrapped", cube, {**nested, "compressors": [ZstdCodec()]}


def write_records(root: Path) -> None:
    """Write records with nested fields of many types. Their first chunk is absent."""
    fields = [("id", ">i2"), ("ok", "?"), ("at", [("x", "<f4"), ("z", ">c8")]), ("name", ">U2"), ("tag", "S3")]
    values = np.zeros((5, 6), [*fields, ("size", "<u8")])
    paths = ["id", "ok", "at.x", "at.z", "name", "tag", "size"]

    def field(records: Values, path: str) -> Values:
        for name in path.split("."):
            records = records[name]
        return records

    for i, path in enumerate(paths):
        field(values, path)[...] = (ramp("i8", 5, 6) + i) % (2 if path == "ok" else 99)
    values[:2, :3] = fill = values[4, 5]
    big = BytesCodec(endian="big")
    cases: dict[str, dict[str, Any]] = {
        "v2": {"zarr_format": 2, "compressors": nc.Blosc("lz4")},
        "v2_fortran": {"zarr_format": 2, "order": "F"},
        "v3": {"compressors": None},
        "v3_big": {"serializer": big},
        "v3_shards": {"serializer": big, "shards": (4, 6)},
        "v3_wrapped": {"chunks": (4, 6), "serializer": ShardingCodec(chunk_shape=(2, 3), codecs=[big])},
        "v3_rectilinear": {"chunks": [[2, 3], [3, 1, 2]]},
    }
    for name, options in cases.items():
        settings: dict[str, Any] = {"chunks": (2, 3), "fill_value": fill, **options}
        zarr.create_array(root / name, shape=values.shape, dtype=values.dtype, **settings)[...] = values
        for path in paths:
            (root / name / f"expected.{path}").write_bytes(expected(field(values, path)))


def expected(values: Values) -> bytes:
    """Return the content of an "expected" file."""
    if values.dtype.kind in "OV":
        return json.dumps([base64.b64encode(v).decode() for v in values.ravel().tolist()]).encode()
    if values.dtype.kind in "SUT":
        return json.dumps(values.astype(np.dtypes.StringDType()).ravel().tolist()).encode()
    dtype = np.dtype("f4") if values.dtype.str[1:] == "f2" else values.dtype
    return values.astype(dtype.newbyteorder("<")).tobytes()


def write_arrays(root: Path) -> None:
    """Write every case, and what zarr-python reads back."""
    for name, values, options in [*data_types(), *compressors(), *filters(), *layouts(), *rectilinear()]:
        path = root / name
        # Listed edges must add up to the shape at first. They stay when it shrinks.
        edges = options.get("shards", options.get("chunks"))
        shape = tuple(map(sum, edges)) if isinstance(edges, list) else values.shape
        array = zarr.create_array(path, shape=shape, **{"dtype": values.dtype, **options})
        if shape != values.shape:
            array.resize(values.shape)
        array[...] = values
        # numcodecs writes xz with filters of the user's choice, but cannot read it.
        read = values if name.startswith("codec_lzma_delta") else np.asarray(zarr.open_array(path)[...])
        (path / "expected").write_bytes(expected(read))


def write_groups(root: Path) -> None:
    """Write consolidated hierarchies, and a store by netCDF-C."""
    for version in (2, 3):
        options: dict[str, Any] = {"zarr_format": version}
        path = root / f"v{version}"
        top = zarr.open_group(path, mode="w", attributes={"title": "top"}, **options)
        deep = top.create_group("ocean").create_group("deep", attributes={"title": "deep"})
        for group, name in [(top, "rain"), (deep, "salt"), (deep, "heat")]:
            dims: dict[str, Any] = (
                {"dimension_names": ["x"]} if version == 3 else {"attributes": {"_ARRAY_DIMENSIONS": ["x"]}}
            )
            group.create_array(name, data=np.array([1.5, 2.5, 3.5]), chunks=(2,), **dims)
        zarr.consolidate_metadata(path)
    with netCDF4.Dataset(f"file://{root}/netcdf#mode=nczarr,file", "w") as dataset:
        dataset.createDimension("x", 4)
        dataset.createVariable("scalar", "f8", ())[...] = 3
        dataset.createVariable("letters", "S1", ("x",), fill_value=b"z", chunksizes=(2,))[:2] = np.array([b"a", b"b"])
        dataset.createVariable("packed", "i4", ("x",), zlib=True, shuffle=True, fletcher32=True)[:] = [1, 2, 3, 400]
        inner = dataset.createGroup("inner")
        inner.createDimension("y", 1)
        inner.createVariable("grid", "i2", ("x", "y"))[:] = [[1], [2], [3], [4]]


def write_field(root: Path) -> None:
    """Write one chunk for benchmarks. Go can encode it anew with every codec but bz2."""
    y, x = np.mgrid[:256, :256]
    noise = np.random.default_rng(0).normal(0, 0.1, y.shape)
    values = (np.round((280 + 20 * np.sin(y / 40) * np.cos(x / 30) + noise) * 16) / 16).astype("f4")
    zarr.create_array(root / "field", data=values, chunks=values.shape, compressors=nc.BZ2(9), zarr_format=2)


def main() -> None:
    """Write the archive, with no dates in it."""
    warnings.simplefilter("ignore")
    zarr.config.set({"array.rectilinear_chunks": True})
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        write_arrays(root / "arrays")
        write_records(root / "records")
        write_groups(root / "groups")
        write_field(root / "bench")
        with zipfile.ZipFile(Path(__file__).with_name("fixtures.zip"), "w") as archive:
            for path in sorted(p for p in root.rglob("*") if p.is_file()):
                entry = zipfile.ZipInfo(path.relative_to(root).as_posix())
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main()
