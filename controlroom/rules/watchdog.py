"""Agents that are silent when they should not be."""

from collections.abc import Iterator
from dataclasses import replace

from controlroom.api.agents import Compact, Interrupt
from controlroom.api.fixes import fix
from controlroom.api.mail import NudgeRequest, Say
from controlroom.model.records import Agent, name_of
from controlroom.model.room import Room
from controlroom.model.text import one_line, span
from controlroom.model.tool_names import INTERRUPT_AGENT, SEND_MESSAGE
from controlroom.rules import supervision, waiting, wording
from controlroom.rules.alerts import AlertCause, resume_fixes
from controlroom.rules.clock import Clock
from controlroom.rules.overloads import TEMPORARY_ERRORS, is_retried

CONTEXT_FULL = 0.9
ACCOUNT_ERRORS = ("authentication_failed", "billing_error", "usage_limit")  # no agent can mend these
_CAUSES = {
    "billing_error": "its account has no credit",
    "authentication_failed": "its login or key was refused",
    "server_error": "its provider is overloaded or out of reach",
    "usage_limit": "it met a usage limit, which has ended",
}
_STEPS = {
    "billing_error": "Add credit or raise the spend limit, then tell it to continue",
    "authentication_failed": "Log in again in its pane, or mend the key, then tell it to continue",
    "usage_limit": "Tell it to continue",
}
HOOK_LAG = 3  # seconds by which a transcript's row may be later than the last hook that was noted
HUNG = 10  # times the patience: a model may think for minutes without a sign


def watch_agents(room: Room, clock: Clock) -> Iterator[AlertCause]:
    for agent in room.agents.values():
        if not agent.live or agent.stopping or agent.role == "subagent":
            continue
        if agent.is_supervised:
            yield from _silent(room, clock, agent)
        if agent.error and agent.status == "idle":
            yield _api_error(room, clock, agent)
        elif agent.retrying:
            text = f"{agent.name} keeps getting API errors, and its CLI is retrying. Wait, or open its pane"
            yield AlertCause("api_stalled", clock.patience, text, agent.key)
        if (agent.context_used or 0) >= CONTEXT_FULL:
            text = f"The context of {agent.name} is over {CONTEXT_FULL:.0%} full. Compact it"
            compact = fix(f"Compact {agent.name}", Compact(agent=agent.key))
            fixes = [compact] if "compact" in agent.can else []
            yield AlertCause("context_full", 0, text, agent.key, fixes=fixes)


def watch_deaths(room: Room, clock: Clock) -> Iterator[AlertCause]:
    for agent in room.agents.values():
        if agent.status != "dead" or not agent.is_supervised:
            continue
        name, why = agent.name, agent.why.removesuffix(".") + "."
        if supervision.failed_to_start(agent):
            last = f" Its last output: {one_line(agent.last_output[-1])}" if agent.last_output else ""
            text = f"{name} could not be started: {why}{last}"
            advice = f"{text}\nThe user has been told. Give its work to another agent, or wait."
        else:
            text = f"{name} is dead: {why} Resume it when you are ready"
            tasks = room.task_index.under_way.get(agent.key)
            on = f" It was on {wording.listed(tasks)}." if tasks else ""
            advice = (
                f"{name} died: {why}{on} Call resume_agent, and it goes on where it was. "
                "To leave it down, give its tasks to another agent and call stop_agent."
            )
        fixes = resume_fixes(agent)
        yield AlertCause("agent_died", 0, text, agent.key, fixes=fixes, trouble="death", for_lead=advice)


def watch_requests(room: Room, clock: Clock) -> Iterator[AlertCause]:
    for key, requests in room.mail_index.owing.items():
        agent = room.agents.get(key)
        if not room.info.up or agent is None or agent.status not in ("idle", "stopped"):
            continue
        if agent.error and agent.live:  # the error has an alert of its own
            continue
        first = next((m for m in requests if not waiting.may_put_off(room, agent, m.sender)), None)
        if first is None or waiting.has_busy_worker(room, agent):
            continue
        text = f"{agent.name} has not answered {name_of(first.sender)} ({one_line(first.summary, 60)})"
        if agent.role == "main":  # which a notice does not wake
            text += ". If it asked you something, answer in the chat. Otherwise remind it"
            words = f"Request {first.id} still waits. Answer it with {SEND_MESSAGE}, reply_to={first.id}."
            remind = fix(f"Remind {agent.name}", Say(to=key, text=words))
        else:
            text += f", and is {agent.status} with nothing to wait for. Remind it"
            remind = fix(f"Remind {agent.name}", NudgeRequest(id=first.id))
        yield AlertCause("unanswered", clock.patience, text, key, about=first.id, fixes=[remind])


def _silent(room: Room, clock: Clock, agent: Agent) -> Iterator[AlertCause]:
    name, heard = agent.name, agent.heard_at >= agent.launched_at
    never_known = agent.status == "unknown" and agent.since < agent.launched_at + clock.patience
    if (agent.status == "starting" or never_known) and agent.pid and not heard:
        text = f"{name} has not reported since it was started. Open its pane to see what holds it up"
        yield AlertCause("never_reported", clock.patience, text, name)
    if agent.wrote_at > (agent.heard_at + HOOK_LAG if heard else agent.launched_at):
        # What it wrote while no hub listened says nothing of its hooks.
        known = ("hooks_silent", name, None, "") in (alert.subject for alert in room.alerts.values())
        listening_since = clock.started + HOOK_LAG if heard else clock.started
        if known or agent.wrote_at > listening_since:
            text = (
                f"The hooks of {name} are silent while its transcript grows, so you miss its prompts. "
                "Run `controlroom doctor`, then restart it"
            )
            yield AlertCause("hooks_silent", clock.soon, text, name)
    if agent.status == "working" and agent.wrote_at and not agent.activity and not agent.background:
        limit = HUNG * clock.patience
        if clock.past(max(agent.heard_at, agent.wrote_at, agent.since), limit):
            what = f"{name} has had nothing from its model for {span(limit)}"
            text = f"{what}. Open its pane, or interrupt it"
            advice = f"{what}. Call {INTERRUPT_AGENT}, then send it a request to go on."
            interrupt = fix(f"Interrupt {name}", Interrupt(agent=name))
            yield AlertCause(
                "api_stalled", 0, text, name, fixes=[interrupt], trouble="no_model", for_lead=advice
            )


def _api_error(room: Room, clock: Clock, agent: Agent) -> AlertCause:
    step = _STEPS.get(agent.error or "", "Open its pane to see the error, then tell it to continue")
    if is_retried(room, agent):
        step = "It will be told to continue, after a longer pause each time"
    words = "Your last turn ended in an API error. Check what is already done, then continue."
    fixes = [fix("Continue now", Say(to=agent.key, text=words))] if "deliver" in agent.can else []
    what = f"{agent.name} stopped on an API error ({agent.error})"
    if agent.error in _CAUSES:
        what += f": {_CAUSES[agent.error]}"
    # After a reset, a CLI that we only watch may go on by itself.
    after = 3 * clock.patience if agent.error == "usage_limit" else clock.soon
    cause = AlertCause("api_stalled", after, f"{what}. {step}", agent.key, fixes=fixes)
    if agent.error in (*TEMPORARY_ERRORS, *ACCOUNT_ERRORS):  # its lead would most likely meet the same
        return cause
    advice = f"{what}. Send it a request to go on, or give its work to another agent."
    return replace(cause, trouble="no_model", for_lead=advice)
