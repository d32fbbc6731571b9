"""An image made of this machine's own programs, and a registry on loopback that serves it."""

import base64
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

PROGRAMS = ("bash", "cat", "cp", "env", "ls", "mkdir", "mktemp", "readlink", "rm", "sleep", "touch")
OCI = "application/vnd.oci.image"


@pytest.fixture(scope="session")
def rootfs(slurm):
    root = slurm.home / "rootfs"
    for folder in ("bin", "dev", "etc", "opt/image/bin", "proc", "sys", "tmp", "var/tmp"):
        (root / folder).mkdir(parents=True)
    for program in map(shutil.which, PROGRAMS):
        shutil.copy(program, root / "bin")
        for library in re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True)):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    (root / "bin/sh").symlink_to("bash")
    shutil.copy(root / "bin/bash", root / "opt/image/bin/trainer")  # Under this name it counts as a program.
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    (root / "etc/marker").write_text("inside\n")
    subprocess.run(["chown", "-R", f"{slurm.user}:", root], check=True)
    return root


def digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def image_of(root):
    """The manifest, and the blobs by digest."""

    def as_root(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(fileobj=(tar := io.BytesIO()), mode="w") as archive:
        for entry in root.iterdir():
            archive.add(entry, entry.name, filter=as_root)
    layer = gzip.compress(tar.getvalue(), 1)
    config = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[os.uname().machine],
        "os": "linux",
        "config": {"Env": ["PATH=/opt/image/bin:/bin", "TEXT=the image's", "OWN=the image's"]},
        "rootfs": {"type": "layers", "diff_ids": [digest(tar.getvalue())]},
    }
    config = json.dumps(config).encode()
    manifest = {
        "schemaVersion": 2,
        "mediaType": f"{OCI}.manifest.v1+json",
        "config": {"mediaType": f"{OCI}.config.v1+json", "digest": digest(config), "size": len(config)},
        "layers": [{"mediaType": f"{OCI}.layer.v1.tar+gzip", "digest": digest(layer), "size": len(layer)}],
    }
    return json.dumps(manifest).encode(), {digest(config): config, digest(layer): layer}


@pytest.fixture(scope="session")
def archive(rootfs):
    """The image as `docker save` writes it."""
    config, layer = image_of(rootfs)[1].values()
    manifest = json.dumps([{"Config": "config.json", "RepoTags": ["lab/saved:1"], "Layers": ["layer.tar"]}]).encode()
    with tarfile.open(path := rootfs.with_suffix(".tar"), "w") as saved:
        for name, content in {
            "manifest.json": manifest,
            "config.json": config,
            "layer.tar": gzip.decompress(layer),
        }.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            saved.addfile(member, io.BytesIO(content))
    return path


class Registry(BaseHTTPRequestHandler):
    """Wants a password, and has nothing while `server.down` is set."""

    def do_GET(self):
        server, kind = self.server, "application/json"
        if self.headers["Authorization"] != f"Basic {base64.b64encode(b'robot:pa$$w0rd').decode()}":
            status, body = 401, b"{}"
        elif "/manifests/" in self.path and not server.down:
            status, body, kind = 200, server.manifest, f"{OCI}.manifest.v1+json"
        elif blob := server.blobs.get(Path(self.path).name):
            status, body = 200, blob
        else:
            status, body = 200 if self.path == "/v2/" else 404, b"{}"
        self.send_response(status)
        self.send_header("WWW-Authenticate", 'Basic realm="test"')
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Docker-Content-Digest", digest(body))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(rootfs):
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.manifest, server.blobs = image_of(rootfs)
        server.down, server.image = False, f"127.0.0.1:{server.server_port}/lab/tools:1"
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()
