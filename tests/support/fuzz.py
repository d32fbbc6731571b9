"""What the fuzz tests share. `make fuzz` runs them with many more examples, and new ones each time."""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

EXAMPLES = os.environ.get("FUZZ_EXAMPLES")
fuzz = settings(
    max_examples=int(EXAMPLES or 60),
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

awkward = st.sampled_from(["\n", "|", " ", "\r", "\x85", "²", "٣", "_", "[", "]", "-", "+", "%", "@", ".", "9" * 5000])
text = st.lists(awkward | st.text(max_size=4) | st.integers(0, 300).map(str), max_size=5).map("".join)


@st.composite
def damaged(draw, data):
    start = draw(st.integers(0, len(data)))
    end = draw(st.integers(start, min(start + 40, len(data))) | st.just(len(data)))
    return data[:start] + draw(st.binary(max_size=6)) + data[end:]
