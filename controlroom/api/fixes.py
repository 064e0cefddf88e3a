"""An alert's fixes: requests that are journalled with it, and sent when the user picks one."""

from collections.abc import Mapping

from controlroom.api.request import Request
from controlroom.model.states import Fix


def fix[Result](label: str, request: Request[Result]) -> Fix:
    op, args = request.wire()
    return {"label": label, "op": op, "args": dict(args)}


class SavedRequest(Request[object], who="user"):
    """The request that a fix holds."""

    fix: Fix

    def wire(self) -> tuple[str, Mapping[str, object]]:
        return self.fix["op"], self.fix["args"]
