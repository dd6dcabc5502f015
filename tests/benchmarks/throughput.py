"""Issues a second on one core, beside a plain keyword scan; and how time and memory grow with the text.

python tests/benchmarks/throughput.py [FOLDER OF ISSUE TEXTS]
"""

import re
import sys
import time
import tracemalloc
from pathlib import Path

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
    return "".join(map(shape, range(size // len(shape(size // 100)))))


def peak_bytes(text):
    tracemalloc.start()
    judge(text).to_json("-")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(folder):
    texts = [path.read_text(encoding="utf-8") for path in folder.iterdir() if path.suffix in (".md", ".txt")]
    ours = best_seconds(lambda: [judge(text).to_json("-") for text in texts], 5)
    peer = best_seconds(lambda: [KEYWORDS.findall(text) for text in texts], 5)
    print(
        f"{len(texts)} issues: {len(texts) / ours:.0f}/s; keyword scan {len(texts) / peer:.0f}/s ({ours / peer:.1f}x)"
    )
    for name, shape in SHAPES.items():
        small, large = text_of(shape, 10**6), text_of(shape, 10**7)
        seconds = [best_seconds(lambda text=text: judge(text).to_json("-"), 1) for text in (small, large)]
        memory = [peak_bytes(text) / 10**6 for text in (small, large)]
        print(
            f"{name:22} 1 MB: {seconds[0]:5.2f} s, {memory[0]:4.0f} MB; 10 MB: {seconds[1]:5.2f} s, {memory[1]:4.0f} MB"
            f" ({seconds[1] / seconds[0]:.1f}x, {memory[1] / memory[0]:.1f}x)"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SAMPLES)
