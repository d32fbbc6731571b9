"""Loopback stand-ins for the web services that we talk to: a webhook's receiver, and the comments APIs."""

import json
import re
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


class Service:
    def __init__(self):
        service = self

        class Handler(BaseHTTPRequestHandler):
            def handle_any(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, answer = service.answer(self, json.loads(body) if body else None)
                data = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(data)))
                self.end_headers()
                self.wfile.write(data)

            do_GET = do_POST = do_PATCH = do_PUT = handle_any

            def log_message(self, *args):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def keep_alive(self):
        self._server.RequestHandlerClass.protocol_version = "HTTP/1.1"

    def secure(self, folder):
        """Serves HTTPS from now on, and gives the file of the private authority that vouches for it."""
        key, certificate = folder / "key.pem", folder / "authority.pem"
        names = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
        files = ("-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate)
        subprocess.run(["openssl", "req", "-x509", *names, *files], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        return certificate

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()


class Receiver(Service):
    """Answers the first messages with `refusals`, and keeps the rest."""

    def __init__(self, *refusals):
        super().__init__()
        self.refusals, self.messages = list(refusals), []

    def answer(self, request, body):
        if self.refusals:
            return self.refusals.pop(0), {}
        self.messages.append(body)
        return 200, {}


class Comments(Service):
    """Of request 7, which has more than a page of a stranger's comments already."""

    TOKEN = "the-comment-token"

    def __init__(self, service, strangers_text):
        super().__init__()
        self.github, self.may_write = service == "github", True
        if self.github:
            self.author, self.edit = "user", "PATCH"
            self.every, self.each = "/repos/lab/vision/issues/7/comments", "/repos/lab/vision/issues/comments"
        else:
            self.author, self.edit = "author", "PUT"
            self.every = self.each = "/api/v4/projects/5/merge_requests/7/notes"
        self.all = [{"id": n, "body": strangers_text, self.author: {"id": 2, "type": "User"}} for n in range(120)]

    @property
    def ours(self):
        return [comment["body"] for comment in self.all[120:]]

    def answer(self, request, body):
        url = urlsplit(request.path.replace("/lab%2Fvision/", "/5/"))
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}":
            return 401, {}
        if url.path == ("/user" if self.github else "/api/v4/user"):
            return (403, {}) if self.github else (200, {"id": 1})
        if (request.command, url.path) == ("GET", self.every):
            size, page = (int(parse_qs(url.query)[key][0]) for key in ("per_page", "page"))
            hidden = not self.github and page == 1  # GitLab drops what we may not see, after it has cut the page.
            return 200, self.all[size * (page - 1) + hidden : size * page]
        return self.write(request.command, url.path, body)

    def write(self, method, path, body):
        if not self.may_write:
            return 403, {}
        if len(body["body"]) > 65536:
            return 422, {}
        if (method, path) == ("POST", self.every):
            self.all.append({"id": len(self.all), self.author: {"id": 1, "type": "Bot"}, **body})
            return 201, self.all[-1]
        if method == self.edit and (one := re.fullmatch(rf"{self.each}/(\d+)", path)):
            self.all[int(one[1])] |= body
            return 200, {}
        return 404, {}
