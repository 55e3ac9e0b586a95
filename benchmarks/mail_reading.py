"""Times the mail reader on ordinary and awkward mails, each at 1 KB, 2 MB and 20 MB.

    python benchmarks/mail_reading.py [NAME...]

Reading is linear if no row grows much more than tenfold between its last two columns.
"""

import base64
import sys
import time
from collections.abc import Callable

from parlant_adapters.email.reading import UnreadableMail, automation_of, parse, read_body

SIZES = {"1 KB": 1_000, "2 MB": 2_000_000, "20 MB": 20_000_000}
SENTENCE = "The parcel came on Monday, but the lid of the teapot was cracked in two.\n"
HEADING = "Is it on its way?\n\nOn Mon, 3 May 2027 at 10:15, Shop <help@shop.example> wrote:\n"


def mail(body: str, media_type: str = "text/plain", subject: str = "Re: Teapot") -> bytes:
    headers = f"From: Ann <ann@example.com>\nSubject: {subject}\nContent-Type: {media_type}\n"
    return f"{headers}\n{body}".encode()


def fill(unit: str, size: int) -> str:
    return unit * max(1, size // len(unit))


def html(body: str) -> bytes:
    return mail(body, "text/html")


def with_attachment(size: int) -> bytes:
    content = base64.encodebytes(bytes(size * 3 // 4)).decode()
    file = f"Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n{content}"
    return mail(f"--b\n\n{SENTENCE}--b\n{file}--b--\n", "multipart/mixed; boundary=b")


def nested_mime(size: int) -> bytes:
    levels = (
        f"--{n}\nContent-Type: multipart/mixed; boundary={n + 1}\n\n" for n in range(size // 60)
    )
    return mail("".join(levels), "multipart/mixed; boundary=0")


MAILS: dict[str, Callable[[int], bytes]] = {
    "plain text": lambda size: mail(fill(SENTENCE, size)),
    "quoted history": lambda size: mail(HEADING + fill("> " + SENTENCE, size)),
    "inline answers": lambda size: mail(HEADING + fill(f"> {SENTENCE}Yes, it was.\n", size)),
    "attachment": with_attachment,
    "html": lambda size: html(fill(f'<p style="color:#333">{SENTENCE * 4}</p>', size)),
    "one long line": lambda size: mail(fill("On 3 May, a@b <", size)),
    "near attributions": lambda size: mail(fill("On 3 May 2027 at 10:15 I told you this:\n", size)),
    "near header blocks": lambda size: mail(fill("To: the shop in the high street\n", size)),
    "near signatures": lambda size: mail(fill("Thanks,\nAnn Lee\n\nBo Chan\n", size)),
    "empty lines": lambda size: mail("Hello" + fill("\n", size // 25) + "there"),
    "nested html": lambda size: html(fill("<div>", size) + "Hello"),
    "html attributes": lambda size: html(f"<p {' '.join(f'a{n}' for n in range(size // 8))}>Hi"),
    "style sheet": lambda size: html(f"<style>{fill('p b{color:red}', size)}</style><p>Hi"),
    "nested mime": nested_mime,
    "long subject": lambda size: mail("Hello", subject=fill("=?utf-8?q?a?= ", size // 25)),
}


def timed(raw: bytes) -> str:
    started = time.process_time()
    outcome = ""
    try:
        message = parse(raw)
        automation_of(message)
        read_body(message)
    except UnreadableMail:
        outcome = "refused "
    return f"{outcome}{(time.process_time() - started) * 1000:,.1f}"


def main() -> None:
    timed(MAILS["html"](1_000))
    print(f"{'CPU ms':20}" + "".join(f"{label:>18}" for label in SIZES))
    for name in sys.argv[1:] or MAILS:
        print(f"{name:20}" + "".join(f"{timed(MAILS[name](size)):>18}" for size in SIZES.values()))


if __name__ == "__main__":
    main()
