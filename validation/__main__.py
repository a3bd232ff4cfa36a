"""Run the validation rows whose results are out of date, and rewrite docs/validation.md."""

import argparse
import os
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

from semimix_cli.parallel.threads import ONE_THREAD

HERE = Path(__file__).parent


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m validation", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="processes to work on")
    parser.add_argument("--draws", type=int, help="in place of each row's own number")
    parser.add_argument(
        "--only", action="append", metavar="NAME", help="a row, table or pattern; repeatable"
    )
    parser.add_argument("--force", action="store_true", help="also the rows that are up to date")
    parser.add_argument("--results", type=Path, default=HERE / "results", metavar="FOLDER")
    parser.add_argument("--page", type=Path, default=HERE.parent / "docs" / "validation.md")
    asked = parser.parse_args()

    os.environ.update(ONE_THREAD)  # before numpy loads
    from validation import experiments, page, results, studies
    from validation.rows import ROWS, Row

    files = {row: asked.results / f"{row.name}.json" for row in (*ROWS, *experiments.EXPERIMENTS)}
    chosen = []
    for pattern in asked.only or ["*"]:
        found = [row for row in files if any(fnmatch(n, pattern) for n in (row.name, row.table))]
        if not found:
            parser.error(f"no row matches {pattern}. Rows: {', '.join(row.name for row in files)}")
        chosen += found
    asked.results.mkdir(parents=True, exist_ok=True)
    for row in dict.fromkeys(chosen):
        kind, draws = studies if isinstance(row, Row) else experiments, asked.draws or row.draws
        start, probe = time.perf_counter(), kind.probe(row, draws)
        if not asked.force and results.is_current(files[row], probe):
            print(f"{row.name}: up to date", file=sys.stderr)
            continue
        files[row].unlink(missing_ok=True)  # an older result must not stand in for this one
        results.save(files[row], probe, kind.run(row, draws, asked.jobs))
        print(f"{row.name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)
    kept = {row: results.load(path) for row, path in files.items() if path.exists()}
    text = page.rewritten(asked.page.read_text(encoding="utf-8"), kept)
    asked.page.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
