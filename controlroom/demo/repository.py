"""The demo's git repository, and the one file in it that a scripted agent changes."""

import os
from pathlib import Path

from controlroom.host.git import Checkout

FILE = "orders/refunds.py"
BEFORE = """\
from orders import ledger
from orders.errors import RefundTooLarge


def refund(order, amount):
    order.status = "refunded"
    ledger.credit(order.customer, amount)
    return order
"""
FIRST_ROUND = BEFORE.replace(
    '    order.status = "refunded"\n',
    """\
    if amount > order.paid - order.refunded:
        raise RefundTooLarge(order.id)
    order.refunded += amount
""",
)
REVISED = FIRST_ROUND.replace(
    "    if amount >",
    """\
    if amount <= 0:
        raise ValueError("a refund must be positive")
    if amount >""",
)
_SETTINGS = {"user.name": "controlroom demo", "user.email": "demo@localhost", "commit.gpgSign": "false"}


def create(project: Path) -> None:
    """Refuses where git is missing or too old."""
    (project / FILE).parent.mkdir(exist_ok=True)
    (project / ".gitignore").write_text("work/\ncontrolroom.toml\n", encoding="utf-8")
    checkout = Checkout.create(project, os.environ)
    for setting, value in _SETTINGS.items():
        checkout.run("config", setting, value)
    commit(project, BEFORE, "Start the orders API")


def commit(folder: Path, text: str, subject: str) -> None:
    (folder / FILE).write_text(text, encoding="utf-8")
    checkout = Checkout.find(folder, os.environ)
    checkout.run("add", "--all")
    checkout.run("commit", "--allow-empty", "--message", subject)
