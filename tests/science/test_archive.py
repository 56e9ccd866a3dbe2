import random
import shutil
import stat
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest

from brixel.errors import InputError
from brixel.formats import archive
from brixel.formats.archive import unpack

CONTENT = b"sample,brix\n" * 40


@pytest.fixture
def day(tmp_path):
    return tmp_path / "day.zip"


def pack(path, *names, method=zipfile.ZIP_DEFLATED, content=CONTENT):
    with zipfile.ZipFile(path, "w", method) as file:
        for name in names:
            file.writestr(name, content)
    return path


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def assert_refused(path, message):
    with pytest.raises(InputError, match=f"^day.zip: .*{message}"):
        unpack(path, path.parent / "new" / "out")
    assert list(path.parent.iterdir()) == [path]


def test_files_are_unpacked_without_clutter(day, tmp_path):
    clutter = ["__MACOSX/day/._a.hdr", "day/._a.hdr", "day/.DS_Store", "Thumbs.db", "day/"]
    shares = []
    pack(day, "day/a.hdr", "day\\more\\Açaí.csv", "./b.csv", *clutter)
    unpack(day, tmp_path / "out", lambda share, step: shares.append(share))
    names = ["day/a.hdr", "day/more/Açaí.csv", "b.csv"]
    assert files_in(tmp_path / "out") == dict.fromkeys(names, CONTENT)
    assert shares == [1 / 3, 2 / 3, 1]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["a.csv", "../up.csv"], "'../up.csv' has a path outside"),
        (["day\\..\\..\\up.csv"], "outside"),
        (["C:\\up.csv"], "outside"),
        (["a.csv", "A.CSV"], "'a.csv' and 'A.CSV' collide"),
        (["day/a.csv", "day\\a.csv"], "collide"),
        (["day", "day/a.csv"], "collide"),
        (["day/a.csv", "day"], "collide"),
        (["x" * 300], "too long a name"),
        ([".DS_Store"], "holds no files"),
    ],
)
def test_bad_names_are_refused(day, names, message):
    assert_refused(pack(day, *names), message)


def test_an_absolute_path_is_refused(day, tmp_path):
    assert_refused(pack(day, str(tmp_path / "elsewhere.csv")), "outside")


def test_links_passwords_and_rare_methods_are_refused(day):
    link = zipfile.ZipInfo("link.csv")
    link.external_attr = stat.S_IFLNK << 16
    assert_refused(pack(day, link), "'link.csv' is a link")
    assert_refused(pack(day, "a.csv", method=zipfile.ZIP_BZIP2), "'a.csv' is packed by")
    content = bytearray(pack(day, "a.csv").read_bytes())
    content[content.index(b"PK\x01\x02") + 8] |= 1  # the flag of encryption
    day.write_bytes(content)
    assert_refused(day, "'a.csv' is encrypted")


def test_damage_is_named_and_leaves_nothing(day):
    content = pack(day, "a.csv", "b.csv", method=zipfile.ZIP_STORED).read_bytes()
    day.write_bytes(content[:-30])
    assert_refused(day, "cut short")
    day.write_bytes(b"BRIX".join(content.rsplit(b"brix", 1)))
    assert_refused(day, "'b.csv' is damaged")


@pytest.mark.parametrize(
    "limits",
    [{"MAX_FILES": 1}, {"MAX_UNPACKED_BYTES": 9}, {"ANY_GROWTH_BYTES": 0, "MAX_GROWTH": 2}],
)
def test_zips_past_a_limit_are_refused(day, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(archive, name, value)
    assert_refused(pack(day, "a.csv", "b.csv"), "the limit of")


def test_a_full_disk_is_noticed_first(day, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=1000))
    assert_refused(pack(day, "a.csv"), "the disk has only")


def test_nothing_is_overwritten(day, tmp_path):
    (tmp_path / "a.csv").write_text("mine")
    with pytest.raises(InputError, match="already in the folder"):
        unpack(pack(day, "a.csv"), tmp_path)
    assert (tmp_path / "a.csv").read_text() == "mine"


def test_cancelling_leaves_nothing(day, tmp_path):
    def cancel(share, step):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        unpack(pack(day, "a.csv"), tmp_path / "out", cancel)
    assert list(tmp_path.iterdir()) == [day]


def test_a_large_file_is_streamed(day, tmp_path):
    pack(day, "a.raw", content=bytes(40 << 20))
    tracemalloc.start()
    unpack(day, tmp_path / "out")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (tmp_path / "out" / "a.raw").stat().st_size == 40 << 20
    assert peak < 8 << 20


def test_a_changed_byte_gives_our_error_or_the_right_content(day, tmp_path):
    clean, rng = pack(day, "day/a.csv", "b.csv").read_bytes(), random.Random(0)
    for at in range(len(clean)):
        day.write_bytes(clean[:at] + rng.randbytes(1) + clean[at + 1 :])
        try:
            unpack(day, tmp_path / str(at))
        except InputError:
            assert not (tmp_path / str(at)).exists()
        else:
            assert files_in(tmp_path / str(at)) == {"day/a.csv": CONTENT, "b.csv": CONTENT}, at
