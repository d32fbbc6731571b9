"""Where the token may go, and what a failing server or gateway is taken to mean."""

import http.client
import socketserver
import ssl
import subprocess
import threading
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler

import pytest

from reconciler.errors import Permanent, Temporary
from tests.support.project import HOLD, eventually


class Relay(BaseHTTPRequestHandler):
    """Passes requests on to the real slurmrestd. The server's `meddle` may change the reply, or drop it."""

    def relay(self):
        with closing(http.client.HTTPConnection(self.server.behind)) as behind:
            behind.request(self.command, self.path, self.body or None, dict(self.headers))
            reply = behind.getresponse()
            return reply.status, reply.read()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append(f"{self.command} {self.path}")
        if answer := self.server.meddle(self, *self.relay()):
            self.send_response(answer[0])
            self.send_header("Location", "/elsewhere")
            self.send_header("Content-Length", str(len(answer[1])))
            self.end_headers()
            self.wfile.write(answer[1])

    do_POST = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def gateway(slurm):
    with ExitStack() as stack:

        def start(meddle=lambda request, status, body: (status, body), socket=None, tls=None):
            kind, address = (
                (socketserver.UnixStreamServer, str(socket)) if socket else (socketserver.TCPServer, ("127.0.0.1", 0))
            )
            server = stack.enter_context(kind(address, Relay))
            server.behind, server.meddle, server.seen = slurm.rest_url.removeprefix("http://"), meddle, []
            server.url = (
                f"unix://{socket}" if socket else f"http{'s' * bool(tls)}://127.0.0.1:{server.server_address[1]}"
            )
            if tls:
                server.socket = tls.wrap_socket(server.socket, server_side=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            stack.callback(server.shutdown)
            return server

        yield start


def on_jobs(change):
    return lambda request, status, body: change(request, body) if request.path.endswith("/jobs") else (status, body)


def test_a_token_travels_over_https_or_a_unix_socket(connect, gateway, tmp_path, slurm):
    pem = tmp_path / "site.pem"
    new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", pem, "-out", pem]
    names = ["-subj", "/CN=site", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(["openssl", "req", "-x509", *new_key, *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    secure, local = gateway(tls=tls), gateway(socket=slurm.folder / "gateway")
    with pytest.raises(Permanent, match="ca_file"):
        connect(secure.url).queue()
    assert secure.seen == []
    connect(secure.url, ca_file=str(pem)).queue()
    connect(local.url).queue()
    assert secure.seen[-1].endswith("/jobs") and local.seen[-1].endswith("/jobs")


def test_a_token_goes_nowhere_else(connect, gateway, monkeypatch):
    proxy = gateway()
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    connect().queue()
    assert proxy.seen == []

    redirecting = gateway(lambda request, status, body: (307, b""))
    with pytest.raises(Permanent, match="redirect"):
        connect(redirecting.url).queue()
    assert len(redirecting.seen) == 1

    with pytest.raises(Permanent, match="not an address") as refusal:
        connect(proxy.url.replace("//", "//me:hunter2@")).queue()
    assert "hunter2" not in str(refusal.value)

    monkeypatch.setattr("socket.getaddrinfo", lambda *_, **__: pytest.fail("it tried to connect"))
    with pytest.raises(Permanent, match="unencrypted"):
        connect("http://slurm.invalid:6820").queue()


def test_a_bad_token_is_never_an_empty_queue(connect, slurm):
    for token, words in (("", "SLURM_JWT is not set"), ("two\nlines of something", "does not hold a token")):
        with pytest.raises(Permanent, match=words):
            connect(token=token).queue()
    with pytest.raises((Permanent, Temporary), match="SLURM_JWT"):
        connect(token=slurm.token().rpartition(".")[0] + "." + "A" * 43).queue()

    brief = connect(token=slurm.token(lifespan=1))

    def refusal():
        try:
            brief.queue()
        except Permanent as error:
            return error

    assert "has expired" in str(eventually(refusal))


def test_a_pinned_version_is_used_or_refused(connect, gateway):
    server = gateway()
    connect(server.url).queue()
    found = server.seen[-1].split("/")[2]
    server.seen.clear()
    connect(server.url, api_version=found).queue()
    assert server.seen == [f"GET /slurm/{found}/ping", f"GET /slurm/{found}/jobs"]
    with pytest.raises(Permanent, match="does not offer"):
        connect(api_version="v0.0.39" if found != "v0.0.39" else "v0.0.45").queue()
    with pytest.raises(Permanent, match=r"v0\.0\.38 to v0\.0\.45"):
        connect(api_version="v0.0.12").queue()


@pytest.mark.parametrize(
    "change",
    [
        lambda request, body: (200, body[: len(body) // 2]),
        lambda request, body: (200, body.replace(b'"jobs"', b'"work"')),
        lambda request, body: (200, body.replace(b'"errors"', b'"errors": [{"error": "Socket timed out"}], "x"')),
        lambda request, body: (200, b'{"jobs": []}'),
        lambda request, body: (500, request.headers["X-SLURM-USER-TOKEN"].encode()),
    ],
    ids=["cut", "other shape", "error inside 200", "not slurmrestd", "page that quotes the token"],
)
def test_a_faulty_reply_is_not_a_queue(connect, gateway, slurm, change):
    token = slurm.token()
    with pytest.raises(Temporary) as failure:
        connect(gateway(on_jobs(change)).url, token).queue()
    assert token[-20:] not in str(failure.value)


def test_reads_are_repeated_and_a_submission_is_not(new_project, slurm, gateway):
    faults = [None, (503, b"busy")]

    def meddle(request, status, body):
        if request.command == "POST":
            return None
        return faults.pop() if request.path.endswith("/jobs") and faults else (status, body)

    server = gateway(meddle)
    project = new_project(slurm, transport="rest", cluster={"host": None, "url": server.url})
    project.job("train")
    slurm_id = project.finish()["train"]["slurm_id"]
    assert not faults
    assert sum(line.startswith("POST") for line in server.seen) == 1
    assert project.starts("train") == [slurm_id]


@pytest.mark.long
def test_a_submission_that_a_gateway_repeats_does_its_work_once(new_project, slurm, gateway):
    def meddle(request, status, body):
        return request.relay() if request.command == "POST" else (status, body)

    project = new_project(slurm, transport="rest", cluster={"host": None, "url": gateway(meddle).url})
    project.job("train", HOLD)
    project.reconcile()
    worker = project.await_start("train")
    eventually(lambda: len(project.queue("FAILED")) == 1)
    project.release()
    train = project.finish()["train"]
    assert (train["slurm_id"], train["attempt"], project.starts("train")) == (worker, 1, [worker])
