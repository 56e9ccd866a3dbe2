"""How long `brixel demo` takes, from an empty data folder and with nothing compiled yet."""

import tempfile
import time
from pathlib import Path

from tests.browser.server import Server

STAGES = {"Open a fruit in 3D": "its first 3D fruit", "The demo is loaded": "all of its data"}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        start, server = time.perf_counter(), Server(Path(folder) / "data", "demo")
        try:
            for line, stage in STAGES.items():
                server.wait_for(line, seconds=600)
                print(f"The demo has {stage} after {time.perf_counter() - start:.0f} s")
        finally:
            server.stop()


if __name__ == "__main__":
    main()
