"""Pages that take ids, given those of another project to which the user also belongs."""

import re

import pytest
from django.urls import reverse

from tests.web import two_labs
from tests.web.routes.forms import FORMS, QUERIES
from tests.web.two_labs import FOREIGN, writes

pytestmark = pytest.mark.django_db
labs, own_file_store = two_labs.labs, two_labs.own_file_store

NO_SUCH_ID = 987_654


@pytest.mark.parametrize("form", FORMS, ids=lambda form: form.name)
def test_a_form_works_with_its_own_ids_and_writes_nothing_with_a_foreign_one(labs, form, client_of):
    client, url = client_of(labs.ours.admin), reverse(form.name, args=form.args(labs.ours))

    def written_by(data):
        with writes() as written:
            response = client.post(url, data, follow=True)
        assert FOREIGN not in response.text
        return written

    assert written_by(form.sent(labs.ours)), "the table's row is not a valid form"
    for field in form.id_fields(labs.ours):
        assert written_by(form.sent(labs.ours, labs.theirs, field, keep_own=False)) == [], field


@pytest.mark.parametrize("query", QUERIES, ids=lambda query: query.name)
def test_a_foreign_id_in_a_query_is_as_one_that_does_not_exist(labs, query, client_of):
    client, url = client_of(labs.ours.admin), reverse(query.name, args=query.args(labs.ours))
    [field] = query.id_fields(labs.ours)

    def shown(data):
        """The words on the page, and which options are chosen."""
        response = client.get(url, data)
        return response.status_code, re.sub(
            r"<(?![^>]* (?:selected|checked))[^>]*>", "", response.text
        )

    own = query.sent(labs.ours)
    for_nothing = shown(own | {field: NO_SUCH_ID})
    assert shown(own) != for_nothing, "the table's row changes nothing"
    assert shown(query.sent(labs.ours, labs.theirs, field)) == for_nothing
