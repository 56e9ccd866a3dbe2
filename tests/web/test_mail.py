import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Message


class Inbox(Message):
    def __init__(self):
        super().__init__()
        self.messages = []

    def handle_message(self, message):
        self.messages.append(message)


def test_the_documented_settings_reach_a_mail_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(inbox := Inbox(), "127.0.0.1", port)
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "brixel_site.settings",
        "BRIXEL_DATA_DIR": str(tmp_path),
        "BRIXEL_MAIL_URL": f"smtp://127.0.0.1:{port}",
        "BRIXEL_MAIL_FROM": "brixel@lab.example",
    }
    code = "from apps.accounts import mail; mail.send('qa@lab.example', 'Two\\nlines', 'Text')"
    server.start()
    try:
        subprocess.run([sys.executable, "-c", code], env=environment, check=True)
    finally:
        server.stop()
    [sent] = inbox.messages
    assert (sent["From"], sent["To"]) == ("brixel@lab.example", "qa@lab.example")
    assert sent["Subject"] == "Two lines"


@pytest.mark.parametrize("url", ["smpt://127.0.0.1", "smtp://user:secret/1@127.0.0.1"])
def test_a_mistyped_address_is_named_at_the_start_without_its_password(tmp_path, url):
    environment = os.environ | {
        "DJANGO_SETTINGS_MODULE": "brixel_site.settings",
        "BRIXEL_DATA_DIR": str(tmp_path),
        "BRIXEL_MAIL_URL": url,
        "BRIXEL_MAIL_FROM": "brixel@lab.example",
    }
    command = [Path(sys.executable).with_name("brixel"), "serve", "--port", "0"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2 and "BRIXEL_MAIL_URL must be like" in done.stderr
    assert "Traceback" not in done.stderr and "secret" not in done.stderr
