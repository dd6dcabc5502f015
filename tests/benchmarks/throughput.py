"""Issues a second on one core, beside a plain keyword scan; and how time and memory grow with the text.

python -m tests.benchmarks.throughput [FOLDER OF ISSUE TEXTS]
"""

import io
import multiprocessing
import re
import resource
import sys
import time
from pathlib import Path

import psutil

from envtriage.triage.verdict import judge

SAMPLES = Path(__file__).parents[1] / "samples"
REPORT = (SAMPLES / "torch-healthy.txt").read_text(encoding="utf-8")
KEYWORDS = re.compile(
    "cannot open shared object|undefined symbol|no kernel image|driver version is insufficient|too old|mismatch"
    "|not compiled with cuda|is not compatible|glibc_|cudnn_status|compiled using numpy|stub library",
    re.IGNORECASE,
)
SHAPES = {
    "one endless line": lambda n: "torch 2.1.0 libcudart.so.12 no kernel (9, 1 ",
    "endless digits": lambda n: "1234567890",
    "one error repeated": lambda n: "ImportError: libcudart.so.12: cannot open shared object file: No such file\n",
    "all errors different": lambda n: f"ImportError: x.so: undefined symbol: _ZN3c10{n}\nValueError: {n}\n",
    "all reports different": lambda n: REPORT.replace("2.4.6", f"2.4.{n}"),
    "one package list": lambda n: f"nvidia-lib{n}==1.2.{n}\n",
}


def best_seconds(work, rounds):
    times = []
    for _ in range(rounds):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def text_of(shape, size):
    text = io.StringIO()  # A list of the pieces would raise the peak before the work begins.
    text.writelines(map(shape, range(size // len(shape(size // 100)))))
    return text.getvalue()


def cost(name, size):
    """Seconds for one text, and the megabytes by which it raises the peak of a fresh process."""
    text = text_of(SHAPES[name], size)
    judge(REPORT)
    before = psutil.Process().memory_info().rss
    seconds = best_seconds(lambda: judge(text).to_json("-"), 1)
    return seconds, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before) / 10**6


def main(folder):
    texts = [path.read_text(encoding="utf-8") for path in folder.iterdir() if path.suffix in (".md", ".txt")]
    ours = best_seconds(lambda: [judge(text).to_json("-") for text in texts], 5)
    peer = best_seconds(lambda: [KEYWORDS.findall(text) for text in texts], 5)
    print(
        f"{len(texts)} issues: {len(texts) / ours:.0f}/s; keyword scan {len(texts) / peer:.0f}/s ({ours / peer:.1f}x)"
    )
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for name in SHAPES:
            small, large = (pool.apply(cost, (name, size)) for size in (10**6, 10**7))
            print(
                f"{name:22} 1 MB: {small[0]:5.2f} s, {small[1]:4.0f} MB; 10 MB: {large[0]:5.2f} s, {large[1]:4.0f} MB"
                f" ({large[0] / small[0]:.1f}x the time)",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)
