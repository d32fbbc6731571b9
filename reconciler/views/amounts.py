"""Amounts in a few characters."""


def size(length: int) -> str:
    """Of so many bytes."""
    power = min(max(length.bit_length() - 1, 0) // 10, 5)
    return f"{length / (1 << 10 * power):.1f} {' KMGTP'[power]}iB" if power else f"{length} B"


def duration(seconds: int) -> str:
    minutes, hours = seconds // 60, seconds // 3600
    if hours >= 48:
        return f"{hours // 24}d{hours % 24}h"
    if hours:
        return f"{hours}h{minutes % 60:02}m"
    return f"{minutes}m{seconds % 60:02}s" if minutes else f"{seconds}s"
