"""SS-PFCE against pynir on the corn and tablet data, and the time of a whole transfer."""

import os
from pathlib import Path

import numpy as np
from pynir.CalibrationTransfer import SS_PFCE

from benchmarks.auto_accuracy import DEFAULT_DATA
from benchmarks.timing import best_time, report_ratio
from brixel.chemometrics.transfer.pfce import pfce
from brixel.pipelines.calibrate import calibrate
from brixel.pipelines.load import load_table
from brixel.pipelines.plan import Plan
from brixel.pipelines.transfer import transfer


def compare(folder: Path, trait: str, components: int) -> None:
    old, new = (load_table(folder / f"{part}.csv") for part in ("old_calibration", "new_transfer"))
    model = calibrate(old, trait, Plan(f"pls(components={components})")).model
    pls, X, y = model.members[0].steps[-1], new.values, new.traits[trait]
    ours_s, _ = best_time(lambda: pfce(X, y, pls.coef_), repeats=10)
    peer_s, _ = best_time(lambda: SS_PFCE().fit(X, y, np.r_[pls.intercept_, pls.coef_]), repeats=1)
    report_ratio(f"SS-PFCE, {folder.name}", ours_s, "pynir", peer_s)
    whole_s, _ = best_time(lambda: transfer(model, new), repeats=1)
    print(f"Automatic transfer with nested validation, {folder.name}: {whole_s:.1f} s")


def main() -> None:
    folder = Path(os.environ.get("BRIXEL_TEST_DATA", DEFAULT_DATA)) / "transfer"
    compare(folder / "corn", "oil", 4)
    compare(folder / "tablet", "assay", 3)


if __name__ == "__main__":
    main()
