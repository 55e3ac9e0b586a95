from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from parlant_adapters.email.reading import (
    UnreadableMail,
    addresses,
    automation_of,
    header_text,
    parse,
    read_body,
)

HEADER_PIECES = (
    "\nFrom: |\nSubject: |\nList-Id: |\nContent-Type: |\nContent-Transfer-Encoding: |base64"
    "|uuencode|quoted-printable|\nContent-Disposition: attachment|; filename*=|; filename*0*="
    "|; charset=|; charset*=|; boundary=b|; format=flowed|utf-7|utf-16|idna|''|%ff|=?utf-8?b?"
    '|=?utf-7?q?+2AA-?=|?=|Re: |Fwd: |<|>|(|"|,|:|;|@|a|\n '
)
BODY_PIECES = (
    "\n|\n\n|\n--b\n|\n--b--\n|Content-Type: text/html\n\n|Content-Type: message/rfc822\n\n"
    "|> |-- |____|On 3 May 2027 at 10:15, |<a@b.example>| wrote:|From: |Sent: |To: |Subject: "
    "|Thanks,|Ann Lee|-----Original Message-----|Sent from my iPhone|<p |<a href=|<ol start="
    "|<li>|</ol>|<blockquote>|<style>|</style>|<img src=data:image/png;base64,|<svg>|<pre>"
    '|style=|color:|font-size:|rgb(|1e9|#fff|.a|*|{|}|[|)|:not(|\\|&#xD800;|>|"|,|;| |0|²'
    "|\xa0"
)
MEDIA_TYPES = [
    "text/plain",
    "text/html",
    "message/rfc822",
    "message/delivery-status",
    "multipart/digest; boundary=b",
    "multipart/alternative; boundary=b",
]


def soup(pieces, length):
    piece = st.sampled_from(pieces.encode().split(b"|"))
    return st.lists(piece | piece | st.binary(max_size=4), max_size=length).map(b"".join)


@settings(max_examples=300, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.sampled_from(MEDIA_TYPES), soup(HEADER_PIECES, 15), soup(BODY_PIECES, 40))
def test_any_bytes_give_storable_text_or_a_refusal(media_type, headers, content):
    try:
        message = parse(b"Content-Type: %b%b\n\n%b" % (media_type.encode(), headers, content))
        body = read_body(message)
    except UnreadableMail:
        return
    texts = [body.new_text, body.quoted, header_text(message, "Subject")]
    texts += [str(automation_of(message)), *(file.filename for file in body.files)]
    texts += [text for mailbox in addresses(message, "From") for text in mailbox]
    assert b"\0" not in "".join(texts).encode()
