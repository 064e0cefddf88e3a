"""How rules are written, and which are offered."""

import pytest

from controlroom.model.grants import Rule, is_rule, offers_for


@pytest.mark.parametrize(
    "text", ["Bash(pytest *)", "Bash(echo '(退款)')", "WebSearch", "mcp__db__*", "Edit(./**)"]
)
def test_a_rule_reads_back_as_written(text):
    assert str(Rule.read(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        *("", "pytest", "bash(ls)", "Bash()", "Bash( )", "Bash(:*)", "Bash(ls", "mcp__db(x)", "Write(x)"),
        *("Edit(x:*)", "WebFetch(example.com)", "WebSearch(a*)", "Bash(a\nb)", "Bash(a\u202eb)"),
    ],
)
def test_what_a_cli_would_reject_or_the_user_could_not_see_is_no_rule(text):
    assert not is_rule(text)


@pytest.mark.parametrize(
    ("suggested", "offers"),
    [
        (["git add *", "git commit *"], [["Bash(git add *)", "Bash(git commit *)"]]),
        (["pytest a", "pytest b"], [["Bash(pytest a)", "Bash(pytest b)"], ["Bash(pytest *)"]]),
        (["DEBUG=1 make"], [["Bash(DEBUG=1 make)"]]),
        (["echo 'a\nb'"], []),
        ([], []),
    ],
)
def test_an_exact_suggestion_is_also_offered_for_its_whole_program(suggested, offers):
    assert offers_for([Rule("Bash", pattern) for pattern in suggested]) == offers
