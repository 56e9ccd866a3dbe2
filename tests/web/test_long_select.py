import pytest
from django import forms
from pytest_django.asserts import assertHTMLEqual

from apps.pages.forms import LongSelect
from tests.web.routes.table import MARKUP


@pytest.mark.parametrize("value", ["", 7, MARKUP, "unknown"])
def test_it_is_drawn_as_django_would_draw_it(value):
    choices = [("", "None"), (7, f"Week {MARKUP}"), (MARKUP, "Odd")]
    ours, plain = (
        kind({"class": "wide"}, choices).render("paired", value, {"id": "paired"})
        for kind in (LongSelect, forms.Select)
    )
    assertHTMLEqual(ours, plain)
    assert "<i>" not in ours
