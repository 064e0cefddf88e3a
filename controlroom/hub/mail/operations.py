"""Operations that send and read mail."""

from dataclasses import dataclass

from controlroom.api import public
from controlroom.api.mail import ChooseChat, NudgeRequest, ReadMessages, Resend, Say, SendMessage, Sent
from controlroom.api.rows import MessageRow
from controlroom.errors import Refused
from controlroom.host import images
from controlroom.hub.callers import Caller
from controlroom.hub.mail.delivery import MailDelivery
from controlroom.hub.mail.outbox import Outbox
from controlroom.hub.mail.reach import require_reachable
from controlroom.hub.storage.store import Store
from controlroom.model.mail import frame
from controlroom.model.records import USER, Message, name_of
from controlroom.model.tool_names import SEND_MESSAGE
from controlroom.model.views import chat_target
from controlroom.rules import routing


@dataclass
class MailOperations:
    store: Store
    outbox: Outbox
    delivery: MailDelivery

    @Say.handler
    def say(self, caller: Caller, request: Say) -> MessageRow:
        if request.to is None:
            if (target := chat_target(self.store.room)) is None:
                live = [a.key for a in self.store.room.agents.values() if a.live and a.parent is None]
                raise Refused(
                    f"Choose whom to talk to: {', '.join(live)}"
                    if live
                    else "There is nobody to talk to. Start the room with `controlroom up`"
                )
            self.store.update(self.store.room.info, chat=target)
            agent = self.store.room.agents[target]
        else:
            agent = self.store.room.find_agent(request.to)
        if not agent.is_member and not (agent.live and "deliver" in agent.can):
            raise Refused(
                f"{agent.name} cannot be reached from here" if agent.live else f"{agent.name} is gone"
            )
        if request.command and not request.text.startswith("/"):
            raise Refused("A command starts with /")
        named = [] if request.command else images.named_in(request.text, agent.cwd)
        message = self.outbox.send(USER, agent.key, "text", request.text)
        return public.message(self.store.update(message, command=request.command, images=named))

    @ChooseChat.handler
    def choose_chat(self, caller: Caller, request: ChooseChat) -> None:
        self.store.update(self.store.room.info, chat=(self.store.room.find_agent(request.agent)).key)

    @SendMessage.handler
    def send_message(self, caller: Caller, request: SendMessage) -> Sent:
        kind = request.kind
        to = request.to
        to = to.strip().removeprefix("@")
        if refusal := routing.refusal(self.store.room, self.store.room.agents[caller.key], to):
            raise Refused(refusal)
        if request.reply_to:
            original = self.store.get("message", request.reply_to)
            if not isinstance(original, Message) or original.to != caller.key:
                raise Refused(
                    f"You were sent no message {request.reply_to!r}. "
                    "Leave reply_to out, or give the header's id"
                )
            kind = "reply"
        sent = self.outbox.send(
            caller.key,
            to,
            kind,
            request.text,
            summary=request.summary or "",
            reply_to=request.reply_to or None,
        )
        result: Sent = {"id": sent.id, "to": to, "state": sent.state}
        if sent.state == "held":
            result["note"] = f"This does not wake {to}, who sees it with their next turn"
        elif why := routing.why_down(self.store.room, self.store.room.agents[to]):
            result["note"] = f"It waits: {why}"
        return result

    @ReadMessages.handler
    def read_messages(self, caller: Caller, request: ReadMessages) -> str:
        if request.id is None:
            texts = [frame(m) for m in self.delivery.take_mail(caller.key)]
            if any(
                m.to == caller.key and m.unread and m.sender != USER
                for m in self.store.room.messages.values()
            ):
                texts.append("Mail is on its way to you, and comes by itself.")
            return "\n\n".join(texts) or "No unread mail."
        message = self.store.get("message", request.id)
        if not isinstance(message, Message) or caller.key not in (message.sender, message.to):
            raise Refused(f"You have no message {request.id!r}")
        self.delivery.receipt(caller.key, [request.id], "read")
        return frame(message, whole=True)

    @NudgeRequest.handler
    def nudge_request(self, caller: Caller, request: NudgeRequest) -> None:
        asked = self.store.room.messages.get(request.id)
        if asked is None or asked.kind != "request":
            raise Refused(f"Message {request.id} is not a request that waits for an answer")
        self.outbox.tell(
            require_reachable(self.store.room, self.store.room.agents.get(asked.to)).key,
            f"{name_of(asked.sender)} still waits for your answer to {request.id} ({asked.summary}). "
            f"Answer with {SEND_MESSAGE}, reply_to={request.id}.",
        )

    @Resend.handler
    def resend(self, caller: Caller, request: Resend) -> None:
        message = self.store.record("message", request.id)
        if not isinstance(message, Message) or not message.routed or message.state != "failed":
            raise Refused(f"Message {request.id} is not one that controlroom failed to deliver")
        state = routing.resting_state(
            require_reachable(self.store.room, self.store.room.agents.get(message.to)),
            message.sender,
            message.kind,
        )
        self.store.update(message, state=state, why="", attempts=0, attempted_at=None)
