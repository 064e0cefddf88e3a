"""Keeping each CLI's account up to date with its windows and its usage limit."""

import time
from collections.abc import Sequence
from dataclasses import replace

from controlroom.drivers.vendors import VENDORS
from controlroom.hub.storage.store import Store
from controlroom.model.records import Account
from controlroom.model.states import Window
from controlroom.model.usage import open_windows

UNKNOWN_RESET_WAIT = 15  # times `alert_after`, between tries where a CLI gave no reset


def account_of(store: Store, cli: str) -> Account:
    return store.room.accounts.get(cli) or Account(cli=cli, title=VENDORS[cli].title)


def note_windows(store: Store, cli: str, windows: Sequence[Window]) -> None:
    """A CLI may tell of only some of its windows, so the others are kept."""
    account = account_of(store, cli)
    by_name = {window["name"]: window for window in (*account.windows, *windows)}
    store.put(replace(account, windows=list(by_name.values())))


def note_limit(store: Store, cli: str, resets_at: float | None, at: float | None) -> None:
    """A request was refused, just now or `at` an earlier time, by a limit that lasts until then."""
    account, patience = account_of(store, cli), store.room.info.alert_after
    at = at or time.time()
    if resets_at is None:
        full = [window for window in open_windows(account, at) if window["used_percent"] >= 100]
        resets_at = max((window["resets_at"] for window in full), default=None)
    if resets_at is None:
        if account.limited:
            return
        until = at + UNKNOWN_RESET_WAIT * patience
    else:
        until = resets_at if resets_at > at else at + patience  # the vendor is late, so do not try in a loop
    if account.limited_until is not None and account.reset_known:
        until = max(until, account.limited_until)
    if until > time.time():
        store.put(replace(account, limited_at=at, limited_until=until, reset_known=resets_at is not None))


def lift_limit(store: Store, cli: str) -> None:
    if account := store.room.accounts.get(cli):
        store.update(account, limited_until=None)
