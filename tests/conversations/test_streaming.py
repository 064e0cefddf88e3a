"""A streamed reply costs in proportion to its length, and loses nothing for that."""

import json
from dataclasses import replace
from unittest import mock

from controlroom.drivers.claude.events import Event
from controlroom.drivers.claude.speech import Speech
from controlroom.hub.serving.screens import Screens
from controlroom.hub.storage.store import Store
from controlroom.model.records import Entry
from controlroom.ui.room.state import RoomState

LINE = "第一行, and some more words to fill the line\n"
FIRST = Entry(id="main:1", time=1, agent="main", text=LINE, streaming=True)


def stream(store, lines, after_each=lambda number: None):
    for number in range(1, lines + 1):
        store.put(replace(FIRST, text=LINE * number))
        store.commit()
        after_each(number)


def test_a_late_line_costs_the_journal_no_more_than_an_early_one_and_outlives_the_hub(tmp_path):
    store = Store(tmp_path / "journal.db")
    statements = []
    store.journal._db.set_trace_callback(statements.append)
    stream(store, 300)
    assert max(map(len, statements)) < 1000
    whole = replace(FIRST, text=LINE * 300)
    assert store.get("entry", FIRST.id) == whole and list(store.journal.scan("entry")) == [whole]
    store.journal.close()

    for _ in range(2):
        store = Store(tmp_path / "journal.db")
        assert store.get("entry", FIRST.id) == whole
        store.journal.close()


def test_a_finished_reply_replaces_its_pieces(tmp_path):
    store = Store(tmp_path / "journal.db")
    stream(store, 3)
    store.put(replace(FIRST, text="rewritten"))
    store.commit()
    store.journal.close()
    reopened = Store(tmp_path / "journal.db")
    assert reopened.get("entry", FIRST.id).text == "rewritten"
    reopened.journal.close()


def test_screens_are_sent_only_what_is_new_whenever_they_came(tmp_path):
    store, screens = Store(tmp_path / "journal.db"), Screens()
    early, late = [], []
    screens.add(early.append, answers=True)

    def show(number):
        screens.show(store.take_changes())
        if number == 200:
            screens.add(late.append, answers=True)

    stream(store, 300, show)
    store.journal.close()
    assert sum(map(len, early)) < 5 * len(json.dumps(LINE * 300))
    for sent, at_once in ((early, True), (early, False), (late, True), (late, False)):
        state, batches = RoomState("orders", None, ()), [json.loads(line)["changes"] for line in sent]
        for rows in [[row for batch in batches for row in batch]] if at_once else batches:
            changes = state.apply(rows)
        assert changes.records[-1] == replace(FIRST, text=LINE * 300)


def test_claude_codes_lines_are_shown_in_order_and_not_journalled_again():
    feed = mock.Mock()

    def show(speech, index, delta, final=False):
        event = Event(hook_event_name="MessageDisplay", message_id="a", index=index, delta=delta, final=final)
        speech.shown(event, turn="t", for_user=True, in_turn=True)

    speech = Speech(feed, [])
    show(speech, 1, "two\n")
    show(speech, 0, "one\n")
    assert feed.said.call_args.args == ("a", "one\ntwo") and "two" not in json.dumps(speech.saved())
    feed.port.get.return_value = replace(FIRST, text="one\ntwo")
    show(Speech(feed, speech.saved()), 3, "four", final=True)
    assert feed.said.call_args == mock.call("a", "one\ntwo\nfour", streaming=False, for_user=True)
