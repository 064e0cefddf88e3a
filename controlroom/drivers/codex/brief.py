"""The brief as Codex needs it, and giving it to a thread that `developer_instructions` did not reach."""

from controlroom.drivers.base import Launch
from controlroom.drivers.codex import mail
from controlroom.drivers.codex.notes import Notes
from controlroom.drivers.codex.rpc import Server
from controlroom.drivers.codex.wire import Thread
from controlroom.model.tool_names import PREFIX

UNKNOWN = "another brief, if any"  # as `Notes.briefed`, for an older thread that the pane has gone back to
_TOOLS = (
    "Call these as `await tools.NAME({...})` in exec. The collaboration tools send_message, list_agents and "
    "interrupt_agent are only for your own sub-agents, and the `controlroom` shell command cannot reach the "
    "team from your sandbox."
)


def with_tools(launch: Launch) -> str:
    """Codex tells its model nothing of an MCP server's tools, not even their names."""
    lines = [f"- {PREFIX}{signature}: {description}" for signature, description in launch.tools.items()]
    return "\n".join([launch.brief, "", _TOOLS, *lines])


async def bring_up_to_date(server: Server, thread: Thread, notes: Notes) -> None:
    """A resumed thread keeps the brief that it began with, and a layer of config can overrule ours."""
    reply = await server.call("config/read", cwd=thread.cwd, includeLayers=True)
    layers = [layer for layer in reply["layers"] if not layer.get("disabledReason")]
    texts = [str(layer["config"].get("developer_instructions") or "") for layer in layers]
    # A folder that was trusted after the launch, or an administrator, can add a layer.
    due = [text for text in texts if text not in notes.theirs and notes.brief not in text]
    overruled = notes.brief not in (reply["config"].get("developer_instructions") or "")
    if overruled or notes.briefed not in (notes.brief, ""):
        due.append(f"This is your controlroom brief, in place of any earlier one.\n\n{notes.brief}")
    if due and notes.briefed != notes.brief:
        await mail.inject(server, thread.id, "developer", "\n\n".join(due))
    notes.briefed = notes.brief
