"""Posts, edits and deletes replies, and uploads their files."""

import logging
from collections.abc import Sequence

from parlant_adapters.slack import mrkdwn
from parlant_adapters.slack.api import Api, BadToken, Refused
from parlant_core import File, markdown
from parlant_core.adapter_kit import without_files
from parlant_core.channels import Address, Receipt, Rejected, Reply, RetryLater

logger = logging.getLogger(__name__)

# chat.update takes 4,000. Bytes are the strictest count, and the rest is for an operator's name.
_MAX_BYTES = 3_750
_MAX_NAME_CHARS = 40
_METADATA_TYPE = "agent_reply"


def split(text: str) -> Sequence[str]:
    return markdown.split(text, lambda part: len(mrkdwn.render(part).encode()) <= _MAX_BYTES)


async def send(api: Api, reply: Reply) -> Receipt:
    try:
        if reply.attachments:
            try:
                return await _upload(api, reply.address, reply.attachments)
            except Rejected as refusal:
                logger.warning("Sending a reply without its files: %s", refusal)
                reply = without_files(reply)
        return await _post(api, reply)
    except BadToken as error:
        logger.error("Replies are on hold. %s", error)
        raise
    except Refused as error:
        if error.code != "missing_scope":
            raise
        logger.error("Replies are on hold. %s", error)
        raise RetryLater(60, str(error)) from None


async def edit(api: Api, ts: str, reply: Reply) -> None:
    # Unlike a post, an edit is by default parsed as if someone had typed it, @here and all.
    channel = reply.address["channel"]
    await api.write("chat.update", channel=channel, ts=ts, text=_text(reply), parse="none")


async def delete(api: Api, ts: str, address: Address) -> None:
    try:
        await api.write("chat.delete", channel=address["channel"], ts=ts)
    except Refused as error:
        if error.code != "message_not_found":
            raise


def _text(reply: Reply) -> str:
    # The start of a streamed reply can be markup alone, and Slack refuses an empty message.
    text = mrkdwn.render(reply.text).strip() or "…"
    if not reply.operator:
        return text
    name = " ".join(reply.operator.split())[:_MAX_NAME_CHARS]
    return f"*{mrkdwn.literal(name)}:*\n{text}"


async def _post(api: Api, reply: Reply) -> Receipt:
    posted = await api.write(
        "chat.postMessage",
        channel=reply.address["channel"],
        thread_ts=reply.address.get("thread_ts"),
        text=_text(reply),
        unfurl_links=False,
        unfurl_media=False,
        metadata={"event_type": _METADATA_TYPE, "event_payload": {"key": reply.key}},
    )
    return Receipt(posted["ts"])


async def _upload(api: Api, address: Address, files: Sequence[File]) -> Receipt:
    if empty := [file.filename for file in files if not file.content]:
        raise Rejected(f"Slack does not take empty files: {', '.join(empty)}")
    uploads = [{"filename": f.filename, "title": f.filename, "file": f.content} for f in files]
    await api.attempt(
        "the file upload",
        lambda: api.client.files_upload_v2(
            file_uploads=uploads, channel=address["channel"], thread_ts=address.get("thread_ts")
        ),
    )
    return Receipt()
