"""compose.yaml and its commands, behind the real proxy."""

import random
import re
import sys
import tomllib

import pytest
from django.urls import reverse

from tests.server.compose import ROOT, SECRETS, compose_config, services
from tests.server.installations import BRIXEL, until_healthy
from tests.server.processes import until
from tests.server.visitor import Visitor
from tests.web.routes.table import PASSWORD


def test_only_the_proxy_is_published_and_every_lasting_service_has_a_health_check():
    described = services()
    assert [name for name, service in described.items() if "ports" in service] == ["proxy"]
    assert [name for name, each in described.items() if "healthcheck" not in each] == ["migrate"]
    commands = (service.get("command") or [] for service in described.values())
    queues = {word for command in commands if "worker" in command for word in command}
    assert queues >= {"quick", "maps", "long"}


def test_the_image_is_given_all_that_the_wheel_is_made_of():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    parts = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    needed = {part.split("/")[0] for part in parts} | {project["project"]["readme"]}
    assert needed <= set(re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text()))


@pytest.mark.parametrize("secret", SECRETS)
def test_nothing_starts_without_a_secret(new_server, secret):
    done = compose_config({"BRIXEL_HOST": "127.0.0.1"} | SECRETS | {secret: ""})
    assert done.returncode and secret in done.stderr
    server = new_server()
    for weak in "", "changeme":
        done = server.run(BRIXEL, "service", "web", env=server.environment | {secret: weak})
        assert (done.returncode, done.stderr.count("\n")) == (2, 1)
        assert secret in done.stderr
    assert not (server.data / "secret_key").exists()


def test_the_deployment_check_is_clean(new_server):
    done = new_server().run(sys.executable, "manage.py", "check", "--deploy")
    assert "no issues (0 silenced)" in done.stdout, done.stderr


def test_a_first_start_behind_the_proxy(new_server):
    server = new_server()
    server.migrate()
    web, proxy = server.start("web"), server.start_proxy()
    link = server.brixel("first-start").strip().removeprefix(server.url)
    until_healthy(web)

    admin = Visitor(server)
    page = admin.ask("GET", link)
    assert "max-age=31536000" in page.headers["Strict-Transport-Security"]
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    style = re.search(rb'href="(/static/[^"]+\.css)"', page.data)[1].decode()
    assert admin.ask("GET", style).status == 200
    fields = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
    fields |= {"project": "Orchard", "instrument": "Handheld", "kind": "spectrometer"}
    assert admin.ask("POST", link, fields=fields).status == 302
    assert len(admin.cookies) == 3
    assert all(c["secure"] and c["httponly"] and c["samesite"] for c in admin.cookies.values())

    # The proxy says where a visitor comes from, whatever the visitor says.
    forgetful = Visitor(server, "127.0.0.2")
    stated = [{"X-Forwarded-For": f"192.0.2.{number}"} for number in range(6)]
    answers = [forgetful.sign_in(password="wrong", headers=header) for header in stated]
    assert answers == [200] * 5 + [429]
    assert Visitor(server, "127.0.0.3").sign_in() == 302

    assert f"[request {page.headers['X-Request-ID']}]" in web.output
    assert web.stop() == 0
    assert admin.ask("GET", link, {"Referer": server.url + link}).status == 502
    proxy.wait_for('"status":502')
    assert link.split("/")[2] not in web.output + proxy.output


def test_a_file_goes_in_chunks_through_a_bucket_to_a_worker_elsewhere(new_server, s3, filled):
    server = new_server(**s3.new_bucket())
    server.brixel("restore", filled.backup)
    web, worker, sweeper = (server.start(name) for name in ("web", "worker", "sweeper"))
    server.start_proxy()
    until_healthy(web, worker, sweeper)
    admin, content = Visitor(server), random.Random(0).randbytes(17 << 20)
    assert admin.sign_in() == 302
    assert admin.upload(reverse("acquisitions:upload_to", args=[1]), "cube.raw", content) == 3
    server.wait_for_jobs()

    [(file,)] = server.query("SELECT id FROM acquisitions_uploadfile WHERE path = 'cube.raw'")
    download = reverse("acquisitions:upload_file", args=[file])
    assert admin.ask("GET", download).data == content
    assert Visitor(server).ask("GET", download).status == 302
    assert not list(server.folder.glob("**/data/files/*"))
    job = re.search(r"\[request \w+\] .*Queued job (\d+)", web.output)[1]
    assert f"[job {job}]" in worker.output
    assert (worker.stop(), sweeper.stop()) == (0, 0)


def test_a_waiting_study_holds_up_no_prediction_or_map(new_server, filled):
    server = new_server()
    server.brixel("restore", filled.backup)
    server.scene("queue_study")
    server.start("worker")
    old, new = server.scene("predict_again", True)
    assert new == pytest.approx(old)
    assert server.count_jobs("state = 'queued' AND queue = 'long'") == 1
    server.start("study-worker")
    until(lambda: not server.count_jobs("state <> 'done'"), server.logs)


def test_two_admins_cannot_both_promote(new_server, filled):
    server = new_server()
    server.brixel("restore", filled.backup)
    assert server.scene("promote_at_once", 10) == [["promoted", "refused", 1]] * 10
    assert "one_version_in_production" in server.scene("force_second_into_production")
