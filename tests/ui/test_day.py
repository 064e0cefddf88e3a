"""A day of four changes by three real workers, through the real screen."""

import pytest

from tests.benchmarks.day import MODULES, Day


@pytest.mark.slow
def test_a_day_takes_few_prompts_and_few_keys(sandbox):
    tally = Day(sandbox).play()
    assert tally.prompts <= 6 and tally.keys <= 30, tally
    assert not (sandbox.project / "controlroom.toml").exists()
    assert all("RATE = 2" in (sandbox.project / f"{name}.py").read_text() for name in MODULES)
