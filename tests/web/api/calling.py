"""Calling the API by the names of its routes."""

import json
from urllib.parse import urlencode

from django.test import Client
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart
from django.urls import reverse

from apps.api.tokens import issue
from apps.api.urls import specification

SPECIFICATION = json.loads(specification(None).content)
OPERATIONS = {
    operation["operationId"]: operation | {"method": method.upper()}
    for methods in SPECIFICATION["paths"].values()
    for method, operation in methods.items()
}


class Caller:
    """`caller.add_samples(batch.pk, samples=[...])`. Keywords are the body, or else the query."""

    def __init__(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.client = Client(headers=headers, enforce_csrf_checks=True)

    @classmethod
    def of(cls, user):
        return cls(issue(user.memberships.order_by("pk").first(), "A test"))

    def __getattr__(self, name):
        """The JSON of an answer that must be a success."""

        def succeed(*args, **data):
            response = self.ask(name, *args, **data)
            assert response.status_code < 300, response.text
            return response.json() if response.content else None

        return succeed

    def refusal(self, status, name, /, *args, **data):
        response = self.ask(name, *args, **data)
        assert response.status_code == status, response.text
        return response.json()["detail"]

    def ask(self, name, /, *args, **data):
        operation, url = OPERATIONS[name], reverse(f"api:{name}", args=args)
        method = operation["method"]
        match list(operation.get("requestBody", {}).get("content", {})):
            case ["application/json" as kind]:
                return self.client.generic(method, url, json.dumps(data), kind)
            case ["application/octet-stream" as kind]:
                return self.client.generic(method, url, data["content"], kind)
            case ["multipart/form-data"]:
                body = encode_multipart(BOUNDARY, data)
                return self.client.generic(method, url, body, MULTIPART_CONTENT)
        return self.client.generic(method, f"{url}?{urlencode(data)}")
