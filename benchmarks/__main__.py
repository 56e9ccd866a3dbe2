"""`python -m benchmarks` runs all that time things. Give `accuracy` for the others, or names."""

import subprocess
import sys
from pathlib import Path

# Each runs in its own process, so that none inherits another's warm caches or memory.
HERE = Path(__file__).parent
ALL = sorted(p.stem for p in HERE.glob("[!_]*.py") if "\ndef main(" in p.read_text("utf-8"))
ACCURACY = ["auto_accuracy", "drift_rates", "lot_decisions", "map_accuracy", "transfer_accuracy"]

asked = sys.argv[1:] or [name for name in ALL if name not in ACCURACY]
for name in ACCURACY if asked == ["accuracy"] else asked:
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
