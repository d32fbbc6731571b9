from reconciler.cluster.logs import Parts


def test_logs_are_told_apart_wherever_the_stream_is_cut():
    stream = b"one MAR\0MARKrMARKa\xffMMARKrMARKw"
    for size in range(1, len(stream) + 1):
        logs, results = [bytearray() for _ in range(4)], {}
        parts = Parts(b"MARK", lambda n, data, logs=logs: logs[n].extend(data), results.__setitem__)
        for start in range(0, len(stream), size):
            parts.feed(stream[start : start + size])
        assert logs == [b"one MAR\0", b"", b"\xffM", b""]
        assert results == {0: "read", 1: "absent", 2: "read", 3: "rewritten"}
