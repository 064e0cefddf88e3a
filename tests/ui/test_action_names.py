from collections import Counter

from controlroom.ui.actions import ACTIONS


def test_no_two_actions_share_a_name_since_the_later_would_hide_the_keys_of_the_earlier():
    assert [name for name, count in Counter(action.name for action in ACTIONS).items() if count > 1] == []
