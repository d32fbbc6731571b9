"""Amounts in a few characters."""


def size(length: int) -> str:
    """Of so many bytes."""
    power = min(max(length.bit_length() - 1, 0) // 10, 5)
    return f"{length / (1 << 10 * power):.1f} {' KMGTP'[power]}iB" if power else f"{length} B"
