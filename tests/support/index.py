"""A package index on this machine, with wheels that are made on the spot."""

import base64
import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


def wheel(name, version, requires=(), files=None):
    """Its file's name and content. The module knows its `VERSION`."""
    info = f"{name}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {r}" for r in requires)]
    contents = {
        **(
            files
            or {f"{name}/__init__.py": f"from {name}.core import VERSION", f"{name}/core.py": f"VERSION = {version!r}"}
        ),
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*contents, f"{info}/RECORD"])
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in contents.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100755 << 16
            archive.writestr(entry, content)
    return f"{name}-{version}-py3-none-any.whl", buffer.getvalue()


class Index:
    """It also answers as a proxy for itself. While `open` is clear, downloads wait. `login` is USER:PASSWORD."""

    def __init__(self):
        self.wheels, self.requests, self.open = {}, [], threading.Event()
        self.open.set()
        self.login = ""
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.address}/simple"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def add(self, *args, **keys):
        name, content = wheel(*args, **keys)
        self.wheels[name] = content
        return self

    def close(self):
        self.open.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path):
        folder, _, name = path.strip("/").partition("/")
        if folder == "files":
            self.open.wait()
            return self.wheels.get(name)
        found = {file: content for file, content in self.wheels.items() if file.startswith(f"{name}-")}
        links = (f'<a href="/files/{f}#sha256={hashlib.sha256(c).hexdigest()}">{f}</a>' for f, c in found.items())
        return "".join(links).encode() or None

    def _handler(self):
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                index.requests.append(self.path)
                wanted = f"Basic {base64.b64encode(index.login.encode()).decode()}"
                if index.login and self.headers["Authorization"] != wanted:
                    self.send_error(401)
                    return
                body = index._answer(urlsplit(self.path).path)
                self.send_response(404 if body is None else 200)
                self.send_header("Content-Type", "application/zip" if ".whl" in self.path else "text/html")
                self.send_header("Content-Length", str(len(body or b"")))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body or b"")

            do_HEAD = do_GET

            def log_message(self, *args):
                pass

        return Handler
