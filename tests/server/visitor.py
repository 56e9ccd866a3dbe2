"""Someone who uses the server through its proxy, and checks its certificate."""

import json
import re
from http.cookies import SimpleCookie

import urllib3

from tests.server.processes import PATIENCE_SECONDS
from tests.web.routes.table import PASSWORD


class Visitor:
    def __init__(self, server, address="127.0.0.1"):
        """`address` is the loopback address that the visitor comes from."""
        self.url, self.cookies, self._token = server.url, SimpleCookie(), ""
        self._pool = urllib3.PoolManager(
            ca_certs=server.authority, source_address=(address, 0), timeout=PATIENCE_SECONDS
        )

    def ask(self, method, path, headers=(), **options):
        cookies = "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items())
        sent = {"Cookie": cookies, "Origin": self.url, "X-CSRFToken": self._token, **dict(headers)}
        response = self._pool.request(
            method, self.url + path, headers=sent, retries=False, **options
        )
        for cookie in response.headers.getlist("Set-Cookie"):
            self.cookies.load(cookie)
        if token := re.search(rb'name="csrfmiddlewaretoken" value="(\w+)"', response.data):
            self._token = token[1].decode()
        return response

    def sign_in(self, username="admin", password=PASSWORD, headers=()):
        self.ask("GET", "/sign-in/")
        fields = {"username": username, "password": password}
        status = self.ask("POST", "/sign-in/", headers, fields=fields).status
        self.ask("GET", "/password/")  # signing in changes the token
        return status

    def upload(self, path, name, content):
        """As the upload page's script does. Returns how many chunks it took."""
        listing = ("listing", json.dumps([[name, len(content), 0]]))
        plan = self.ask("POST", path, fields={"listing": listing}).json()
        (file,), size = plan["files"], plan["chunk_bytes"]
        for number in reversed(file["chunks"]):
            chunk, raw = (
                content[number * size :][:size],
                {"Content-Type": "application/octet-stream"},
            )
            assert self.ask("POST", f"{file['url']}?number={number}", raw, body=chunk).status == 200
        assert "page" in self.ask("POST", plan["finish"]).json()
        return len(file["chunks"])
