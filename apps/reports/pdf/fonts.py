"""Users' text in fonts that can show it. Whatever none can show is spelled out as U+XXXX."""

import unicodedata
from functools import cache
from itertools import groupby
from pathlib import Path
from xml.sax.saxutils import escape

import matplotlib
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.ttfonts import TTFont

REGULAR, BOLD = "DejaVuSans", "DejaVuSans-Bold"
# PDF's standard East Asian fonts, which the viewer supplies, by an encoding that each covers.
_EAST_ASIAN = {"gbk": "STSong-Light", "shift_jis": "HeiseiKakuGo-W5", "euc_kr": "HYGothic-Medium"}


@cache
def register_fonts() -> frozenset[int]:
    """Returns the code points that both weights of DejaVu have."""
    folder = Path(matplotlib.get_data_path(), "fonts", "ttf")
    fonts = [TTFont(name, folder / f"{name}.ttf") for name in (REGULAR, BOLD)]
    for font in [*fonts, *map(UnicodeCIDFont, _EAST_ASIAN.values())]:
        pdfmetrics.registerFont(font)
    return frozenset(fonts[0].face.charToGlyph) & frozenset(fonts[1].face.charToGlyph)


def as_markup(text: object) -> str:
    """For a reportlab paragraph, which would otherwise obey the tags in a name."""
    parts = []
    for font, letters in groupby(_composed(text), _font_for):
        run = "".join(letters)
        parts.append(f'<font name="{font}">{run}</font>' if font else escape(in_dejavu(run)))
    return "".join(parts).replace("\n", "<br/>")


def in_dejavu(text: object) -> str:
    return "".join(
        letter if _is_covered(letter) else f"[U+{ord(letter):04X}]" for letter in _composed(text)
    )


def _composed(text: object) -> str:
    return unicodedata.normalize("NFC", str(text)).replace("\r\n", "\n").replace("\t", " ")


def _is_covered(letter: str) -> bool:
    return letter == "\n" or (letter >= " " and ord(letter) in register_fonts())


def _font_for(letter: str) -> str:
    if letter.isascii() or _is_covered(letter):
        return ""
    return next((font for code, font in _EAST_ASIAN.items() if letter.encode(code, "ignore")), "")
