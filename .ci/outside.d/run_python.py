"""Runs the manual's Python blocks, and compares the two sides of the xarray guide's tables.

Usage: run_python.py CHECKOUT, with zarrq on PATH. A text block right after a Python block is what it must print.
A Python block right after a console block is a recipe: its last line must give the values of the last command.
"""

import ast
import contextlib
import io
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

BLOCK = re.compile(
    r"(?:^```console\n([^`]*)^```\n\n)?^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL
)
TABLE = re.compile(r"^\| xarray \| `(zarrq [^`]*)` \|\n\|[-|]+\n((?:\|.*\n)+)", re.MULTILINE)


def present(values: Any) -> Any:
    """Returns the values that are not missing, sorted, as the two sides order their rows differently."""
    numbers = np.asarray(values, dtype=np.float64).ravel()
    return np.sort(numbers[~np.isnan(numbers)])


def compare(want: Any, command: str) -> None:
    """Checks that the last column of a command's result holds the values that xarray gave."""
    stream = subprocess.run([*shlex.split(command), "--format", "arrow"], stdout=subprocess.PIPE, check=True).stdout
    got = present(pa.ipc.open_stream(stream).read_all().columns[-1].to_numpy())
    if got.size == 0:
        sys.exit(f"{command} gives no values")
    # xarray adds float32 values in float32.
    np.testing.assert_allclose(got, present(want), rtol=2e-5, atol=1e-9, err_msg=command)


def run_recipe(console: str, code: str, names: dict[str, Any]) -> None:
    *earlier, last = re.findall(r"^\$ (.*)", console.replace("\\\n", ""), re.MULTILINE)
    for command in earlier:
        subprocess.run(shlex.split(command), check=True)
    *statements, result = ast.parse(code).body
    exec(ast.unparse(ast.Module(statements, [])), names)
    # All of the answer is compared, not only the rows or the picture that the page shows.
    compare(eval(ast.unparse(result), names), re.sub(r" -[no] \S+", "", last))


def run_page(page: Path) -> int:
    """Returns how many snippets the page has."""
    text, count = page.read_text(encoding="utf-8"), 0
    names: dict[str, Any] = {}
    for console, code, want in BLOCK.findall(text):
        count += 1
        if console:
            run_recipe(console, code, names)
            continue
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(code, page.name, "exec"), names)
        if printed.getvalue() != want:
            sys.exit(f"{page.name}:\n{code}\nprints\n{printed.getvalue()}\nwant\n{want}")
    for command, rows in TABLE.findall(text):
        for row in rows.splitlines():
            expression, flags = re.findall(r"`([^`]*)`", row)
            compare(eval(expression, names), f"{command} {flags}")
            count += 1
    return count


def main() -> None:
    checkout = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for data in ("zarr", "cookbook", "references"):
            shutil.copytree(checkout / "testdata" / data, folder, dirs_exist_ok=True)
        subprocess.run(["zarrq", "index", "build", "coads_climatology.zarr", "--columns", "sst"], check=True)
        count = sum(run_page(page) for page in [checkout / "README.md", *sorted(checkout.glob("docs/*.md"))])
    if count == 0:
        sys.exit("the manual has no Python")
    print(f"{count} Python snippets agree with the manual")


if __name__ == "__main__":
    main()
