"""Framed scripts, on every transport."""

import hashlib
import random
import subprocess
import threading

import pytest

from reconciler.errors import OutcomeUnknown, Permanent
from reconciler.transport import framing
from reconciler.transport.session import Part
from reconciler.transport.settings import Connection
from reconciler.transport.shell import Reply, Shell
from tests.support.project import eventually

everywhere = pytest.mark.parametrize("transport", ["local", "ssh", "openssh"])


@everywhere
def test_scripts_share_one_session_and_nothing_else(connect):
    shell = connect(login_setup="greet() { echo hello; }; export SET_UP=$((SET_UP + 1)); set -eu; echo noise")
    shell.warm()
    args = ["", "it's $(a) `b` !c \\n", "é\n", "-n", "\udcff"]
    printed = b"".join(arg.encode(errors="surrogateescape") + b"\0" for arg in args)
    assert shell.run('printf "%s\\0" "$@"; cat >&2; exit 3', *args, stdin=b"\xff\0") == Reply(3, printed, b"\xff\0")

    session = shell.run("echo $$; cd /; leak=1; exec >/dev/null; trap 'exit 9' EXIT")
    assert shell.run("if then").status in (1, 2)  # Old bash gives 1.
    assert shell.run("cat; false; greet; echo $SET_UP $leak $#") == Reply(0, b"hello\n1 0\n", b"")
    assert shell.run("echo $$").stdout == session.stdout
    assert shell.round_trips == 5

    replies = []
    thread = threading.Thread(target=lambda: replies.append(shell.run("echo thread")))
    thread.start()
    thread.join()
    assert replies == [Reply(0, b"thread\n", b"")]


@everywhere
def test_a_question_asked_ahead_travels_with_the_next_call(connect):
    shell, data = connect(), random.Random(1).randbytes(2_000_000)
    first, second = shell.ask_ahead("cat", stdin=data), shell.ask_ahead('cat >&2; exit "$1"', "3", stdin=b"x")
    assert shell.run("cat", stdin=b"own") == Reply(0, b"own", b"")
    assert (first(), second(), shell.round_trips) == (Reply(0, data, b""), Reply(3, b"", b"x"), 1)
    assert (shell.ask_ahead("echo alone")().stdout, shell.round_trips) == (b"alone\n", 2)


@everywhere
def test_bulk_data_needs_no_disk_and_no_reader(connect):
    shell = connect(login_setup="ulimit -f 0")
    data = random.Random(1).randbytes(12_000_000)
    assert shell.run("cat", stdin=data) == Reply(0, data, b"")
    assert shell.run("head -c 3000000 /dev/zero >&2; exit 5", stdin=data) == Reply(5, b"", bytes(3_000_000))
    assert shell.run("echo ${#1} $#", "x" * 300_000, *["y"] * 5000).stdout == b"300000 5001\n"

    digest = hashlib.sha256()
    assert shell.download('head -c "$1" /dev/zero', "9000000", sink=digest.update) == Reply(0, b"", b"")
    assert digest.digest() == hashlib.sha256(bytes(9_000_000)).digest()


@everywhere
def test_an_upload_is_read_while_it_is_made(connect, remote_home):
    shell, seen = connect(), remote_home / "seen"

    def parts():
        yield Part(2, [b"0", b"\n"])
        eventually(seen.exists)
        yield from (Part(0, []), Part(3, [b"\xff7\n"]))

    assert shell.run('read -r line; : >"$1"; echo $line; cat', str(seen), stdin=parts()).stdout == b"0\n\xff7\n"
    assert shell.run("echo unread", stdin=parts()).stdout == b"unread\n"
    assert shell.run("cat", stdin=iter(())) == Reply(0, b"", b"")


@everywhere
def test_lines_arrive_before_the_end_and_only_silence_times_out(connect):
    shell, lines = connect(), []
    assert shell.run("printf 'a\\n\\nb'", on_line=lines.append).stdout == b"a\n\nb"
    with pytest.raises(OutcomeUnknown, match="silent for 1 s"):
        shell.run("for n in 1 2 3; do echo $n; sleep 0.4; done; echo 4; sleep 9", timeout=1, on_line=lines.append)
    assert lines == [b"a", b"", b"b", b"1", b"2", b"3", b"4"]
    assert shell.run("echo again").stdout == b"again\n"


@everywhere
def test_arguments_and_stdin_are_on_no_command_line(connect):
    script = "read -r a; for p in $PPID $$ $BASHPID; do cat /proc/$p/cmdline; done; env; [[ $1$a == *hush*hush ]]"
    reply = connect().run(script, "hush", stdin=b"hush\n")
    assert reply.status == 0
    assert b"bash" in reply.stdout
    assert b"hush" not in reply.stdout


@pytest.mark.parametrize("setup", ["echo why >&2; false; true", "echo why; exit", "echo why\nif then"])
def test_a_failing_login_setup_shows_its_output(setup):
    with pytest.raises(Permanent, match=r"(?s)login_setup failed.*why"):
        Shell(Connection("main", login_setup=setup)).run("true")


def test_a_sourced_script_may_fail_inside(home):
    (home / "site.sh").write_text("false\nexport SITE=1\n")
    with Shell(Connection("main", login_setup="source ~/site.sh")) as shell:
        assert shell.run("printenv SITE").stdout == b"1\n"


def test_a_local_session_keeps_the_callers_environment_but_for_secrets(home, monkeypatch):
    (home / ".profile").write_text("export PATH=/site/bin:/usr/bin:/bin MINE=profile TOKEN=profile; module() { :; }")
    for name, value in {"PATH": "/my/bin:/usr/bin", "MINE": "mine", "TOKEN": "t", "RECONCILER_X": "x"}.items():
        monkeypatch.setenv(name, value)
    with Shell(Connection("main"), hide=["TOKEN"]) as shell:
        reply = shell.run("module && echo $PATH $MINE $TOKEN $RECONCILER_X")
    assert reply.stdout == b"/my/bin:/usr/bin:/site/bin:/bin mine\n"


def test_a_request_that_was_cut_never_starts():
    greeting = framing.greeting("key", "first", setup="", local=True, hide=())
    request = framing.request("key", "second", "echo started; : more", ["argument"], has_stdin=False)

    def starts(size):
        done = subprocess.run(framing.session_command(), input=greeting + request[:size], capture_output=True)
        return b"started" in done.stdout

    assert starts(len(request))
    assert not any(map(starts, [*range(0, len(request), 5), len(request) - 1]))


def test_a_reply_ends_only_at_its_nonce_however_it_is_split():
    output = b"abc 0\nabcab\xff"
    wire = output + b"abcd 17\nnext"
    for split in range(len(wire) - len(b"\nnext") + 1):
        received = bytearray()
        stream = framing.Stream("abcd", received.extend)
        assert (stream.feed(wire[:split]), stream.status) == (b"", None)
        assert (stream.feed(wire[split:]), stream.status, received) == (b"next", 17, output)
