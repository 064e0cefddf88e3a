"""Settings that Claude Code cannot use: files that don't parse, and values that it says it rejects."""

import difflib
import re
from collections.abc import Iterator

from controlroom.drivers.claude.checks import hooks, rejections
from controlroom.drivers.claude.checks.rejections import Rejection
from controlroom.drivers.claude.checks.seats import Seat, file_of, settings_files
from controlroom.drivers.claude.settings import Layer
from controlroom.drivers.findings import Finding
from controlroom.drivers.survey import Survey
from controlroom.errors import Refused
from controlroom.host.jsontext import dotted
from controlroom.host.programs import find_program

# How alike two names of events must be for one to be a slip: `Stopp` is one, and `PreCommit` is not.
_SLIP = 0.85


def check(survey: Survey, seats: list[Seat]) -> Iterator[Finding]:
    layers = [layer for layer, _ in settings_files(seats)]
    for layer in layers:
        if layer.unreadable and not layer.is_utf8:
            message = "These settings are not UTF-8 text, so they were not checked"
            yield Finding("settings_invalid", "info", layer.path, message, "Save the file as UTF-8")
        elif layer.unreadable:
            message = f"Claude Code cannot use these settings: {layer.unreadable}"
            fix = "Correct that. Until then, none of the hooks, permissions or variables here apply"
            yield Finding("settings_invalid", "error", file_of(survey, layer), message, fix)
    if survey.thorough:
        yield from _rejected(survey, [layer for layer in layers if layer.data])


def _rejected(survey: Survey, layers: list[Layer]) -> Iterator[Finding]:
    claude = find_program("claude", survey.env)
    if not claude or not layers:
        return
    try:
        found = rejections.ask(claude, layers, survey.env)
    except Refused as error:
        message = f"The values in Claude Code's settings were not checked: {error}"
        yield Finding("settings_invalid", "warning", None, message, "Run `claude doctor` yourself")
        return
    for rejection in found:
        if not _has_own_finding(rejection):
            yield _finding(survey, rejection)


def _has_own_finding(rejection: Rejection) -> bool:
    """Other checks word these, and can mend some."""
    place = rejection.place
    if place == ("teammateMode",):
        return True
    return any(
        place in (slip.place, (*slip.place, "hooks"), (*slip.place, "type"))
        for slip in hooks.slips(rejection.layer)
    )


def _finding(survey: Survey, rejection: Rejection) -> Finding:
    file, place = file_of(survey, rejection.layer), rejection.place
    _, lists_events, events = rejection.reason.partition("Valid events: ")
    if lists_events and len(place) == 2:
        message = (
            f"{place[1]!r} is not a hook event, so its hooks never run "
            "and Claude Code stops at a warning when it starts"
        )
        return Finding("hook_event", "error", file, message, _event_advice(str(place[1]), events.split(", ")))
    message = f"Claude Code rejects {dotted(place) or 'these settings'}: {rejection.reason.rstrip('.')}"
    if place[:1] == ("hooks",):
        return Finding("hook_shape", "error", file, message, rejection.advice or "Correct or remove it")
    fix = "Correct or remove it. One wrong value can make Claude Code ignore the whole file"
    if rejection.advice:
        fix += f". {rejection.advice}"
    return Finding("settings_invalid", "error", file, message, fix)


def _event_advice(written: str, events: list[str]) -> str:
    by_letters = {event.lower(): event for event in events}
    close = difflib.get_close_matches(re.sub(r"[\W_]", "", written.lower()[:80]), by_letters, 1, _SLIP)
    if close:
        return f"Rename it to {by_letters[close[0]]}, or remove it"
    return "Remove it, or move its hooks to an event that /hooks in Claude Code lists"
