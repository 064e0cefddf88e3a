"""Every action, once. Keys, the footer, help, the palette and docs/keys.md all come from this table.

An action is carried out by a method `do_<name>`, which `ActionRunner` finds. A new page gets keys of its own
from a new entry in PLACES and rows for it here.
"""

from collections.abc import Mapping

from controlroom.ui.toolkit.keys import Action, Keymap

PANELS = ("chat", "decisions", "agents", "tasks", "coordinator", "inbox")

PLACES = {
    "decisions": "Decisions",
    "agents": "Agents",
    "tasks": "Tasks",
    "stream": "Chat, Coordinator and Inbox",
    "review": "In a review",
    "conversation": "In a conversation",
    "reading": "In a full-screen view",
    "form": "In a task's form",
    "viewer": "In a file",
    "typing": "In the chat's text box",
    "menu": "In the menu of commands or files",
    "moving": "In every panel and dialog",
    "anywhere": "Anywhere",
}


def _in(place: str, *rows: tuple[str, str, str, str, str]) -> list[Action]:
    """Rows are name, keys, flags (w: writes, 1: once), label and help."""
    return [
        Action(name, place, tuple(keys.split()), label, help, "w" in flags, "1" in flags)
        for name, keys, flags, label, help in rows
    ]


ACTIONS = [
    *_in(
        "decisions",
        (
            "approve",
            "a",
            "w1",
            "approve",
            "Approve, or take the proposed or default option; opens what needs reading",
        ),
        ("deny", "d", "w1", "deny", "Deny, with an optional reason"),
        ("add_note", "n", "w1", "note", "Write a note that goes with your answer, as your own words"),
        ("always", "A", "w1", "always", "Allow from now on: this exact call, or calls like it"),
        ("together", "=", "w1", "all alike", "Answer every agent that asks for exactly the same"),
        ("history", "h", "", "history", "Show answered decisions"),
    ),
    *_in(
        "agents",
        ("peek", "space", "", "peek", "Watch its pane, read-only"),
        ("instruct", "m", "w", "message", "Send it one direct instruction"),
        ("stop", "x", "w1", "shut down", "Shut it down; a busy one asks first"),
        ("resume", "r", "w", "resume", "Resume it with its conversation"),
        ("interrupt", "i", "w1", "interrupt", "Interrupt its turn"),
        ("pin", "p", "w", "pin", "Pin or unpin: a pinned worker is not shut down when idle"),
        ("diff", "D", "", "diff", "Show the diff of its worktree"),
        ("chat_with", "t", "w", "talk to", "Make it the agent that the chat goes to"),
        ("adopt", "+", "w", "adopt", "Adopt a running agent into the room"),
        ("start_worker", "s", "w1", "start a worker", "Start a worker from a template"),
        ("fold_agents", "f", "", "fold", "Show or fold workers that stopped over an hour ago"),
        ("compact", "", "w", "compact", "Compact its context"),
    ),
    *_in(
        "tasks",
        ("fold", "f", "", "fold", "Fold or unfold finished tasks"),
        ("show_change", "D", "", "change", "Show the change that it handed in"),
        ("edit", "e", "w", "edit", "Change it in a form"),
        ("retry", "r", "w1", "retry", "Retry or reopen it, with an optional note"),
        ("give", "t", "w", "give to", "Give it to another agent"),
        ("nudge", "n", "w1", "nudge", "Remind its owner"),
        ("complete", "C", "w1", "complete", "Mark it complete"),
        ("release", "R", "w1", "release", "Let the tasks that wait for it start"),
        ("cancel", "x", "w1", "cancel", "Cancel it"),
    ),
    *_in(
        "stream",
        ("by_agent", "f", "", "by agent", "Show one agent's traffic only"),
        ("chatter", ".", "", "chatter", "In the Inbox, show or fold automatic messages"),
        ("fix", "a", "w1", "fix", "Apply an alert's fix"),
        ("dismiss", "d", "w1", "dismiss", "Dismiss an alert"),
    ),
    *_in(
        "review",
        ("merge", "a", "w1", "merge", "Merge the change, once its end has been in sight"),
        ("revise", "r d", "w1", "revise", "Send it back to its owner, with your comments and a note"),
        ("drop", "x", "w1", "drop", "Drop it; its branch is kept"),
        ("comment", "c", "w", "comment", "Comment on the line or file, or edit the comment"),
        ("next_diff", "]", "", "next file", "Go to the next file"),
        ("previous_diff", "[", "", "previous file", "Go to the start of this file, or of the one before"),
        ("next_hunk", "} right", "", "next hunk", "Go to the next hunk"),
        ("previous_hunk", "{ left", "", "previous hunk", "Go to the previous hunk"),
        ("find_file", "f", "", "files", "Find a file by name"),
        ("context", "e", "", "expand", "Show 500 lines around each hunk of this file, or 3 again"),
        ("last_round", "s", "", "last round", "Switch between the whole change and its last round"),
    ),
    *_in(
        "conversation",
        ("unfold_all", "f", "", "unfold all", "Unfold or fold every tool call"),
        ("write_to", "m", "w", "message", "Write to this agent"),
        ("cut_short", "i", "w1", "interrupt", "Interrupt this agent's turn"),
        ("open_subagent", "s", "", "subagent", "Read the subagent that this call started"),
        ("agent_details", "d", "", "details", "Show all of this agent's details"),
    ),
    *_in(
        "reading",
        ("read_on", "space", "", "read on", "Move a page down"),
        ("search", "/", "", "search", "Search, as you type"),
        ("next_match", "n", "", "next match", "Go to the next match"),
        ("previous_match", "N", "", "previous match", "Go to the previous match"),
        ("page_keys", "?", "", "keys", "List this view's keys"),
    ),
    *_in(
        "form",
        ("save", "ctrl+s", "w1", "save", "Save the task, as enter does; a finished one is reopened"),
    ),
    *_in(
        "viewer",
        ("next_file", "right ]", "", "next file", "Go to the next file"),
        ("previous_file", "left [", "", "previous file", "Go to the previous file"),
        ("files", "f", "", "files", "Pick one of the files"),
        ("source", "s", "", "source", "Switch between typeset Markdown and its source"),
        ("edit_file", "e", "w1", "edit", "Open it in $EDITOR"),
        ("open_file", "O", "w1", "open in app", "Open it with the system's opener"),
    ),
    *_in(
        "typing",
        ("send", "enter", "w", "send", "Send"),
        ("newline", "ctrl+j shift+enter", "", "new line", "Start a new line; so does alt+enter"),
        ("editor", "ctrl+g", "", "editor", "Write in $EDITOR"),
        ("earlier", "up", "", "earlier", "On the first line, recall an earlier message"),
        ("later", "down", "", "later", "On the last line, recall a later message"),
        ("stop_reply", "ctrl+x", "w1", "interrupt", "Interrupt the reply"),
    ),
    *_in(
        "menu",
        ("pick", "tab", "", "pick", "Pick the command or file"),
        ("pick_or_send", "enter", "w", "pick", "Pick it or, if it is typed in full, run or send it"),
        ("next_offer", "down ctrl+n", "", "next", "Select the next"),
        ("previous_offer", "up", "", "previous", "Select the one before"),
        ("close_menu", "escape", "", "keep as text", "Close the menu, and keep what is typed as text"),
    ),
    *_in(
        "moving",
        ("down", "j down", "", "down", "Move down"),
        ("up", "k up", "", "up", "Move up"),
        ("page_down", "pagedown ctrl+d", "", "page down", "Move a page down"),
        ("page_up", "pageup ctrl+u", "", "page up", "Move a page up"),
        ("first", "g home", "", "top", "Go to the top"),
        ("last", "G end", "", "end", "Go to the end, and follow a stream again"),
        ("details", "enter", "", "details", "Open details"),
        ("open_pane", "o", "w", "open pane", "Go to the agent's pane; ctrl+q comes back"),
        ("view", "v", "", "view files", "View a task's outputs, or the files that a message names"),
        ("copy", "y", "", "copy", "Copy the text"),
        ("back", "escape", "", "back", "Leave the text box, dialog, filter or zoom"),
    ),
    *_in(
        "anywhere",
        *((name, str(n), "", name, f"Go to {name.title()}") for n, name in enumerate(PANELS, 1)),
        ("next_panel", "tab", "", "next panel", "Go to the next panel"),
        ("previous_panel", "shift+tab", "", "previous panel", "Go to the previous panel"),
        ("filter", "/", "", "filter", "Filter the panel; in a stream, search its whole history"),
        ("zoom", "z", "", "zoom", "Give the panel the whole screen, or take it back"),
        ("alerts", "!", "", "alerts", "List the open alerts"),
        ("grants", "P", "", "grants", "List what is allowed in advance, and revoke it"),
        ("digest", "w", "", "digest", "Show what happened while you were away"),
        ("stop_done", "X", "w1", "shut down done", "Shut down every worker that is done"),
        ("schedules", "S", "", "schedules", "List the schedules, with their last results and next times"),
        ("next_room", ">", "", "next", "With --all, turn the panels to the next room"),
        ("previous_room", "<", "", "previous", "With --all, turn the panels to the room before"),
        ("rooms", "0", "", "rooms", "With --all, choose a room by name"),
        ("sign_in", "L", "", "sign in", "Sign in to a host that is out of reach, with ssh"),
        ("teams", "T", "", "teams", "Open a native team, live or left over"),
        (
            "start_room",
            "U",
            "w1",
            "start the room",
            "Start or resume the room, or apply a changed controlroom.toml",
        ),
        ("doctor", "", "", "doctor", "Doctor: check the set-up"),
        ("add_task", "", "w", "add a task", "Add a task"),
        ("pipeline", "", "w", "run a pipeline", "Run a pipeline"),
        ("theme", "", "", "theme", "Switch between the dark and light themes"),
        ("stop_room", "", "w", "stop the room", "Stop the room, workers first"),
        ("palette", ": ctrl+p", "", "commands", "Find an action by name"),
        ("help", "?", "", "keys", "List the keys"),
        ("clear", "ctrl+c", "1", "clear", "Clear the chat's draft or, with none, leave"),
        ("leave", "q", "", "leave", "Leave; the team keeps working"),
    ),
]


def keymap(rebound: Mapping[str, str] | None = None) -> Keymap:
    """The table with the user's own keys, from `[keys]` in controlroom.toml."""
    return Keymap(ACTIONS, rebound or {})
