"""What counts as writing an output that was there before."""

import os

import pytest

from controlroom.host import outputs

DAY = 86_400


def rewrite(file, text, *, shift):
    """Writes a file, and leaves its modification time that many seconds from where it was."""
    modified = file.stat().st_mtime_ns + shift * 10**9
    file.write_text(text)
    os.utime(file, ns=(modified, modified))


CHANGES = {
    "nothing": (lambda file: None, False),
    "chmod": (lambda file: file.chmod(0o755), False),
    "a hard link": (lambda file: file.parents[1].joinpath("link").hardlink_to(file), False),
    "moved away and back": (lambda file: file.rename(file.with_name("away")).rename(file), False),
    "emptied": (lambda file: file.write_text(""), False),
    "deleted": (lambda file: file.unlink(), False),
    "the same bytes again": (lambda file: rewrite(file, "old", shift=1), True),
    "with the clock set back": (lambda file: rewrite(file, "old", shift=-2 * DAY), True),
    "other bytes of the same size and time": (lambda file: rewrite(file, "new", shift=0), True),
}


@pytest.mark.parametrize("dated", [-DAY, DAY])
@pytest.mark.parametrize("output", ["site/a.md", "site"])
@pytest.mark.parametrize("change", CHANGES)
def test_an_output_is_compared_with_its_state_at_hand_out(tmp_path, change, output, dated):
    (tmp_path / "site").mkdir()
    file, path = tmp_path / "site/a.md", str(tmp_path / output)
    for each in (file, file.with_name("b.md")):
        each.touch()
        rewrite(each, "old", shift=dated)
    expected = outputs.Output(path, outputs.snapshot(path, None))
    make, counts = CHANGES[change]
    make(file)
    assert (outputs.fault(expected) is None) == counts


def test_a_file_too_large_to_compare_goes_by_its_time_and_a_pipe_is_not_read(tmp_path, monkeypatch):
    monkeypatch.setattr(outputs, "BYTES_COMPARED", 2)
    os.mkfifo(tmp_path / "pipe")
    (file := tmp_path / "large").write_text("old")
    expected = outputs.Output(str(tmp_path), outputs.snapshot(str(tmp_path), None))
    assert outputs.fault(expected) == "was not written since the task started"
    rewrite(file, "old", shift=-1)
    assert outputs.fault(expected) is None
