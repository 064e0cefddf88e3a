"""The readers of a team's files, and the joining of a message's traces, on seeded input."""

import json
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from controlroom.drivers.claude.teams import files
from controlroom.drivers.claude.teams.protocol import content_of, received_in
from controlroom.drivers.claude.teams.recorder import MessageRecorder, Trace
from controlroom.hub.storage.store import Store
from tests.benchmarks.team_folders import TeamFolder

seeded = settings(max_examples=120)
FIELDS = "name members joinedAt leadProcess from text timestamp subject status owner metadata outputs input"
KINDS = (
    "idle_notification task_assignment permission_request plan_approval_response shutdown_request new_kind"
)
names = st.sampled_from(FIELDS.split())
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.just("pending")
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner), max_leaves=8
)
objects = st.dictionaries(names, values, max_size=3)


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("readers")


@seeded
@given(damage=objects, raw=st.binary(max_size=12))
def test_a_reader_gives_a_value_or_says_what_is_broken(scratch, damage, raw):
    file = scratch / "any.json"
    whole = {"subject": "s", "status": "pending", "members": [{"name": "a"} | damage, {"name": "kept"}]}
    for data in (json.dumps(whole | damage).encode(), raw):
        file.write_bytes(data)
        with suppress(files.Broken):
            assert all(isinstance(path, str) for path in files.read_task(file).outputs)
        with suppress(files.Broken):
            assert all(m.name and "/" not in m.name for m in files.read_config(file).members)
    file.write_text(json.dumps(whole))
    assert files.read_config(file).members[-1].name == "kept"
    with suppress(files.Broken):
        letter = files.parse(files.Letter, {"from": "a", "text": "t"} | damage)
        assert letter.timestamp is None or isinstance(letter.timestamp.timestamp(), float)


@seeded
@given(cut=st.integers(0, 60))
def test_any_start_of_a_file_is_torn(scratch, cut):
    file = scratch / "torn.json"
    file.write_bytes(
        json.dumps({"subject": "注文" * 9, "status": "pending"}, ensure_ascii=False).encode()[:cut]
    )
    with pytest.raises(files.Torn):
        files.read_task(file)


@seeded
@given(kind=st.sampled_from(KINDS.split()), fields=objects)
def test_protocol_traffic_keeps_its_kind_whatever_its_fields_hold(kind, fields):
    content = content_of(json.dumps(fields | {"type": kind}))
    assert content.kind == kind
    assert (content.line is None) == (kind == "new_kind")
    assert "\n" not in (content.line or "")
    assert content.at is None or isinstance(content.at, float)


@pytest.mark.parametrize(
    "text", ['{"type":"report"}', '{"type":"task_assignment"} is what I got', "[1]", "{"]
)
def test_an_agents_own_json_is_text(text):
    assert content_of(text).kind == "text"


@seeded
@given(
    st.lists(
        st.text() | st.sampled_from(["</teammate-message>", '<teammate-message teammate_id="x">', "\n"]),
        max_size=4,
    )
)
def test_a_received_text_is_one_message_and_the_one_that_was_sent(scratch, pieces):
    team, text = TeamFolder(scratch, "/p"), "".join(pieces)
    prompt = team.receiving(team.letter("bob", text))[0]["message"]["content"]
    ((sender, _, content),) = received_in(prompt)
    assert (sender, content.digest("a", "b")) == ("bob", content_of(text).digest("a", "b"))


@seeded
@given(st.data())
def test_traces_in_any_order_and_any_number_of_times_give_each_message_once(data):
    sent = data.draw(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["ok", "no"])), max_size=9))
    traces = []
    for number, (sender, text) in enumerate(sent):
        places = data.draw(st.sampled_from([["inbox"], ["sender"], ["inbox", "sender"]]))
        places += ["receipt"] * data.draw(st.booleans())
        traces += [(place, number, sender, text) for place in places] * data.draw(st.integers(1, 2))
    store = Store(":memory:")
    recorder = MessageRecorder(store, "crew", str)
    for place, number, sender, text in data.draw(st.permutations(traces)):
        trace = Trace(token=str(number), sender=sender, to="c", content=content_of(text), at=number)
        if place == "receipt":
            recorder.received(trace)
        else:
            recorder.sent(trace, "queued" if place == "inbox" else "delivered")
    store.commit()
    messages = list(store.journal.scan("message"))
    store.journal.close()
    assert Counter((m.sender, m.text) for m in messages) == Counter(sent)
    assert sum(m.state == "read" for m in messages) == len({t[1] for t in traces if t[0] == "receipt"})
