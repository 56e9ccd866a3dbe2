import json
import re
import subprocess
import sys
from datetime import UTC, datetime
from types import SimpleNamespace

import numpy as np
import pytest
from django.template import Context, Template, loader
from django.utils import timezone


def shown(source, **context):
    return Template(source).render(Context(context)).replace("\N{NO-BREAK SPACE}", " ")


@pytest.mark.parametrize(
    ("value", "text"),
    [(9.26, "9.3 °Brix"), (-0.01, "0.0 °Brix"), (-1, "−1.0 °Brix"), (None, "–"), (np.nan, "–")],
)
def test_quantities(value, text):
    brix = SimpleNamespace(unit="°Brix", decimals=1)
    assert shown("{{ value|quantity:brix }}", value=value, brix=brix) == text


def test_shares_and_local_times():
    assert shown("{{ 0.876|percent }} {{ missing|percent }}") == "88% –"
    with timezone.override("Pacific/Auckland"):
        moment = datetime(2026, 6, 1, 20, tzinfo=UTC)
        assert shown("{{ moment|when }}", moment=moment) == "2 Jun 2026, 08:00"


def test_a_figure_travels_as_strict_json():
    figure = {"data": [{"y": np.array([1, np.nan]), "name": "</script>"}]}
    embedded = re.search("json.>(.*?)</script>", shown('{% plot figure "A" %}', figure=figure))[1]
    assert json.loads(embedded) == {"data": [{"y": [1, None], "name": "</script>"}]}


def test_the_fault_page_needs_no_database():
    assert "Something went wrong" in loader.render_to_string("500.html")


def test_help_imports_nothing_heavy():
    check = (
        "import sys; from brixel_site.main import cli; cli(['--help'], standalone_mode=False); "
        "assert not {'django', 'sklearn', 'celery'} & set(sys.modules)"
    )
    assert "reset-password" in subprocess.check_output([sys.executable, "-c", check], text=True)
