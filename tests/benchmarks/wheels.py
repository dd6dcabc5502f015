"""Seconds and bytes that an issue spends on the package index, with an empty cache and with a full one.

python -m tests.benchmarks.wheels FOLDER OF SAMPLES

It reads the index that envtriage is set to use.
"""

import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from envtriage.diagnosis.case.project import Project
from envtriage.index import shelf
from envtriage.index.settling import UsersIndex
from envtriage.project_files import read_folder
from envtriage.triage.verdict import judge
from envtriage_parsers import decode


def timed(verdict, cache):
    shelf._listing_in.cache_clear()
    index, start, busy = UsersIndex(folder=Path(cache)), time.perf_counter(), time.process_time()
    index.settle(verdict)
    return time.perf_counter() - start, time.process_time() - busy, index.shelf.budget


def main(folder):
    rows, cold, warm = json.loads((folder / "index.json").read_text()), [], []
    for row in rows:
        project = read_folder(folder / row["project"]) if "project" in row else Project()
        verdict = judge(decode((folder / row["file"]).read_bytes()), project=project)
        if verdict.diagnosis.questions:
            with tempfile.TemporaryDirectory() as cache:
                cold.append(timed(verdict, cache))
                warm.append(timed(verdict, cache))
    print(f"{len(cold)} of {len(rows)} issues ask the index anything.")
    columns = {
        "Cold, seconds": [seconds for seconds, _, _ in cold],
        "  of which on the processor": [busy for _, busy, _ in cold],
        "Cold, MB": [budget.spent_bytes / 1e6 for *_, budget in cold],
        "Cold, requests": [budget.requests for *_, budget in cold],
        "Warm, milliseconds": [seconds * 1000 for seconds, _, _ in warm],
        "Warm, requests": [budget.requests for *_, budget in warm],
    }
    for name, values in columns.items():
        print(f"{name:30} median {statistics.median(values):7.2f}   worst {max(values):7.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
