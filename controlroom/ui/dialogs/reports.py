"""The lines of the key list and of the doctor's findings."""

from collections import Counter

from controlroom.api.room import FindingRow
from controlroom.model.summary import counted
from controlroom.ui.actions import PLACES
from controlroom.ui.toolkit.keys import Keymap
from controlroom.ui.toolkit.lines import Line, brief, cell, hanging, joined, wrap
from controlroom.ui.words import STATUS_MARKS, TASK_MARKS

_SEVERITIES = {"error": ("✗", "bad"), "warning": ("!", "other"), "info": ("i", "accent")}


def keys(keymap: Keymap, first: str, width: int) -> list[Line]:
    lines: list[Line] = []
    margin = 20 if width >= 70 else 9
    for place in dict.fromkeys((first, "anywhere", "moving", *PLACES)):
        lines.append(((PLACES[place], "bold"),))
        for action in keymap.actions.values():
            if action.place == place:
                shown = "  ".join(action.keys[: 2 if width >= 70 else 1]) or f"{keymap.key('palette')} …"
                lines += hanging(
                    ((f" {cell(shown, margin)} ", "key"),), wrap(action.help, width - margin - 2)
                )
        marks = {"agents": STATUS_MARKS | {"done": ("✓", "good")}, "tasks": TASK_MARKS}.get(place, {})
        legend = [((f" {mark} ", role), (cell(name, 10), "muted")) for name, (mark, role) in marks.items()]
        across = max(1, width // 13)
        lines += [sum(legend[at : at + across], ()) for at in range(0, len(legend), across)]
        lines.append(())
    return lines[:-1]


def findings(found: list[FindingRow], project: str, width: int) -> list[Line]:
    if not found:
        return [(("✓ Nothing is wrong with the set-up.", "good"),)]
    counts = Counter(finding["severity"] for finding in found)
    lines = [
        joined((counted(counts[s], s.replace("info", "note")), role) for s, (_, role) in _SEVERITIES.items())
    ]

    def near(text: str) -> str:
        return text.replace(f"{project}/", "")

    for finding in sorted(found, key=lambda finding: list(_SEVERITIES).index(finding["severity"])):
        mark, role = _SEVERITIES[finding["severity"]]
        head = joined(
            [(finding["code"], f"bold+{role}"), (brief(near(finding["file"] or "")), "muted")], "  "
        )
        fix = hanging((("Fix: ", "good"),), wrap(near(finding["fix"]), width - 7)) if finding["fix"] else []
        lines += [
            (),
            *hanging(((f"{mark} ", role),), [head, *wrap(near(finding["message"]), width - 2), *fix]),
        ]
    if fixable := sum(bool(finding.get("fixable")) for finding in found):
        lines += [(), *wrap(f"`controlroom doctor --fix` mends {fixable} of these.", width, "muted")]
    return lines
