"""Measure hdedge beside its peers, and rebuild the tables and plots of docs/performance.md.

    pip install emlearn fasttext-wheel matplotlib napkinxc omikuji torch-hd
    python benchmarks/performance.py                # everything
    python benchmarks/performance.py 'device*'      # these parts; the rest comes from the results file
    python benchmarks/performance.py page           # no measurement

It needs GCC for Arm, RISC-V and AVR, QEMU and simavr.
"""

import argparse
import json
import os
from fnmatch import fnmatch
from pathlib import Path

# Before any library starts its threads.
os.environ.update(
    dict.fromkeys(("HDEDGE_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS"), "1")
)

import desktop
import instructions
from performance_page import write_page
from training_common import MODELS, RESULTS, processor

from hdedge.backends.c.native import kernel_name

PARTS = instructions.PARTS | desktop.PARTS
FILE = RESULTS / "performance.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["*"], help="names or globs, of:\n" + "\n".join(PARTS))
    parser.add_argument(
        "--models", type=Path, default=MODELS, help="trained models; missing ones are trained"
    )
    arguments = parser.parse_args()
    results = json.loads(FILE.read_text()) if FILE.exists() else {}
    for name, part in PARTS.items():
        if any(fnmatch(name, pattern) for pattern in arguments.parts):
            figures = json.dumps(part(arguments.models) | {"machine": processor(), "kernel": kernel_name()})
            results[name] = json.loads(figures, parse_float=lambda text: float(f"{float(text):.4g}"))
            print(name, results[name], flush=True)
            lines = (f" {json.dumps(key)}: {json.dumps(results[key])}" for key in PARTS if key in results)
            FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    if missing := [name for name in PARTS if name not in results]:
        print(f"not measured yet: {', '.join(missing)}")
    write_page({name: results[name] for name in PARTS if name in results})


if __name__ == "__main__":
    main()
