import pytest

from brixel.errors import InputError
from brixel_site.demo.folder import demo_folder


@pytest.fixture(autouse=True)
def real_installation(tmp_path, monkeypatch):
    monkeypatch.setenv("BRIXEL_DATA_DIR", str(tmp_path))
    (tmp_path / "brixel.sqlite3").write_text("real")


def test_the_demo_keeps_to_a_folder_of_its_own(tmp_path):
    assert demo_folder() == demo_folder() == tmp_path / "demo"
    assert (tmp_path / "brixel.sqlite3").read_text() == "real"


def test_a_real_installation_named_demo_is_left_alone(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "brixel.sqlite3").write_text("real")
    with pytest.raises(InputError, match="not by the demo"):
        demo_folder()
    assert [path.name for path in (tmp_path / "demo").iterdir()] == ["brixel.sqlite3"]
