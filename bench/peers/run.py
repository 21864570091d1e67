"""Times zarrq beside tensorstore and xarray, checks that all agree, and writes a table and a chart."""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

INSTALL = "python -m pip install numpy zarr pyarrow xarray dask flox numbagg tensorstore"

try:
    import generate
    import ours
    import report
    from cases import COMPUTED, FULL_SIZE, stores
    from measure import agree
except ModuleNotFoundError as missing:
    sys.exit(f"{missing}. To install everything: {INSTALL}")

# What each peer needs in its interpreter.
PEERS = {"tensorstore": ["tensorstore"], "xarray": ["xarray", "zarr", "dask", "flox", "numbagg"]}
# The stores whose chunks are shallow enough for a tenth of the time steps to be a tenth of the work.
GROWN = ("maps", "cubes")
PARALLEL = ("maps", "cubes", "shards")


def arguments() -> argparse.Namespace:
    names = [store.name for store in FULL_SIZE]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"To install everything: {INSTALL}")
    parser.add_argument("--scale", type=float, default=1, help="the share of the full data, such as 0.02 (default 1)")
    parser.add_argument("--rounds", type=int, default=3, help="runs of each question; the best counts (default 3)")
    parser.add_argument("--stores", nargs="+", choices=names, default=names, help="the stores to use (default all)")
    parser.add_argument("--data", type=Path, default=cache / "zarrq-bench", help="where stores are kept (%(default)s)")
    parser.add_argument("--output", type=Path, help="the folder for report.md and chart.svg (default with the data)")
    for peer in PEERS:
        parser.add_argument(f"--{peer}", metavar="PYTHON", help=f"an interpreter that has {peer} (default this one)")
    args = parser.parse_args()
    if not 0.001 <= args.scale <= 1 or args.rounds < 1:
        parser.error("--scale must be from 0.001 to 1, and --rounds at least 1")
    return args


def find_peers(args: argparse.Namespace) -> tuple[dict[str, str], list[str]]:
    """Returns the interpreter of each installed peer, and the versions of their packages."""
    pythons, versions = {}, []
    for peer, packages in PEERS.items():
        chosen = getattr(args, peer)
        python = chosen or sys.executable
        code = f"import importlib.metadata as m; print(*(f'{{p}} {{m.version(p)}}' for p in {packages}), sep=', ')"
        probe = subprocess.run([python, "-c", code], capture_output=True, text=True)
        if probe.returncode == 0:
            pythons[peer] = python
            versions.append(probe.stdout.strip())
            continue
        advice = f"{peer} is not installed. Run `{python} -m pip install {' '.join(packages)}`, or see --{peer}."
        if chosen:
            sys.exit(advice)
        print(f"{advice} Going on without it.", file=sys.stderr)
    return pythons, versions


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    go = subprocess.check_output(["go", "env", "GOVERSION"], cwd=ours.ROOT, text=True).strip()
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, {platform.system()}; {go}"


def compare(zarrq: ours.Zarrq, pythons: dict[str, str], scale: float) -> list[report.Result]:
    """Puts a store's questions to every reader, and exits if two answers differ."""
    store, script = zarrq.store, Path(__file__).with_name("peer.py")
    if "hot+index" in store.questions:
        zarrq.build_index()
    answers = {question: zarrq.answer(question) for question in store.questions}  # also fills the page cache
    peers = {
        peer: json.loads(subprocess.check_output([python, script, peer, zarrq.path, str(scale), str(zarrq.rounds)]))
        for peer, python in pythons.items()
    }
    results, limits = [], {}
    for question, answer in answers.items():
        times = {}
        for peer, figures in peers.items():
            times[peer], theirs = figures[question]
            if not agree(question, answer, theirs):
                sys.exit(f"{store.name}, {question}: the answers differ\nzarrq: {answer}\n{peer}: {theirs}")
        work = "scan" if question in ("mean", "hot", *COMPUTED) and question != "sites" else question
        if work not in limits:
            limits[work] = zarrq.limit(work)
        seconds, process = zarrq.seconds(question)
        warm = zarrq.warm(question) if question in ("series", "box") else None
        rows, limit = answer["rows"], limits[work]
        results.append(report.Result(store.name, question, rows, seconds, process, warm, limit, times))
    return results


def data_growth(tenth: ours.Zarrq, whole: ours.Zarrq) -> list[report.Growth]:
    rows, name, both = [], whole.store.name, (tenth, whole)
    for question in ("scan", "time mean", "daily max", "weighted", "point"):
        rows.append(report.Growth(name, f"{question}, ms", *(zarrq.seconds(question)[0] * 1000 for zarrq in both)))
        if question != "point":
            rows.append(report.Growth(name, f"{question}, peak MiB", *(z.peak_bytes(question) / 2**20 for z in both)))
    return rows


def worker_growth(zarrq: ours.Zarrq) -> report.Growth:
    one, two = (zarrq.seconds("scan", "--workers", workers)[0] * 1000 for workers in "12")
    return report.Growth(zarrq.store.name, "scan, ms", one, two)


def main() -> None:
    args = arguments()
    pythons, versions = find_peers(args)
    folder = args.data.resolve() / f"scale-{args.scale:g}"
    folder.mkdir(parents=True, exist_ok=True)
    chosen = [store for name, store in stores(args.scale).items() if name in args.stores]
    tenths = {store: store.resized(f"{store.name}-tenth", 0.1, 1, 1) for store in chosen if store.name in GROWN}

    results, data, workers, stored_bytes = [], [], [], {}
    with tempfile.TemporaryDirectory() as programs:
        ours.build(Path(programs))
        on = {
            s: ours.Zarrq(Path(programs), s, generate.ensure(s, folder), args.rounds)
            for s in (*chosen, *tenths.values())
        }
        os.sync()  # or writing back new stores would compete with the readers
        for store in chosen:
            print(f"timing {store.name}", file=sys.stderr)
            files = (on[store].path / store.array).rglob("*")
            stored_bytes[store] = sum(file.stat().st_size for file in files if file.is_file())
            results += compare(on[store], pythons, args.scale)
            if store in tenths:
                data += data_growth(on[tenths[store]], on[store])
            if store.name in PARALLEL:
                workers.append(worker_growth(on[store]))

    setting = f"{'; '.join([machine(), *versions])}. Run with `--scale {args.scale:g} --rounds {args.rounds}`."
    text, output = report.markdown(setting, stored_bytes, results, data, workers), args.output or folder
    output.mkdir(parents=True, exist_ok=True)
    (output / "report.md").write_text(text, encoding="utf-8")
    (output / "chart.svg").write_text(report.chart(results), encoding="utf-8")
    print(text)
    print(f"wrote report.md and chart.svg in {output}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"error: {error}")
