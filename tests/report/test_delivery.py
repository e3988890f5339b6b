import email.policy
import json
import os
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support.projects import EVALUATION, mostly_right, target, write

PROJECT = (
    'language = "zh"\n'
    'title = "周报 <b>\\nBcc: c@example.com =?utf-8?q?=0D=0ACc:_d@example.com?="'
    + EVALUATION
    + target("at_least = 0.95")
)
SECRET = "correct-horse"

pytestmark = pytest.mark.filterwarnings("ignore:Session.login_data is deprecated")


class Inbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody"):
            return "550 no such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append(envelope)
        return "250 OK"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def send(cli, tmp_path, monkeypatch):
    """Mail the report to a server on loopback. Gives the finished command and the inbox."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    monkeypatch.setenv("TEXTGAUGE_SMTP_PASSWORD", SECRET)
    monkeypatch.delenv("TEXTGAUGE_SMTP_USER", raising=False)

    def check_login(server, session, envelope, mechanism, login):
        return AuthResult(
            success=tuple(login) == (b"bot@example.com", SECRET.encode()), handled=False
        )

    def call(server="starttls", issuer=authority, name="127.0.0.1", to=("team@example.com",)):
        context, inbox, port = (
            ssl.create_default_context(ssl.Purpose.CLIENT_AUTH),
            Inbox(),
            free_port(),
        )
        issuer.issue_cert(name).configure_cert(context)
        settings = {
            "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
            "tls": {"ssl_context": context, "auth_require_tls": False},
            "plain": {"auth_require_tls": False},
        }
        mail = f'[mail]\nto = {json.dumps(to)}\nfrom = "评测 <bot@example.com>"\n'
        mail += f'host = "127.0.0.1"\nport = {port}\n'
        write(
            tmp_path, PROJECT + mail + 'security = "tls"' * (server == "tls"), new=mostly_right(20)
        )
        with ExitStack() as running:
            if server:
                controller = Controller(
                    inbox,
                    "127.0.0.1",
                    port,
                    server_hostname="localhost",
                    authenticator=check_login,
                    **settings[server],
                )
                controller.start()
                running.callback(controller.stop)
            done = cli("report", "--mail")
        page = (tmp_path / "textgauge-report.html").read_text("utf-8")
        assert SECRET not in done.out + done.err + page
        return done, inbox

    return call


@pytest.mark.parametrize("server", ["starttls", "tls"])
def test_the_body_has_the_dashboard_and_actions_and_the_page_is_attached(send, tmp_path, server):
    done, [envelope] = send(server)
    assert (done.status, envelope.rcpt_tos) == (0, ["team@example.com"])
    message = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert message["Subject"].startswith("未通过")
    assert "Cc" not in message
    for form in ("plain", "html"):
        body = message.get_body([form]).get_content()
        assert all(words in body for words in ("距目标还差 0.150", "被误判 20 次"))
    assert "周报 &lt;b&gt;" in body
    [attached] = message.iter_attachments()
    page = (tmp_path / "textgauge-report.html").read_text("utf-8")
    assert attached.get_content().splitlines() == page.splitlines()


@pytest.mark.parametrize(
    ("fault", "says"),
    [
        ({"issuer": trustme.CA()}, "certificate is not trusted"),
        ({"issuer": trustme.CA(), "server": "tls"}, "certificate is not trusted"),
        ({"name": "mail.example.com"}, "certificate is not trusted"),
        ({"server": "plain"}, "only over TLS"),
        ({"server": None}, "refused"),
        ({"to": ["nobody@example.com"]}, "refused nobody@example.com"),
    ],
)
def test_a_failed_mail_says_why_and_leaves_the_report(send, fault, says):
    done, inbox = send(**fault)
    assert (done.status, inbox) == (2, [])
    assert says in done.err
    assert "The report is in textgauge-report.html" in done.err


def test_a_wrong_password_is_named(send, monkeypatch):
    monkeypatch.setenv("TEXTGAUGE_SMTP_USER", "someone else")
    done, inbox = send()
    assert (done.status, inbox) == (2, [])
    assert "TEXTGAUGE_SMTP_PASSWORD" in done.err


def test_one_refused_address_is_named_and_the_rest_get_the_mail(send):
    done, [envelope] = send(to=["nobody@example.com", "team@example.com"])
    assert (done.status, envelope.rcpt_tos) == (2, ["team@example.com"])
    assert "all but nobody@example.com" in done.err


def test_each_failed_delivery_is_told(cli, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    write(tmp_path, PROJECT, new=mostly_right(20))
    done = cli("report", "--mail", "--wandb")
    assert done.status == 2
    assert "Add [mail]" in done.err
    assert "needs the wandb extra" in done.err


def test_the_real_wandb_client_gets_scores_intervals_and_cases(tmp_path):
    pytest.importorskip("wandb", reason="wandb is not installed")
    write(tmp_path, PROJECT, new=mostly_right(20))
    folders = {f"WANDB_{kind}DIR": str(tmp_path) for kind in ("", "CACHE_", "CONFIG_", "DATA_")}
    quiet = {f"WANDB_X_DISABLE_{what}": "true" for what in ("STATS", "META", "MACHINE_INFO")}
    offline = {"WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false", **folders, **quiet}
    command = [sys.executable, "-m", "textgauge", "report", "--wandb"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | offline, check=True, capture_output=True)

    [run] = tmp_path.glob("wandb/offline-run-*")
    [log] = run.glob("*.wandb")
    assert all(
        key in log.read_bytes()
        for key in (b"topics/accuracy/low", b"0.711170", b"topics/accuracy/high")
    )
    [table] = run.glob("files/media/table/**/*.json")
    cases = json.loads(table.read_text("utf-8"))
    assert len(cases["data"]) == 20
    assert (
        dict(zip(cases["columns"], cases["data"][0], strict=True)).items()
        >= {"reference": "b", "prediction": "a"}.items()
    )
