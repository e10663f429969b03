"""A Hypothesis strategy for fuzzing readers."""

from hypothesis import strategies as st

SPLINTERS = [b"", b"\0", b"\xff", b"\n", b'"', b",", b"\t", b"-", b"9e99", b"nan", b"null", b"[]", b"<", b"0" * 400]


@st.composite
def damaged(draw, data):
    """The bytes with a few pieces overwritten, cut out or put in."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, 9999)) * len(data) // 9999
        piece = draw(st.sampled_from(SPLINTERS) | st.binary(max_size=4))
        data = data[:start] + piece + data[start + draw(st.sampled_from([len(piece), len(piece), 0, 9])) :]
    return data
