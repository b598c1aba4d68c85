import asyncio
import json

from hypothesis import given
from hypothesis import strategies as st

from shared.model.events import events_in, whole_lines


@given(
    st.lists(st.text() | st.just("one\u2028data: line\x85")),
    st.sampled_from(["\n", "\r\n"]),
    st.integers(1, 40),
)
def test_events_read_the_same_however_the_stream_is_cut(texts, end, size):
    sent = [json.dumps(text, ensure_ascii=False) for text in texts]
    stream = "".join(
        f"data:{end}{end}event: a{end}data: {each}{end}{end}" for each in sent
    ).encode()

    async def chunks():
        for start in range(0, len(stream), size):
            yield stream[start : start + size]

    async def read():
        return [lines async for lines in whole_lines(chunks())]

    batches = asyncio.run(read())
    assert b"".join(batches) == stream
    assert [json.loads(event) for lines in batches for event in events_in(lines)] == texts
