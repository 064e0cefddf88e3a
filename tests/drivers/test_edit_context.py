"""An edit that is up for approval, shown among the lines of its file."""

import os

import pytest

from controlroom.drivers.claude.tools import Call
from controlroom.drivers.edit_context import with_more_context

TEXT = "".join(f"line {number}\n" for number in range(1, 31))


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text(TEXT)
    return path


def shown(tool, file, **input):
    return Call(tool, {"file_path": str(file), **input}).decision(in_context=True).details.split("\n")[2:]


def changed(rows):
    return [row for row in rows if row[0] != " "]


def test_every_place_that_an_edit_changes_is_shown(file):
    assert changed(shown("Edit", file, old_string="5\n", new_string="5!\n", replace_all=True)) == [
        *("@@ -2,7 +2,7 @@", "-line 5", "+line 5!", "@@ -12,7 +12,7 @@", "-line 15", "+line 15!"),
        *("@@ -22,7 +22,7 @@", "-line 25", "+line 25!", "# replace_all: true"),
    ]


def test_writing_over_a_file_shows_what_is_lost(file):
    assert changed(shown("Write", file, content=TEXT.replace("line 30\n", "end"))) == [
        *("@@ -27,4 +27,4 @@", "-line 30", "+end", "\\ No newline at end of file")
    ]


def test_a_new_file_is_shown_line_for_line(tmp_path):
    assert shown("Write", tmp_path / "new", content="a\nb\n") == ["@@ -0,0 +1,2 @@", "+a", "+b"]


def test_an_edit_whose_place_is_unknown_is_shown_by_itself(file, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path, old in ((file, "line"), (file, "absent"), (tmp_path / "pipe", "x"), (tmp_path / "none", "x")):
        assert shown("Edit", path, old_string=old, new_string="new")[1:] == [f"-{old}", "+new"]


def test_a_patch_gets_more_context_only_where_it_fits_the_file(file):
    hunk = "@@ -9,3 +9,3 @@\n line 9\n-line 10\n+ten\n line 11"
    assert with_more_context(str(file), hunk) == (
        "@@ -7,7 +7,7 @@\n line 7\n line 8\n line 9\n-line 10\n+ten\n line 11\n line 12\n line 13"
    )
    file.write_text("first\n" + TEXT)
    assert with_more_context(str(file), hunk) == hunk
