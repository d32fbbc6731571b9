"""The controller on a site whose login wants a key and a one-time code, by real PAM."""

import os
import select
import subprocess

import pytest

from tests.support.controller import Controlled, unpack_reconciler
from tests.support.project import HOLD

pytestmark = pytest.mark.site_only

SEED = "JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP"

# sshd takes the name of its PAM service from its own.
GUARDED_LOGIN = f"""
    mkdir -p /run/otp && cd /run/otp && ln -sf /usr/sbin/sshd sshd-otp
    printf '%s\\n' {SEED} '" TOTP_AUTH' '" WINDOW_SIZE 17' >seed && chmod 400 seed
    echo auth required pam_google_authenticator.so secret=/run/otp/seed user=root >/etc/pam.d/sshd-otp
    cat /etc/pam.d/sshd >>/etc/pam.d/sshd-otp
    /run/otp/sshd-otp -p 2222 -E /run/otp/log -o PidFile=/run/otp/pid -o KbdInteractiveAuthentication=yes \\
        -o AuthenticationMethods=publickey,keyboard-interactive
"""


def with_a_code(project, *args):
    """Runs a command on a terminal, and answers each request for a code. Gives how many there were."""
    ours, theirs = os.openpty()
    streams, screen, asked = dict.fromkeys(("stdin", "stdout", "stderr"), theirs), "", 0
    with project.start(*args, start_new_session=True, **streams) as process:
        while process.poll() is None:
            if select.select([ours], [], [], 0.5)[0]:
                screen += os.read(ours, 4096).decode(errors="replace")
            if screen.count("Verification code:") > asked:
                asked += 1
                os.write(ours, subprocess.check_output(["oathtool", "--totp", "--base32", SEED]))
    os.close(ours)
    os.close(theirs)
    assert process.returncode == 0, screen
    return asked


@pytest.mark.slow
def test_after_one_login_a_merge_arrives_and_a_preempted_job_returns(project, slurm, tmp_path):
    slurm.run("bash", "-ec", GUARDED_LOGIN, admin=True).check_returncode()
    (known := tmp_path / "known_hosts").write_text(f"* {(slurm.folder / 'host_key.pub').read_text()}")
    guarded = "Host guarded\n HostName 127.0.0.1\n Port 2222\n ProxyJump sandbox\n"
    (tmp_path / "ssh_config").write_text(guarded + slurm.ssh_config.read_text())
    project.configure(
        cluster={"host": "guarded", "ssh_config": str(tmp_path / "ssh_config"), "known_hosts": str(known)}
    )
    controller = Controlled(project)
    controller.merge()
    try:
        assert "terminal" in project.run("reconcile", expect=1).stderr
        given = ("--repo", controller.remote, "--every", "20s", "--command", unpack_reconciler(slurm))
        assert with_a_code(project, "controller", "install", *given) == 1

        project.job("train", f'env > "$HERE/env"; {HOLD}', partition="spot")
        controller.merge()
        slurm.preempt(project.await_start("train", seconds=400))
        project.await_start("train", 2, seconds=400)
        assert slurm.run("grep", "-c", "^Accepted", "/run/otp/log", admin=True).stdout == "1\n"
        assert "reconciler-controller" not in (project.here / "env").read_text()
        assert with_a_code(project, "controller", "remove") == 1
        assert not controller.jobs()
    finally:
        print(controller.log())
        slurm.run("sh", "-c", 'kill "$(cat /run/otp/pid)"', admin=True)
        slurm.run("scancel", *controller.jobs(), admin=True)
