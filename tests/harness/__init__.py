"""What tests, benchmarks and screenshot scripts use to run the real thing in isolation."""

from tests.harness.messages_api import ApiError, Stream, room, tool
from tests.harness.sandbox import Pane, Sandbox
from tests.harness.waiting import wait_for

__all__ = ["ApiError", "Pane", "Sandbox", "Stream", "room", "tool", "wait_for"]
