"""slurmrestd's payloads and replies, from v0.0.38 to v0.0.45. Values in, values out: it never sends anything."""
