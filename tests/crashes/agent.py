"""A worker's model and its one tool."""

import asyncio
import secrets

import parlant_core as p
from parlant_core.models.chat import ModelReply, ToolCall
from tests.crashes import wording

_OWN_CALL = "own-"
_PAUSE_SECONDS = 0.1


class ForgetfulModel:
    """Names every unanswered question in its reply.

    It ignores the tool calls of an interrupted turn and makes them again, so only the engine
    stands between a crash and a second refund.
    """

    name = "forgetful"

    def __init__(self, trap, journal):
        self._trap = trap
        self._journal = journal

    async def complete(self, request, on_text=None):
        if not request.tools:
            return ModelReply("Earlier questions were answered.")  # A summary of a long session.
        self._trap.reach("model: asked")
        questions, results = _unanswered(request.messages)
        await asyncio.sleep(_PAUSE_SECONDS)
        for question in questions:
            if question.endswith("refund") and question not in results:
                return ModelReply("", [ToolCall("refund", {"order": question}, _OWN_CALL)])
        for question, result in results.items():
            self._journal.write("unknown" if "unknown" in result else "refunded", question)
        paragraphs = wording.paragraphs(secrets.token_hex(5), questions)
        for count in range(1, len(paragraphs) + 1) if on_text else ():
            await on_text("\n\n".join(paragraphs[:count]))
            await asyncio.sleep(_PAUSE_SECONDS)
            self._trap.reach("model: streaming")
        self._trap.reach("model: answered")
        return ModelReply("\n\n".join(paragraphs))


def _unanswered(messages):
    questions, results = [], {}
    for message in messages:
        if message.role == "assistant" and not message.calls:
            questions = []
        elif message.role == "user":
            # The last one: a session's first message may quote the thread before it.
            questions += wording.QUESTION.findall(message.text)[-1:]
        elif message.role == "tool" and message.calls[0].id == _OWN_CALL:
            results[message.calls[0].arguments["order"]] = message.text
    return questions, results


def refund_tool(trap, journal):
    @p.tool
    async def refund(order: str) -> p.ToolResult:
        """Pay an order back."""
        trap.reach("tool: started")
        journal.write("paid", order)
        await asyncio.sleep(_PAUSE_SECONDS)
        trap.reach("tool: took effect")
        return p.ToolResult("paid")

    return refund
