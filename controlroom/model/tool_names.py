"""Our tools' names as a model must call them."""

PREFIX = "mcp__controlroom__"
# A CLI has tools of its own under these short names, so they are always written in full.
SEND_MESSAGE = f"{PREFIX}send_message"
INTERRUPT_AGENT = f"{PREFIX}interrupt_agent"
