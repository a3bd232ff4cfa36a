"""Run the validation studies, and write their tables into docs/validation.md."""

import argparse
import subprocess
import sys
import time
import zlib
from fnmatch import fnmatch
from pathlib import Path

from semimix_cli.output.study import Study
from validation.page import rewritten
from validation.rows import ROWS, Row

HERE = Path(__file__).parent


def command_of(row: Row, draws: int | None) -> list[str]:
    options = {
        "--n": [row.n],
        "--draws": [draws or row.draws],
        "--seed": [zlib.crc32(row.name.encode())],  # so that rows do not share their luck
        "--param": row.parameters,
        "--se": row.variances,
        "--method": row.methods,
        "--resamples": [row.resamples] if row.resamples else [],
    }
    words = (f"{option}={value}" for option, values in options.items() for value in values)
    return ["study", str(row.path), *words]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="processes to work on")
    parser.add_argument("--draws", type=int, help="in place of each row's own number")
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="a spec, row, table or pattern; repeatable"
    )
    parser.add_argument("--missing", action="store_true", help="skip the rows that have a result")
    parser.add_argument("--results", type=Path, default=HERE / "results", metavar="FOLDER")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "validation.md")
    asked = parser.parse_args()

    chosen = []
    for pattern in asked.only or ["*"]:
        found = [r for r in ROWS if any(fnmatch(n, pattern) for n in (r.name, r.spec, r.table))]
        if not found:
            parser.error(f"no row matches {pattern}. Rows: {', '.join(r.name for r in ROWS)}")
        chosen += found
    asked.results.mkdir(parents=True, exist_ok=True)
    files = {row: asked.results / f"{row.name}.json" for row in ROWS}
    broken = []
    for row in dict.fromkeys(chosen):
        if asked.missing and files[row].exists():
            continue
        start = time.perf_counter()
        command = [*command_of(row, asked.draws), f"--jobs={asked.jobs}", f"--output={files[row]}"]
        run = subprocess.run(
            [sys.executable, "-m", "semimix_cli", *command, "--quiet"], stdout=subprocess.DEVNULL
        )
        if run.returncode:
            broken.append(row.name)
            files[row].unlink(missing_ok=True)  # an older result must not stand in for this one
        print(f"{row.name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    kept = {r: Study.model_validate_json(f.read_bytes()) for r, f in files.items() if f.exists()}
    page = rewritten(asked.page.read_text(encoding="utf-8"), kept)
    asked.page.write_text(page, encoding="utf-8")
    if broken:
        raise SystemExit(f"These rows did not finish: {', '.join(broken)}")


if __name__ == "__main__":
    main()
