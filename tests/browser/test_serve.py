import http.client
import signal
import stat

import pytest


def status(server, path, host="127.0.0.1"):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=20)
    connection.request("GET", path, headers={"Host": host})
    with connection.getresponse() as response:
        response.read()
    connection.close()
    return response.status


def test_the_defaults_are_closed(server):
    assert status(server, "/healthz") == status(server, "/healthz", "localhost") == 200
    assert status(server, "/sign-in/", "other.example") == 400
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    for name in ("secret_key", "brixel.sqlite3"):
        assert stat.S_IMODE((server.folder / name).stat().st_mode) == 0o600


def test_a_second_server_is_refused(server, tmp_path):
    port = str(server.port)
    same_folder = server.command("serve", "--port", "0")
    assert (same_folder.returncode, "another Brixel server" in same_folder.stderr) == (2, True)
    server.environment["BRIXEL_DATA_DIR"] = str(tmp_path / "elsewhere")
    same_port = server.command("serve", "--port", port)
    assert (same_port.returncode, f"port {port} is in use" in same_port.stderr) == (2, True)


@pytest.mark.parametrize(("sign", "code"), [(signal.SIGTERM, 0), (signal.SIGINT, 0), (9, -9)])
def test_it_stops_and_starts_again_with_the_same_key(start_server, sign, code):
    first = start_server("serve")
    assert first.first_start_link
    key = (first.folder / "secret_key").read_text()
    first.process.send_signal(sign)
    assert first.process.wait(20) == code
    assert status(start_server("serve"), "/healthz") == 200
    assert (first.folder / "secret_key").read_text() == key
