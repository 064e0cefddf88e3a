import json

from controlroom.drivers.claude.teams import files


def test_a_field_of_the_wrong_type_hides_no_member(tmp_path):
    config = {"createdAt": "2026-02-01T10:00:00Z", "leadSessionId": "s", "members": [{"name": "alice"}]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    read = files.read_config(tmp_path / "config.json")
    assert ([member.name for member in read.members], read.lead_session_id) == (["alice"], "s")
    assert ["createdAt" in fault for fault in read.faults] == [True]
