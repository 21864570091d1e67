"""Writes the stores in this folder with xarray and zarr-python. README.md says what to install."""

import argparse
import warnings
from pathlib import Path
from typing import Any

import iris_sample_data
import numpy as np
import xarray as xr
import zarr
from vega_datasets import local_data
from zarr.codecs import BloscCodec

HERE, SAMPLES = Path(__file__).parent, Path(iris_sample_data.path)
MET_OFFICE = "British Crown copyright, Open Government Licence"


def save(name: str, data: xr.Dataset, **attrs: str) -> None:
    data = data.drop_encoding().drop_attrs(deep=False).assign_attrs(attrs)
    codec = BloscCodec(cname="zstd", clevel=9, shuffle="shuffle")
    data.to_zarr(HERE / f"{name}.zarr", mode="w", encoding={v: {"compressors": [codec]} for v in data.variables})


def scenarios() -> None:
    for name in ("A1B", "E1"):
        run = xr.open_dataset(SAMPLES / f"{name}_north_america.nc")
        kelvin = run.air_temperature.reset_coords(drop=True).sel(time=slice("2070", "2099"))
        del kelvin.attrs["grid_mapping"], kelvin.time.attrs["bounds"]
        save(name.lower(), kelvin.to_dataset(), title=f"Yearly mean air temperature in {name}", license=MET_OFFICE)


def ocean() -> None:
    run = xr.open_dataset(SAMPLES / "NEMO" / "nemo_1m_20150101-20150201_grid-T.nc", decode_times=False)
    tos = run.tos.isel(time_counter=0, y=slice(215, 310), x=slice(205, 305)).drop_vars(
        ["time_counter", "time_centered"]
    )
    del tos.attrs["cell_measures"], tos.nav_lat.attrs["bounds"], tos.nav_lon.attrs["bounds"]
    save("nemo", tos.to_dataset(), title="NEMO sea surface temperature, January 2015", license=MET_OFFICE)


def winds(ferret_data: Path) -> None:
    source = xr.open_dataset(ferret_data / "coads_climatology.cdf", decode_times=False)
    data = source[["UWND", "VWND"]].rename(TIME="month", COADSY="lat", COADSX="lon", UWND="u", VWND="v")
    data = data.assign_coords(month=np.arange(1, 13, dtype="i4")).sel(lat=slice(-10, 26), lon=slice(40, 100))
    save("monsoon", data, title="COADS monthly wind climatology of the northern Indian Ocean")


def hourly() -> None:
    tables = {"Seattle": local_data.seattle_temps(), "San Francisco": local_data.sf_temps()}
    values = np.stack([table["temp"] for table in tables.values()])
    coords = {"city": np.array(list(tables), dtype=object), "time": tables["Seattle"]["date"].to_numpy()}
    data = xr.Dataset({"temp": (("city", "time"), values, {"units": "degF"})}, coords)
    save("hourly", data, title="Hourly air temperature in 2010, from NOAA")


def put(group: zarr.Group, name: str, values: Any, dims: list[str] | None, **attrs: Any) -> None:
    values = np.asarray(values)
    dtype = str if values.dtype.kind == "U" else values.dtype
    group.create_array(name, shape=values.shape, dtype=dtype, dimension_names=dims, attributes=attrs)[...] = values


def image(rng: np.random.Generator) -> None:
    y, x = np.indices((96, 96))
    labels = np.zeros((96, 96), "u1")
    for label, (row, column, radius) in enumerate([(24, 28, 14), (30, 70, 10), (70, 50, 18)], 1):
        labels[np.hypot(y - row, x - column) < radius] = label
    axes = [{"name": name, "type": "space", "unit": "micrometer"} for name in "yx"]
    level = {"path": "0", "coordinateTransformations": [{"type": "scale", "scale": [0.5, 0.5]}]}
    ome: dict[str, Any] = {"version": "0.5", "multiscales": [{"axes": axes, "datasets": [level]}]}
    root = zarr.create_group(HERE / "cells.ome.zarr", overwrite=True, attributes={"ome": ome})
    put(root, "0", rng.poisson(np.array([20, 300, 800, 150])[labels]).astype("u2"), ["y", "x"])
    sets = root.create_group("labels", attributes={"ome": {"version": "0.5", "labels": ["nuclei"]}})
    put(sets.create_group("nuclei", attributes={"ome": ome | {"image-label": {}}}), "0", labels, ["y", "x"])


def anndata(rng: np.random.Generator) -> None:
    def encoding(kind: str, version: str = "0.2.0") -> dict[str, Any]:
        return {"encoding-type": kind, "encoding-version": version}

    root = zarr.create_group(HERE / "anndata.zarr", overwrite=True, attributes=encoding("anndata", "0.1.0"))
    frame = {"_index": "_index", "column-order": ["cell_type", "n_genes"]}
    obs = root.create_group("obs", attributes=encoding("dataframe") | frame)
    codes = rng.choice(3, 500, p=[0.2, 0.3, 0.5]).astype("i1")
    put(obs, "_index", [f"cell-{i}" for i in range(len(codes))], None, **encoding("string-array"))
    put(obs, "n_genes", rng.poisson(np.array([700, 950, 800])[codes]).astype("i4"), None, **encoding("array"))
    types = obs.create_group("cell_type", attributes=encoding("categorical") | {"ordered": False})
    put(types, "codes", codes, None, **encoding("array"))
    put(types, "categories", ["B cell", "Monocyte", "T cell"], None, **encoding("string-array"))


def variants(rng: np.random.Generator) -> None:
    root = zarr.create_group(HERE / "calls.vcz", overwrite=True, attributes={"vcf_zarr_version": "0.4"})
    positions = np.sort(rng.integers(1, 1_000_000, (2, 200), "i4")).ravel()
    put(root, "contig_id", ["chr1", "chr2"], ["contigs"])
    put(root, "sample_id", [f"S{i}" for i in range(20)], ["samples"])
    put(root, "variant_contig", np.repeat(np.arange(2, dtype="i1"), 200), ["variants"])
    put(root, "variant_position", positions, ["variants"])
    genotypes = (rng.random((400, 20, 2)) < rng.random((400, 1, 1)) / 2).astype("i1")
    genotypes[rng.random((400, 20)) < 0.05] = -1  # not called
    put(root, "call_genotype", genotypes, ["variants", "samples", "ploidy"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ferret-data", type=Path, default="/usr/share/ferret-vis/data", help="the folder of coads_climatology.cdf"
    )
    warnings.filterwarnings("ignore", message=".*(format 3|V3) specification")
    winds(parser.parse_args().ferret_data)
    scenarios()
    ocean()
    hourly()
    for make in (image, anndata, variants):
        make(np.random.default_rng(0))


if __name__ == "__main__":
    main()
