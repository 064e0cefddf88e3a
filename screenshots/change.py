"""The change that the review's screenshot shows."""

REFUNDS = '''"""Refunds of an order."""

from decimal import Decimal

from orders import gateway, ledger
from orders.errors import RefundTooLarge


def refund(order):
    """Pays back a whole order, and books it."""
    amount = order.total
    receipt = gateway.pay_back(order.payment, amount)
    ledger.book(order, -amount, receipt)
    order.status = "refunded"
    return receipt


def refunded(order) -> Decimal:
    return -sum(entry.amount for entry in ledger.entries(order) if entry.amount < 0)
'''
PARTIAL = '''def refund(order, amount: Decimal | None = None):
    """Pays back an order, or a part of it, and books it."""
    left = order.total - refunded(order)
    amount = amount or left
    if amount > left:
        raise RefundTooLarge(f"Only {left} is left to refund")
    receipt = gateway.pay_back(order.payment, amount)
    ledger.book(order, -amount, receipt)
    order.status = "refunded" if amount == left else "partly refunded"
    return receipt
'''
TEST = """def test_two_parts_refund_the_whole(order):
    refund(order, Decimal("30.00"))
    refund(order, Decimal("70.00"))
    assert order.status == "refunded"
"""

BEFORE = {"orders/refunds.py": REFUNDS, "orders/退款.md": "# 退款\n\n只支持全额退款。\n"}
AFTER = {
    "orders/refunds.py": REFUNDS.replace(
        REFUNDS[REFUNDS.index("def ") : REFUNDS.rindex("\n\ndef ")], PARTIAL
    ),
    "orders/退款.md": "# 退款\n\n支持部分退款和全额退款。\n",
    "tests/test_refunds.py": TEST,
}
