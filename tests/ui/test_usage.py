"""Windows, limits and totals on the screen."""

import pytest

from controlroom.model.records import Account, Alert, Spending
from tests.ui.rooms import NOW, agent, task, team

pytestmark = pytest.mark.anyio


def account(cli, *windows, **fields):
    rows = [{"name": name, "used_percent": used, "resets_at": NOW + left} for name, used, left in windows]
    return Account(cli=cli, title=cli.title(), windows=rows, **fields)


async def test_the_top_line_has_the_fullest_window_until_it_resets(screen):
    async with screen([*team(), account("claude", ("7d", 30, 200_000), ("5h", 82, 600))]) as s:
        await s.shows("claude 82% of 5h, resets 22:23")
        s.later(601)
        await s.settle()
        await s.shows("claude 30% of 7d, resets Fri 05:46")


async def test_a_limit_shows_on_a_narrow_screen_and_on_the_agent_that_waits(screen):
    accounts = [account("claude", limited_until=NOW + 600), account("codex", ("5h", 12, 1200))]
    async with screen([*team()[:3], agent("api", error="usage_limit"), *accounts], size=(80, 24)) as s:
        await s.shows("claude limit till 22:23 · codex 12% till 22:33", " until 22:23")


async def test_the_digest_has_the_limits_and_what_was_used(screen):
    night = [
        task(1, subject="Schema", status="completed", finished_at=NOW - 60, tokens_used=40_000, cost=1.5),
        Alert(id="a1", code="usage_limit", about="claude", message="", time=NOW - 7000, cleared_at=NOW - 100),
        Spending(time=NOW - 90_000, agent="api", cli="claude", tokens=5, cost=9.0),
        Spending(time=NOW - 600, agent="api", cli="claude", task="1", tokens=40_000, cost=1.5),
        Spending(time=NOW - 600, agent="web", cli="codex", tokens=2_000),
    ]
    async with screen([*team(up_at=NOW - 7200, seen_at=0), account("claude"), *night]) as s:
        await s.shows("Away 2h: 1 task done · 1 usage limit · 42k tokens, $1.50")
        await s.press("escape", "w")
        await s.shows("Schema · 40,000 tokens · $1.50", "Claude waited from 20:16 to 22:11")
        assert "$" not in s.row("web (codex) · 2,000 tokens")


async def test_a_crowded_top_line_keeps_the_resets_before_the_counts_of_agents(screen):
    accounts = [account("claude", limited_until=NOW + 600), account("codex", ("5h", 12, 1200))]
    crowd = [agent(status, status=status) for status in ("working", "waiting", "stopped", "starting")]
    async with screen([*team()[:3], *crowd, *accounts], size=(80, 24)) as s:
        await s.shows("claude limit till 22:23 · codex 12% till 22:33")
