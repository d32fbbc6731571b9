"""The comment, behind a private authority or a proxy."""

import socket
import threading
from contextlib import suppress

import pytest

from reconciler.errors import Permanent, Temporary
from reconciler.notify.comments import Thread
from reconciler.notify.metrics import Metrics
from tests.support.web import Comments


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.lower(), raising=False)


def post(api, text="plan"):
    Thread("gitlab", f"{api.url}/api/v4", "5", "7", Comments.TOKEN).keep("<!-- ours -->", text)


def test_a_short_page_is_not_the_last():
    with Comments("gitlab", "") as api:
        post(api, "one")
        post(api, "two")
        assert api.ours == ["<!-- ours -->\ntwo"]


@pytest.mark.parametrize("variable", ["CI_SERVER_TLS_CA_FILE", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"])
def test_a_private_authority(variable, tmp_path, monkeypatch):
    api = Comments("gitlab", "")
    authority = api.secure(tmp_path)
    with api:
        with pytest.raises(Permanent, match="SSL_CERT_FILE"):
            post(api)
        monkeypatch.setenv(variable, str(authority))
        post(api)
        assert len(api.ours) == 1


@pytest.mark.parametrize("greeting", [b"\x05\x00", b"SSH-2.0\r\n"])
def test_a_socks_proxy(greeting, monkeypatch):
    def copy(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    def serve():
        with proxy.accept()[0] as client:
            client.recv(16)
            client.sendall(greeting)
            if request := client.recv(64):
                with socket.create_connection(("127.0.0.1", int.from_bytes(request[-2:]))) as server:
                    client.sendall(b"\x05\x00\x00\x01" + bytes(6))
                    threading.Thread(target=copy, args=(server, client), daemon=True).start()
                    copy(client, server)

    with Comments("gitlab", "") as api, socket.create_server(("127.0.0.1", 0)) as proxy:
        api.keep_alive()
        threading.Thread(target=serve, daemon=True).start()
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.getsockname()[1]}")
        if greeting.startswith(b"SSH"):
            with pytest.raises(Temporary):
                post(api)
        else:
            post(api)
            assert len(api.ours) == 1


def test_a_proxy_of_an_unknown_kind_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks4://me:hunter2@127.0.0.1:1")
    with Comments("gitlab", "") as api, pytest.raises(Permanent, match="socks5://") as raised:
        post(api)
    assert "hunter2" not in str(raised.value)


def test_counters_have_their_series_before_any_event():
    value = Metrics(patience=1).registry.get_sample_value
    assert value("reconciler_job_events_total", {"event": "failed"}) == 0
    assert value("reconciler_actions_total", {"action": "submit", "result": "rejected"}) == 0
