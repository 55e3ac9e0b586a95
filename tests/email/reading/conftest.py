import pytest

from parlant_adapters.email.reading import parse, read_body


@pytest.fixture
def mail():
    """Writes a raw mail. Underscores in a header's name stand for hyphens; None leaves it out."""

    def write(body="Where is my order?", media_type="text/plain; charset=utf-8", **headers):
        headers = {
            "From": "Ann Lee <ann@example.com>",
            "Subject": "Re: Teapot",
            "Content_Type": media_type,
            **headers,
        }
        lines = [f"{name.replace('_', '-')}: {text}\n" for name, text in headers.items() if text]
        content = body if isinstance(body, bytes) else body.encode()
        return "".join(lines).encode() + b"\n" + content

    return write


@pytest.fixture
def read(mail):
    return lambda *body, **headers: read_body(parse(mail(*body, **headers)))
