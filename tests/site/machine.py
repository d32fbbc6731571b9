"""The virtual machine under the site: QEMU without KVM, on Debian's kernel and this host's own programs.

It can write to one folder of the host's, and its only way in or out is one forwarded port on loopback.
"""

import contextlib
import secrets
import shutil
import socket
import subprocess
from pathlib import Path

from reconciler.sandbox.host import LOOPBACK, program
from reconciler.sandbox.processes import wait_until

ACCOUNT, ACCOUNT_ID = "researcher", 4242
UNPACKED = Path("/var/cache/reconciler-site")
GUEST = Path(__file__).parent / "guest"

# Above all `norandmaps`: QEMU would translate a program anew at every address that it is loaded to.
_FOR_SPEED = "norandmaps mitigations=off init_on_alloc=0 audit=0 apparmor=0 transparent_hugepage=never"


def boot(folder):
    """Returns once the site runs jobs, with the port of its sshd."""
    assert UNPACKED.exists(), "the site's kernel is missing: run scripts/setup.sh site"
    _make_shared_folder(folder / "shared")
    _make_initrd(folder)
    _run("mkfs.ext4", "-q", "-O", "quota", "-N", "120000", folder / "disk", "2G")
    with socket.socket() as reserved, (folder / "console.log").open("w") as log:
        reserved.bind((LOOPBACK, 0))
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        port = reserved.getsockname()[1]
        detached = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, "start_new_session": True}
        server = _share_folder(folder, detached)
        qemu = subprocess.Popen(_qemu(folder, port), **detached)
        ready = folder / "shared" / "ready"
        wait_until(lambda: ready.exists() or qemu.poll() is not None, seconds=600, every=0.2)
    if not ready.exists():
        qemu.kill()
        server.kill()
        logs = [folder / "console.log", *(folder / "shared" / "logs").iterdir()]
        ends = [f"== {log.name}\n{log.read_text(errors='replace')[-2000:]}" for log in logs]
        raise RuntimeError("\n".join(["The site did not boot.", *ends]))
    return port


def power_off(folder):
    """The file server ends by itself when QEMU has gone."""
    with socket.socket(socket.AF_UNIX) as monitor, contextlib.suppress(FileNotFoundError, ConnectionError):
        monitor.connect(str(folder / "monitor"))
        monitor.sendall(b"quit\n")
        while monitor.recv(4096):
            pass


def _make_shared_folder(shared):
    for name in ("common", "logs"):
        (shared / name).mkdir(parents=True)
        shutil.chown(shared / name, ACCOUNT_ID, ACCOUNT_ID)
    # Made here, as the machine would take half a minute over it. A MariaDB that starts removes every temporary table in
    # its tmpdir, so two that start together must not share one.
    settings = GUEST / "etc/slurm/mariadb.cnf"
    _run("mariadb-install-db", f"--defaults-file={settings}", f"--datadir={shared}/database", f"--tmpdir={shared}")


def _make_initrd(folder):
    tree = folder / "initrd"
    etc = shutil.copytree(GUEST, tree / "guest") / "etc"
    (etc / "slurm/munge.key").write_text(secrets.token_hex(64))
    for key in (folder / "id_ed25519", etc / "ssh/site_host_key"):
        _run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
    shutil.copy(folder / "id_ed25519.pub", etc / "ssh/site_authorized_keys")
    (folder / "host_key.pub").write_text((etc / "ssh/site_host_key.pub").read_text())

    for name in ("bin", "modules"):
        (tree / name).mkdir()
    shutil.copy(program("busybox"), tree / "bin")
    shutil.copy(GUEST / "init.sh", tree / "init")
    for number, module in enumerate(_modules("virtio_pci", "9pnet_virtio", "9p", "overlay")):
        shutil.copy(module, tree / "modules" / f"{number:02}-{Path(module).name}")
    _run("chmod", "-R", "a+rX", tree / "guest")
    (etc / "ssh/site_host_key").chmod(0o600)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    _run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", folder / "initrd.img", input=names, cwd=tree)


def _modules(*names):
    """Their files, each after those that it needs."""
    kernel = ["--dirname", UNPACKED / "kernel", "--set-version", _kernel().name.removeprefix("vmlinuz-")]
    lines = _run("modprobe", *kernel, "--show-depends", "--all", *names).splitlines()
    return dict.fromkeys(line.split()[1] for line in lines if line.startswith("insmod"))


def _kernel():
    return next(UNPACKED.glob("kernel/boot/vmlinuz-*"))


def _share_folder(folder, detached):
    """With nothing cached, each side sees the other's writes at once."""
    virtiofsd = shutil.which("virtiofsd", path="/usr/libexec:/usr/lib/qemu")
    options = f"source={folder}/shared,sandbox=chroot,cache=auto,timeout=0,log_level=warn"
    with socket.create_server(str(folder / "files"), family=socket.AF_UNIX) as listener:
        argv = [virtiofsd, f"--fd={listener.fileno()}", "-o", options]
        return subprocess.Popen(argv, pass_fds=[listener.fileno()], **detached)


def _qemu(folder, port):
    variables = f"FOLDER={folder} UNPACKED={UNPACKED} ACCOUNT={ACCOUNT} ACCOUNT_ID={ACCOUNT_ID}"
    return [
        *(program("qemu-system-x86_64"), "-accel", "tcg", "-m", "3G"),
        *("-nodefaults", "-display", "none", "-no-reboot", "-serial", "stdio"),
        *("-monitor", f"unix:{folder}/monitor,server,nowait"),
        *("-kernel", _kernel(), "-initrd", folder / "initrd.img"),
        *("-append", f"console=ttyS0 quiet panic=-1 no_timer_check {_FOR_SPEED} {variables}"),
        *("-nic", f"user,model=virtio-net-pci,restrict=on,ipv6=off,hostfwd=tcp:{LOOPBACK}:{port}-:22"),
        *("-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap"),
        *("-drive", f"file={folder}/disk,format=raw,if=virtio,cache=unsafe"),
        *("-object", "memory-backend-memfd,id=memory,size=3G,share=on", "-numa", "node,memdev=memory"),
        *("-chardev", f"socket,id=files,path={folder}/files", "-device", "vhost-user-fs-pci,chardev=files,tag=shared"),
    ]


def _run(name, *args, **options):
    done = subprocess.run([program(name), *args], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{name} failed: {done.stdout}{done.stderr}"
    return done.stdout
