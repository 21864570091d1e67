"""Writes the stores in this folder with xarray and zarr-python, and beside each its expected answers.

README.md says what to install.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import iris_sample_data
import numcodecs
import numpy as np
import xarray as xr
import zarr
from zarr.codecs import BloscCodec, Crc32cCodec, ZstdCodec

from expected import Query, write_expected

HERE = Path(__file__).parent


def save(
    data: xr.Dataset, path: Path, zarr_format: Literal[2, 3], consolidated: bool, **encoding: dict[str, Any]
) -> None:
    data.to_zarr(path, mode="w", zarr_format=zarr_format, consolidated=consolidated, encoding=encoding)


def ostia_monthly(path: Path) -> list[Query]:
    sst = "surface_temperature"
    cells = f"time, latitude, longitude, {sst}"
    # Undecoded, so that each number and attribute stays as published.
    data = xr.open_dataset(Path(iris_sample_data.path) / "ostia_monthly.nc", decode_cf=False).drop_encoding()
    data.attrs |= {
        "title": "OSTIA monthly mean sea surface temperature",
        "source": "ostia_monthly.nc in iris-sample-data (Met Office)",
        "license": "British Crown copyright, Open Government Licence",
    }
    encoding: dict[str, dict[str, Any]] = {str(name): {"_FillValue": None} for name in data.variables}
    encoding[sst] = {"chunks": (6, 18, 36), "compressors": [BloscCodec(cname="zstd", clevel=5, shuffle="shuffle")]}
    save(data, path, 3, True, **encoding)

    def nino34(d: xr.Dataset) -> xr.DataArray:
        return (d["longitude"] >= 190) & (d["longitude"] <= 240)

    return [
        Query(cells),
        Query(cells, f"{sst} > 304", lambda d: d[sst] > 304),
        Query(cells, f"{sst} < 291", lambda d: d[sst] < 291),
        Query(
            cells,
            f"during(time, '2009-12') AND longitude BETWEEN 190 AND 240 AND {sst} > 303",
            lambda d: (d.time.dt.strftime("%Y-%m") == "2009-12") & nino34(d) & (d[sst] > 303),
        ),
        Query(
            f"time, {sst}",
            "nearest(latitude, 0) AND nearest(longitude, -140)",
            lambda d: (d.latitude == d.latitude[9]) & (d.longitude == d.longitude[264]),
        ),
        Query(
            cells,
            f"time >= '2010-06-01' AND lon_between(longitude, -11, 11) AND {sst} IS NULL",
            lambda d: (d.time >= np.datetime64("2010-06-01")) & ((d.longitude + 11) % 360 <= 22) & d[sst].isnull(),
        ),
        Query(
            cells,
            "(year(time) = 2006 AND longitude < 59) OR (season(time) = 'DJF' AND longitude > 331)",
            lambda d: (
                ((d.time.dt.year == 2006) & (d.longitude < 59)) | ((d.time.dt.season == "DJF") & (d.longitude > 331))
            ),
        ),
        Query(cells, f"{sst} > 400", lambda d: d[sst] > 400),
        Query(f"count(*), count({sst}), min({sst}), max({sst}), mean({sst}), std({sst})"),
        Query(f"time, mean({sst})", "longitude BETWEEN 190 AND 240", nino34),
        Query(f"year(time), count({sst}), max({sst})", f"{sst} > 303", lambda d: d[sst] > 303),
    ]


def coads_climatology(path: Path, ferret_data: Path) -> list[Query]:
    source = xr.open_dataset(ferret_data / "coads_climatology.cdf", decode_times=False)
    data = source[["SST", "AIRT", "WSPD"]].rename(
        TIME="month", COADSY="lat", COADSX="lon", SST="sst", AIRT="airt", WSPD="wspd"
    )
    # The source counts hours in a year 0, which the standard calendar does not have.
    data = data.assign_coords(month=("month", np.arange(1, 13, dtype="i4"), {"long_name": "month of the year"}))
    data.attrs |= {
        "title": "COADS monthly surface marine climatology",
        "source": "coads_climatology.cdf in the Ferret data sets (NOAA/PMEL)",
    }
    missing = np.float32(-1e34)
    encoding = {
        "chunks": (3, 30, 60),
        "compressors": [numcodecs.Blosc("lz4", 5, numcodecs.Blosc.SHUFFLE)],
        "_FillValue": missing,
        "missing_value": missing,
    }
    save(data.drop_encoding(), path, 2, True, sst=encoding, airt=encoding, wspd=encoding)
    cells = "month, lat, lon, sst"
    return [
        Query(f"{cells}, airt, wspd"),
        Query(cells, "sst > 31", lambda d: d.sst > 31),
        Query(cells, "month = 7 AND lat BETWEEN 35 AND 60", lambda d: (d.month == 7) & (d.lat >= 35) & (d.lat <= 60)),
        Query(cells, "month = 1 AND lon_between(lon, 0, 30)", lambda d: (d.month == 1) & (d.lon % 360 <= 30)),
        Query(f"{cells}, airt", "airt > sst AND wspd > 12", lambda d: (d.airt > d.sst) & (d.wspd > 12)),
        Query(cells, "NOT (sst > 0)", lambda d: d.sst <= 0),
        Query("month, count(sst), mean(sst)", "lat > 0", lambda d: d.lat > 0),
        Query("lat, count(*), min(sst), max(wspd), std(airt)", "lat < -59", lambda d: d.lat < -59),
    ]


def noise(*shape: int) -> np.ndarray[Any, np.dtype[np.float64]]:
    return np.random.default_rng(shape).normal(size=shape)


def sharded(path: Path) -> list[Query]:
    temp = (np.arange(20)[:, None, None] + noise(20, 21, 30)).round(2).astype("f4")
    temp[:4, :5, :8] = np.nan  # an absent inner chunk
    temp[8:16, 10:20, 16:] = np.nan  # an absent shard
    hours = np.datetime64("2020-02-27") + np.arange(20) * np.timedelta64(6, "h")
    data = xr.Dataset(
        {"temp": (("time", "y", "x"), temp), "land": (("x", "y"), noise(30, 21) > 0.5)},
        {"time": hours, "y": np.linspace(50, 40, 21), "x": np.arange(30) * 100},
    )
    codecs = [BloscCodec(cname="lz4", shuffle="bitshuffle"), Crc32cCodec()]
    save(data, path, 3, False, temp={"chunks": (4, 5, 8), "shards": (8, 10, 16), "compressors": codecs})
    cells = "time, y, x, temp"
    return [
        Query(cells),
        Query(cells, "temp > 20", lambda d: d.temp > 20),
        Query("time, temp", "y = 44.5 AND x = 2000", lambda d: (d.y == 44.5) & (d.x == 2000)),
        Query(f"{cells}, land", "land AND during(time, '2020-02-29')", lambda d: d.land & (d.time.dt.day == 29)),
        Query("hour(time), count(temp), sum(temp)"),
        Query("land, count(*), mean(temp)"),
    ]


def packed(path: Path) -> list[Query]:
    t2m = 270 + np.arange(12)[:, None, None] + 2 * noise(12, 9, 16)
    t2m[noise(12, 9, 16) > 1.8] = np.nan
    data = xr.Dataset(
        {"t2m": (("time", "lat", "lon"), t2m, {"units": "K"})},
        {
            "time": np.datetime64("2021-12-26") + np.arange(12),
            "lat": np.arange(60, 51, -1, dtype="f4"),
            "lon": np.arange(-4, 4, 0.5, dtype="f4"),
        },
    )
    packing = {"dtype": "i2", "scale_factor": 0.002, "add_offset": 273.15, "_FillValue": -32767}
    storage = {"chunks": (5, 9, 6), "compressors": [numcodecs.Zlib(5)]}
    save(data, path, 2, False, t2m=packing | storage | {"chunk_key_encoding": {"name": "v2", "separator": "/"}})
    cells = "time, lat, lon, t2m"
    return [
        Query(cells),
        Query(cells, "t2m > 282.001", lambda d: d.t2m > 282.001),
        Query(cells, "t2m IS NULL AND lon < 0", lambda d: d.t2m.isnull() & (d.lon < 0)),
        Query("year(time), count(t2m), min(t2m), max(t2m), mean(t2m)"),
    ]


def model_run(calendar: str) -> xr.Dataset:
    days = xr.date_range("1999-12-01", periods=500, calendar=calendar, use_cftime=True)
    rain = np.abs(noise(500, 4)).round(3).astype("f4")
    return xr.Dataset({"rain": (("time", "site"), rain, {"units": "mm"})}, {"time": days})


def model_queries(late_february: str) -> list[Query]:
    cells = "time, site, rain"
    return [
        Query(cells),
        Query(
            cells,
            f"time BETWEEN '{late_february}' AND '2000-03-01'",
            lambda d: d.time.dt.strftime("%Y-%m-%d").isin([late_february, "2000-03-01"]),
        ),
        Query(cells, "dayofyear(time) = 60 AND site = 2", lambda d: (d.time.dt.dayofyear == 60) & (d.site == 2)),
        Query("month(time), count(rain), sum(rain)", "during(time, '2000')", lambda d: d.time.dt.year == 2000),
    ]


def calendar_noleap(path: Path) -> list[Query]:
    save(model_run("noleap"), path, 3, False, rain={"chunks": (120, 4)}, time={"units": "days since 1850-01-01"})
    return model_queries("2000-02-28")


def calendar_360_day(path: Path) -> list[Query]:
    time = {"units": "hours since 1970-01-01", "dtype": "f8"}
    save(model_run("360_day"), path, 2, True, rain={"chunks": (120, 4)}, time=time)
    return model_queries("2000-02-30")


def fortran_order(path: Path) -> list[Query]:
    cell = np.arange(5 * 7 * 9, dtype="i4").reshape(5, 7, 9)
    save(xr.Dataset(coords={"z": [1000, 850, 700, 500, 250]}), path, 2, False)
    # xarray has no setting for the order.
    array = zarr.open_group(path).create_array(
        "cell",
        shape=cell.shape,
        dtype=">i4",
        chunks=(3, 4, 5),
        order="F",
        fill_value=None,
        compressors=numcodecs.Zstd(3),
        attributes={"_ARRAY_DIMENSIONS": ["z", "y", "x"]},
    )
    array[...] = cell
    cells = "z, y, x, cell"
    return [
        Query(cells),
        Query(cells, "z <= 700 AND y = 5 AND x IN (0, 8)", lambda d: (d.z <= 700) & (d.y == 5) & d.x.isin([0, 8])),
        Query("z, sum(cell), max(cell)"),
    ]


def strings(path: Path) -> list[Query]:
    rivers = np.array(["Rhône", "Rhein", "Donau", "Wisła", "Tejo", "長江", "Nile"], dtype=object)
    flow = (100 + 30 * noise(7, 10)).round(1)
    state = np.select([flow > 125, flow < 75], ["high", "low"], "").astype(object)
    data = xr.Dataset(
        {
            "flow": (("river", "time"), flow),
            "state": (("river", "time"), state),
            "code": ("river", np.array(["FR1", "DE1", "DE22", "PL1", "PT1", "CN1", "EG1"])),
        },
        {"river": rivers, "time": np.datetime64("2024-02-24") + np.arange(10)},
    )
    save(data, path, 3, False, flow={"chunks": (3, 6)}, state={"chunks": (3, 6), "compressors": [ZstdCodec(level=3)]})
    cells = "river, time, flow, state, code"
    return [
        Query(cells),
        Query(cells, "river IN ('Wisła', '長江')", lambda d: d.river.isin(["Wisła", "長江"])),
        Query(cells, "code LIKE 'DE%' AND state != ''", lambda d: d.code.str.startswith("DE") & (d.state != "")),
        Query("state, count(*), mean(flow)"),
    ]


def absent_chunks(path: Path) -> list[Query]:
    depth, hits = np.full((40, 50), np.nan), np.zeros((40, 50), "u2")
    depth[5:12, 28:45] = np.abs(noise(7, 17)).round(2)
    hits[[0, 8, 39], [0, 30, 49]] = 3, 1, 65535
    data = xr.Dataset({"depth": (("y", "x"), depth), "hits": (("y", "x"), hits)})
    save(data, path, 3, False, depth={"chunks": (10, 16)}, hits={"chunks": (10, 16)})
    cells = "y, x, depth, hits"
    return [
        Query(cells),
        Query(cells, "depth IS NOT NULL", lambda d: d.depth.notnull()),
        Query(cells, "hits > 0 OR depth > 2", lambda d: (d.hits > 0) | (d.depth > 2)),
        Query(cells, "hits = 0 AND y = 39", lambda d: (d.hits == 0) & (d.y == 39)),
        Query("count(*), count(depth), count(hits), sum(hits), min(hits), max(depth)"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ferret-data", type=Path, default="/usr/share/ferret-vis/data", help="the folder of coads_climatology.cdf"
    )
    ferret_data = parser.parse_args().ferret_data
    # Consolidated metadata and fixed-width text are in wide use, though not in the format 3 specification.
    warnings.filterwarnings("ignore", message=".*(format 3|V3) specification")
    synthetic = sharded, packed, calendar_noleap, calendar_360_day, fortran_order, strings, absent_chunks
    makers: dict[str, Callable[[Path], list[Query]]] = {make.__name__: make for make in (ostia_monthly, *synthetic)}
    makers["coads_climatology"] = lambda path: coads_climatology(path, ferret_data)
    for name, make in makers.items():
        store = HERE / f"{name}.zarr"
        write_expected(store, make(store))


if __name__ == "__main__":
    main()
