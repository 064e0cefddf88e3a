"""Which instruction files reach a Codex specialist from the folders above its own."""

from controlroom.drivers.codex.context import inherited


def test_a_specialist_inherits_what_codex_loads_less_what_is_excluded(tmp_path):
    top = tmp_path / "orders"
    (top / ".git").mkdir(parents=True)
    (top / "agents/wiki").mkdir(parents=True)
    for name in ("../AGENTS.md", "AGENTS.md", "agents/AGENTS.md", "agents/AGENTS.override.md"):
        (top / name).write_text("# Lead scoring\nYou are the lead.")
    (top / "agents/wiki/AGENTS.md").write_text("Its own")

    override = top / "agents/AGENTS.override.md"
    assert inherited(top / "agents/wiki", [], tmp_path) == [top / "AGENTS.md", override]
    assert inherited(top / "agents/wiki", [str(top / "AGENTS.md")], tmp_path) == [override]
