"""An A4 report, written from top to bottom. All text that it is given stays text."""

import io
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from django.http import FileResponse
from django.utils import timezone
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import inch, mm
from reportlab.platypus import CondPageBreak, Image, Paragraph, SimpleDocTemplate, Spacer, Table

from apps.accounts.models import Project
from apps.pages.exports import safe_name
from apps.pages.templatetags.pages import when
from apps.registry.figures import Figure
from apps.reports.pdf.fonts import BOLD, REGULAR, as_markup, register_fonts
from apps.reports.pdf.plots import png_of

MOST_ROWS = 500
SIMULATED = "Simulated data. Base no decision on these numbers."
_MARGIN = 18 * mm
_WIDTH = A4[0] - 2 * _MARGIN - 12  # the frame's own padding
_INK, _MUTED, _LINE = "#1c2027", "#5c6572", "#d5d9e0"
_TONES = {"good": "#e3f5ea", "warning": "#fff2cf", "bad": "#fde8ea", "": "#eef0f3"}

_BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=8.5, leading=12, textColor=_INK)
_TEXT = ParagraphStyle("text", _BODY, spaceAfter=4)
_SMALL = ParagraphStyle("small", _BODY, fontSize=7.5, leading=10, textColor=_MUTED)
_CELL = ParagraphStyle("cell", _SMALL, textColor=_INK)
_STRONG = ParagraphStyle("strong", _BODY, fontName=BOLD)
_HEADING = ParagraphStyle("heading", _STRONG, fontSize=10.5, spaceBefore=10, spaceAfter=5)
_VERDICT = ParagraphStyle("verdict", _STRONG, fontSize=12, leading=16)
_TITLE = ParagraphStyle("title", _STRONG, fontSize=16, leading=21, spaceAfter=6)
_TIGHT = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
_TIGHT += [(f"{side}PADDING", (0, 0), (-1, -1), 2) for side in ("TOP", "BOTTOM")]


def _paragraph(text: object, style: ParagraphStyle, is_number: bool = False) -> Paragraph:
    style = ParagraphStyle("number", style, alignment=TA_RIGHT) if is_number else style
    return Paragraph(as_markup(text), style)


class Document:
    def __init__(self, project: Project, kind: str, title: str) -> None:
        register_fonts()
        self.name, self._is_simulated = f"{kind} - {title}", project.simulated
        self._story: list[Any] = [_paragraph(f"{project} · {kind}", _SMALL)]
        self._story.append(_paragraph(title, _TITLE))

    def heading(self, text: str, room_mm: float = 28) -> None:
        self._story += [CondPageBreak(room_mm * mm), _paragraph(text, _HEADING)]

    def text(self, *paragraphs: str) -> None:
        self._story += [_paragraph(each, _TEXT) for each in paragraphs]

    def caption(self, text: str) -> None:
        self._story += [_paragraph(text, _SMALL), Spacer(0, 4)]

    def verdict(self, label: str, tone: str, *sentences: str) -> None:
        rows = [[_paragraph(label, _VERDICT)], *([_paragraph(each, _BODY)] for each in sentences)]
        style = [
            ("BACKGROUND", (0, 0), (-1, -1), _TONES[tone]),
            ("BOTTOMPADDING", (0, -1), (0, -1), 6),
        ]
        self._add_table(rows, [1], style)

    def facts(self, pairs: Iterable[tuple[str, object]]) -> None:
        """Those with no value are left out."""
        rows = [
            [_paragraph(name, _SMALL), _paragraph(value, _CELL)]
            for name, value in pairs
            if value not in ("", None)
        ]
        self._add_table(rows, [1, 3.5], _TIGHT)

    def table(
        self, columns: dict[str, float], rows: Sequence[Sequence[object]], numbers: range
    ) -> None:
        """`columns` holds each heading's relative width, and `numbers` those aligned right."""
        cells = [
            [
                _paragraph(cell, _CELL if line else _SMALL, at in numbers)
                for at, cell in enumerate(row)
            ]
            for line, row in enumerate([list(columns), *rows[:MOST_ROWS]])
        ]
        rules = ("LINEBELOW", (0, 0), (-1, -1), 0.4, _LINE)
        self._add_table(cells, list(columns.values()), [*_TIGHT, rules], repeatRows=1)
        if len(rows) > MOST_ROWS:
            self.caption(
                f"The first {MOST_ROWS} of {len(rows)} rows. The spreadsheet has them all."
            )

    def plots(
        self,
        figures: dict[str, Figure | None],
        height_mm: float = 58,
        across: int = 2,
        captions: dict[str, str] | None = None,
    ) -> None:
        """By title. A figure that is None is left out."""
        width, height = _WIDTH / across - 6, height_mm * mm
        cells = [
            [
                _paragraph(title, _STRONG),
                Image(png_of(figure, width / inch, height / inch), width, height),
                _paragraph((captions or {}).get(title, ""), _SMALL),
            ]
            for title, figure in figures.items()
            if figure
        ]
        for row in zip_longest(*[iter(cells)] * across, fillvalue=""):
            self._add_table([list(row)], [1] * across, _TIGHT, splitInRow=0)

    def as_download(self) -> FileResponse:
        content = io.BytesIO()
        margins = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
        pages = SimpleDocTemplate(
            content, pagesize=A4, title=self.name, author="Brixel", lang="en", **margins
        )
        pages.build(self._story, onFirstPage=self._frame, onLaterPages=self._frame)
        content.seek(0)
        return FileResponse(content, as_attachment=True, filename=f"{safe_name(self.name)}.pdf")

    def _add_table(self, rows: list[Any], widths: list[float], style: Any, **options: int) -> None:
        shares = [_WIDTH * width / sum(widths) for width in widths]
        # A long reason or note may be taller than a page.
        self._story += [
            Table(rows, shares, style=style, **{"splitInRow": 1} | options),
            Spacer(0, 6),
        ]

    def _frame(self, canvas: Any, pages: Any) -> None:
        canvas.setFont(REGULAR, 7)
        canvas.setFillColor(_MUTED)
        canvas.drawString(_MARGIN + 6, 11 * mm, f"Brixel · printed {when(timezone.localtime())}")
        canvas.drawRightString(A4[0] - _MARGIN - 6, 11 * mm, f"Page {pages.page}")
        if self._is_simulated:
            canvas.setFont(BOLD, 8)
            canvas.setFillColor("#7a4d00")
            canvas.drawCentredString(A4[0] / 2, A4[1] - 12 * mm, SIMULATED)
