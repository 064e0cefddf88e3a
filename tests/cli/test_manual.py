"""The manual's examples and links work."""

import re
from pathlib import Path

from controlroom.config import load
from tests.harness.puppets import team

CHECKOUT = Path(__file__).parents[2]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def test_each_config_is_valid_by_itself(tmp_path):
    for text in (text for page in PAGES for text in examples(page, "toml")):
        (tmp_path / "controlroom.toml").write_text(text, encoding="utf-8")
        assert load(tmp_path).with_role("coordinator")


def test_the_first_tasks_can_be_pasted_into_a_shell(sandbox):
    sandbox.write("controlroom.toml", team())
    printed = sandbox.run("sh", "-ec", examples(CHECKOUT / "docs/tasks.md", "sh")[0]).stdout
    assert re.search(r"^2 +blocked +- +Document it +← 1", printed, re.MULTILINE)


def test_links_lead_to_a_file_and_a_heading():
    for page in PAGES:
        for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.is_file(), f"{page.name}: {name}"
            if anchor:
                heading = rf"^#+ {anchor.replace('-', '[ -]')}$"
                assert re.search(heading, target.read_text(encoding="utf-8"), re.M | re.I), anchor
