"""What each release wrote opens in this one, whole and with the same predictions."""

import json
import sys
from importlib.metadata import version

import numpy as np
import pytest

from brixel.formats.model_file import read_model
from tests.releases.keep import ASSESSED, MODEL, assessed
from tests.releases.opening import RELEASES, STALE, check_whole, every_release, unpack
from tests.server.installations import Embedded


def test_this_release_is_kept():
    assert version("brixel") in [release.name for release in RELEASES], STALE


@every_release
def test_its_data_folder_opens(release, tmp_path):
    lab = Embedded(unpack(release, tmp_path))
    upgrade = lab.run(sys.executable, "manage.py", "migrate")
    assert upgrade.returncode == 0, f"{upgrade.stderr}\n{STALE}"
    assert lab.scene("columns_lacking") == [], STALE
    check_whole(lab, tmp_path)


@every_release
def test_its_model_file_gives_the_same_numbers(release):
    kept = json.loads((release / ASSESSED).read_text())
    found = assessed(read_model(release / MODEL), np.array(kept["spectra"]))
    assert found == {name: pytest.approx(each, rel=1e-7) for name, each in kept["numbers"].items()}
