"""Reading tables of spectra, against pandas.read_csv."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import best_time, report_ratio
from brixel.formats.table import read_spectra

BANDS = 1000
DISTINCT_SCANS = 500


def write_table(path: Path, scans: int, separator: str, mark: str) -> None:
    block = io.StringIO()
    values = np.random.default_rng(0).random((DISTINCT_SCANS, BANDS))
    np.savetxt(block, values, fmt="%.6f", delimiter=separator)
    spectra = block.getvalue().replace(".", mark).splitlines()
    with path.open("w") as file:
        print("sample", "brix", *range(400, 400 + 2 * BANDS, 2), sep=separator, file=file)
        for scan in range(scans):
            spectrum = spectra[scan % DISTINCT_SCANS]
            print(f"F{scan}", f"{8 + scan % 9}{mark}5", spectrum, sep=separator, file=file)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "spectra.csv"
        for scans, separator, mark in [(20_000, ",", "."), (20_000, ";", ","), (500, ",", ".")]:
            write_table(path, scans, separator, mark)
            ours_s, spectra = best_time(partial(read_spectra, path), 5)
            peer_s, frame = best_time(partial(pd.read_csv, path, sep=separator, decimal=mark), 5)
            np.testing.assert_allclose(spectra.values, frame.iloc[:, 2:], rtol=1e-12)
            task = f"{scans:,} x {BANDS:,} table, 0{mark}5{separator}"
            report_ratio(task, ours_s, "pandas.read_csv", peer_s)


if __name__ == "__main__":
    main()
