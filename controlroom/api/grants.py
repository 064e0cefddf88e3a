"""Requests that list and take back what the user has allowed in advance."""

from typing import Literal, TypedDict

from controlroom.api.request import Request


class GrantRow(TypedDict):
    id: str | None  # None unless it can be revoked from here
    kind: Literal["rule", "exact", "config", "revoked"]  # a revoked rule is listed while an agent holds it
    rule: str  # for an exact grant, the call
    template: str | None  # it holds for every worker of this template,
    agent: str | None  # or else for this agent
    held_by: list[str]  # running agents whose CLI has been given it, and keeps it until it ends


class GrantList(TypedDict):
    grants: list[GrantRow]


class ListGrants(Request[GrantList], who="user"):
    """Lists the standing grants."""


class RevokeGrant(Request[str], who="user"):
    """Takes a grant back. Returns what to tell the user, which names the agents that still hold it."""

    id: str


def scope_in_words(template: str | None, agent: str | None) -> str:
    return f"every {template}" if template else agent or ""


def terms_in_words(row: GrantRow) -> str:
    """Whom a grant is for, and until when."""
    scope = scope_in_words(row["template"], row["agent"])
    return {
        "rule": scope,
        "exact": f"{scope}, this exact call until the room goes down",
        "config": f"{scope}, in controlroom.toml",
        "revoked": f"revoked, but {scope} holds it until it is stopped",
    }[row["kind"]]
