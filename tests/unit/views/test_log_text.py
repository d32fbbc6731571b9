from reconciler.views.log_text import LogText, NamedLines


def test_a_terminal_gets_colour_and_nothing_else_to_obey():
    log = "\x1b[1;31mé\x1b[0m\r50%\x1b]0;title\x07\x1b[2J\x9b\t\n".encode() + b"\xff\x1b["
    for size in (1, 2, 3, len(log)):
        text = LogText()
        shown = "".join(text.feed(log[start : start + size]) for start in range(0, len(log), size)) + text.end()
        assert shown == "\x1b[1;31mé\x1b[0m\r50%\\x1b]0;title\\x07\\x1b[2J\\x9b\t\n\\xff\\x1b[\x1b[0m"
    assert LogText(colour=False).feed(b"\x1b[31mred") == "red"


def test_named_lines_are_whole_however_the_log_is_cut():
    log = b"one\r\n10%\r50%\r\n\n\xfflast\r"
    for size in (1, 2, 3, len(log)):
        lines = NamedLines("a")
        shown = b"".join(lines.feed(log[start : start + size]) for start in range(0, len(log), size)) + lines.end()
        assert shown == b"a: one\na: 50%\na: \na: \xfflast\n"
