"""Run every benchmark, or those named: `python -m benchmarks [imaging] [selection]...`."""

import subprocess
import sys
from pathlib import Path

# Each runs in its own process, so that none inherits another's warm caches or memory.
HERE = Path(__file__).parent
ALL = sorted(p.stem for p in HERE.glob("[!_]*.py") if "\ndef main(" in p.read_text("utf-8"))

for name in sys.argv[1:] or ALL:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
