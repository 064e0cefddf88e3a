"""Changing a user's file."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from controlroom.errors import Refused
from controlroom.host import edits


def test_the_link_mode_bom_and_each_line_ending_are_kept(tmp_path):
    before = "\ufeffone\r\ntwo\nthree\r\nfour".encode()
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(before)
    real.chmod(0o640)
    link.symlink_to("real")
    edit = edits.plan(link, edits.read(link).replace("three", "new\nthree"))
    assert "\n+new\n three\n" in edit.diff(tmp_path)
    backups = edits.apply([edit], tmp_path / "state")
    assert real.read_bytes() == "\ufeffone\r\ntwo\nnew\r\nthree\r\nfour".encode()
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert [file.read_bytes() for file in backups.rglob("link")] == [before]
    assert sorted(os.listdir(tmp_path)) == ["link", "real", "state"]


def test_nothing_is_written_if_a_file_changed_since_it_was_shown(tmp_path):
    planned = [edits.plan(tmp_path / name, "ours") for name in "ab"]
    (tmp_path / "b").write_text("theirs")
    with pytest.raises(Refused, match="changed meanwhile"):
        edits.apply(planned, tmp_path / "state")
    assert os.listdir(tmp_path) == ["b"]


def test_what_is_not_utf8_text_is_refused(tmp_path):
    (tmp_path / "latin").write_bytes("café".encode("cp1252"))
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("latin", "not UTF-8"), ("pipe", "not a regular file")]:
        with pytest.raises(Refused, match=cause):
            edits.plan(tmp_path / name, "")


@given(st.lists(st.sampled_from(["a", "b", "\n", "\r\n", "\u2028"]), max_size=400).map("".join))
def test_the_same_text_changes_no_byte_and_more_text_keeps_them_all(exact):
    unchanged = edits.Edit(None, exact, exact)
    assert not unchanged.with_text(unchanged.text).changes
    assert unchanged.with_text(unchanged.text + "\nend\n").after.startswith(exact)
