import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms

from brixel.errors import InputError
from brixel.formats.photo import read_photo
from brixel.pipelines.photo_names import name_fruit

ORANGE = (230, 130, 30)


def marked(size=(120, 80)):
    """Orange in its top left corner alone."""
    image = Image.new("RGB", size, (20, 20, 200))
    image.paste(ORANGE, (0, 0, size[0] // 3, size[1] // 3))
    return image


def png(path, width, height, depth, rows):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0))
    body = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + body + chunk(b"IEND", b""))
    return path


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [
        (2, "FLIP_LEFT_RIGHT"),
        (3, "ROTATE_180"),
        (5, "TRANSPOSE"),
        (6, "ROTATE_90"),
        (8, "ROTATE_270"),
    ],
)
def test_a_photo_comes_out_upright(tmp_path, suffix, orientation, stored):
    exif = Image.Exif()
    exif[274] = orientation
    marked().transpose(Image.Transpose[stored]).save(path := tmp_path / f"a.{suffix}", exif=exif)
    photo = read_photo(path)
    assert (photo.width, photo.height, photo.pixels.shape) == (120, 80, (80, 120, 3))
    assert photo.pixels[5, 5].tolist() == pytest.approx(ORANGE, abs=4)


def test_a_large_photo_is_reduced_but_keeps_its_size(tmp_path):
    marked((4000, 3000)).save(tmp_path / "a.jpg")
    photo = read_photo(tmp_path / "a.jpg")
    assert (photo.width, photo.height, *photo.scale) == (4000, 3000, 4, 4)


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.jpg"), ("RGBA", "a.png"), ("P", "a.png")])
def test_other_colour_modes_give_the_same_colour(tmp_path, mode, name):
    (marked().quantize() if mode == "P" else marked().convert(mode)).save(tmp_path / name)
    assert read_photo(tmp_path / name).pixels[5, 5].tolist() == pytest.approx(ORANGE, abs=3)


def test_sixteen_bits_give_the_same_colour(tmp_path):
    row = (np.array(ORANGE * 64) * 257).astype(">u2").tobytes()
    assert (read_photo(png(tmp_path / "a.png", 64, 64, 16, [row] * 64)).pixels == ORANGE).all()


def test_colour_hidden_by_transparency_is_not_seen(tmp_path):
    Image.new("RGBA", (64, 64), (*ORANGE, 0)).save(tmp_path / "a.png")
    assert not read_photo(tmp_path / "a.png").pixels.any()


def test_an_embedded_profile_is_applied(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    Image.new("RGB", (64, 64), ORANGE[::-1]).save(tmp_path / "a.png", icc_profile=swapped)
    assert read_photo(tmp_path / "a.png").pixels[0, 0].tolist() == pytest.approx(ORANGE, abs=1)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: marked().convert("L").save(path), "greyscale"),
        (lambda path: Image.new("I;16", (64, 64)).save(path), "greyscale"),
        (lambda path: marked((30, 30)).save(path), "30 x 30"),
        (lambda path: marked().save(path, "GIF"), "not a JPEG or PNG"),
        (lambda path: path.write_bytes(b""), "not a JPEG or PNG"),
        (lambda path: marked().save(path, icc_profile=b"nonsense"), "damaged"),
        (lambda path: png(path, 10_000, 10_000, 8, []), "80 megapixels"),
        (lambda path: png(path, 60_000, 60_000, 8, []), "80 megapixels"),
    ],
)
def test_what_cannot_be_used_is_refused_by_name(tmp_path, write, cause):
    write(tmp_path / "a.png")
    with pytest.raises(InputError, match=f"a.png: .*{cause}"):
        read_photo(tmp_path / "a.png")


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    noise = np.random.default_rng(0).integers(256, size=(80, 80, 3), dtype=np.uint8)
    Image.fromarray(noise).save(path := tmp_path / name)
    whole = path.read_bytes()
    for length in range(10, len(whole) - 50, len(whole) // 25):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=name):
            read_photo(path)


@pytest.mark.parametrize(
    ("stems", "listed", "samples"),
    [
        ("A|A_2|A(3)|a (4)|B", "", "A|A|A|A|B"),
        ("A_1|A_2|B(1)", "a|B", "A|A|B"),
        ("A|A_2|A_2_2", "A|A_2", "A|A_2|A_2"),
        ("A|A_1|A_2", "A|A_1", "A|A_1|A_2"),
        ("tree_1|tree_2|lot (1)|lot (2)", "", "tree_1|tree_2|lot (1)|lot (2)"),
        ("IMG|IMG_0002|IMG_4711", "", "IMG|IMG_0002|IMG_4711"),
    ],
)
def test_shots_are_joined_only_where_the_names_say_so(stems, listed, samples):
    named = name_fruit([f"day/{stem}.jpg" for stem in stems.split("|")], listed.split("|"))
    assert named == [("", sample) for sample in samples.split("|")]


def test_the_same_name_in_two_folders_is_two_fruit():
    assert name_fruit(["z/mon/1.jpg", "z/tue/1.jpg"]) == [("mon", "1"), ("tue", "1")]
    assert name_fruit(["mon/p/1.jpg", "tue/p/1.jpg"]) == [("mon/p", "1"), ("tue/p", "1")]
