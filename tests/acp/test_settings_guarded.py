"""A grant for edits must not let an agent change its own permissions."""

import pytest

from controlroom.drivers.request_rules import in_own_folder
from controlroom.model.records import Agent


@pytest.mark.parametrize(
    "settings",
    ["opencode.json", "api/opencode.jsonc", "OpenCode.json", ".gemini/settings.json", ".qwen/settings.json"],
)
def test_an_edit_of_a_clis_settings_still_asks(tmp_path, settings):
    agent = Agent(name="w", cwd=str(tmp_path))
    assert in_own_folder(agent, [f"{tmp_path}/package.json"])
    assert not in_own_folder(agent, [f"{tmp_path}/package.json", f"{tmp_path}/{settings}"])
