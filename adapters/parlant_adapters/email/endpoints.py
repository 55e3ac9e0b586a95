"""Server URLs, and how each connection is protected."""

from dataclasses import dataclass
from enum import Enum
from urllib.parse import urlsplit

from parlant_core import SetupError
from parlant_core.adapter_kit import is_loopback


class Security(Enum):
    TLS = "TLS"
    STARTTLS = "STARTTLS"
    OPTIONAL = "loopback, TLS not required"


@dataclass(frozen=True)
class Endpoint:
    host: str
    port: int
    security: Security

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def imap_endpoint(url: str) -> Endpoint:
    scheme, host, port = _split(url, "imap_url (EMAIL_IMAP_URL)", ("imaps", "imap"))
    if scheme == "imaps":
        return Endpoint(host, port or 993, Security.TLS)
    if not is_loopback(host):
        raise SetupError(
            f"imap:// would send the password to {host} in clear text, which is accepted on "
            f"loopback only. Set imap_url (EMAIL_IMAP_URL) to imaps://{host}."
        )
    return Endpoint(host, port or 143, Security.OPTIONAL)


def smtp_endpoint(url: str) -> Endpoint:
    schemes = ("smtps", "smtp", "smtp+starttls")
    scheme, host, port = _split(url, "smtp_url (EMAIL_SMTP_URL)", schemes)
    if scheme == "smtps":
        return Endpoint(host, port or 465, Security.TLS)
    if port == 465:
        # Each side would wait for the other to speak first.
        raise SetupError(
            f"Port 465 starts with TLS. Set smtp_url (EMAIL_SMTP_URL) to smtps://{host}."
        )
    if scheme == "smtp" and is_loopback(host):
        return Endpoint(host, port or 587, Security.OPTIONAL)
    return Endpoint(host, port or 587, Security.STARTTLS)


def _split(url: str, setting: str, schemes: tuple[str, ...]) -> tuple[str, str, int | None]:
    # No message repeats the URL, which may hold a password.
    if "@" in url:
        raise SetupError(f"{setting} must not hold a login. Use username and password for that.")
    try:
        parts = urlsplit(url.strip())
        if parts.scheme in schemes and parts.hostname and not parts.path.strip("/"):
            return parts.scheme, parts.hostname, parts.port
    except ValueError:
        pass
    forms = " or ".join(f"{scheme}://host[:port]" for scheme in schemes[:2])
    raise SetupError(f"{setting} must have the form {forms}.")
