"""Text that reads the same on every chat platform."""

from collections.abc import Iterable
from dataclasses import replace

from parlant_core import markdown
from parlant_core.channels import Reply


def transcript(said: Iterable[tuple[object, str]], customer: object, bot: object) -> str:
    """Speakers and their words, as context for one customer.

    Anyone can take any name, so the others go unnamed. Further lines are indented, so that none
    can pass for another speaker's.
    """
    labels = {customer: "This customer", bot: "You"}
    lines = []
    for speaker, text in said:
        if text:
            label = labels.setdefault(speaker, f"Participant {len(labels) - 1}")
            lines.append(f"{label}: " + "\n  ".join(text.splitlines()))
    return "\n".join(lines)


def quoted(heading: str, text: str) -> str:
    """Someone else's words inside a message, such as a forward."""
    return "\n> ".join([f"{heading}:", *text.splitlines()])


def is_command(words: str, command: str) -> bool:
    """One that is copied from a manual keeps its code formatting."""
    return words.strip("`").casefold() == command.strip("`").casefold()


def without_files(reply: Reply) -> Reply:
    """What to send in place of files that the platform refuses."""
    names = markdown.escape(", ".join(file.filename[:100] for file in reply.attachments))
    return replace(reply, text=f"{reply.text}\n\n(Could not attach {names}.)", attachments=())
