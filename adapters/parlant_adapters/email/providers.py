"""What is known about Gmail, Microsoft 365 and Fastmail."""

from dataclasses import dataclass

from parlant_adapters.email.addressing import domain_of
from parlant_adapters.email.authentication import Trust
from parlant_core import SetupError


@dataclass(frozen=True, kw_only=True)
class Provider:
    name: str
    imap_url: str
    smtp_url: str
    imap_hosts: tuple[str, ...]
    domains: tuple[str, ...]
    trust: Trust
    files_sent_mail: bool
    """Whether mail sent over SMTP appears in the Sent folder by itself."""
    login_advice: str


GMAIL = Provider(
    name="gmail",
    imap_url="imaps://imap.gmail.com",
    smtp_url="smtps://smtp.gmail.com",
    imap_hosts=("imap.gmail.com", "imap.googlemail.com"),
    domains=("gmail.com", "googlemail.com"),
    trust=Trust("mx.google.com"),
    files_sent_mail=True,
    login_advice="Gmail takes an app password or OAuth2, not the account's own password.",
)
MICROSOFT = Provider(
    name="microsoft365",
    imap_url="imaps://outlook.office365.com",
    smtp_url="smtp://smtp.office365.com:587",
    imap_hosts=("outlook.office365.com", "outlook.office.com", "imap-mail.outlook.com"),
    domains=("onmicrosoft.com", "outlook.com", "hotmail.com", "live.com"),
    trust=Trust("mx.microsoft.com", may_omit_id=True),
    files_sent_mail=True,
    login_advice="Microsoft 365 needs OAuth2, with IMAP and Authenticated SMTP on for the mailbox.",
)
FASTMAIL = Provider(
    name="fastmail",
    imap_url="imaps://imap.fastmail.com",
    smtp_url="smtps://smtp.fastmail.com",
    imap_hosts=("imap.fastmail.com", "mail.messagingengine.com"),
    domains=("fastmail.com", "fastmail.fm"),
    trust=Trust("messagingengine.com", several_headers=True),
    files_sent_mail=False,
    login_advice="Fastmail takes an app password with IMAP and SMTP access.",
)
PROVIDERS = (GMAIL, MICROSOFT, FASTMAIL)


def named(name: str) -> Provider:
    for provider in PROVIDERS:
        if provider.name == "".join(name.lower().split()):
            return provider
    choices = ", ".join(provider.name for provider in PROVIDERS)
    raise SetupError(
        f"provider (EMAIL_PROVIDER) is {name!r}; the choices are {choices}. "
        "For any other host, set imap_url and smtp_url instead."
    )


def of_address(address: str) -> Provider | None:
    domain = "." + domain_of(address).lower()
    return next((p for p in PROVIDERS if any(domain.endswith(f".{d}") for d in p.domains)), None)


def of_imap_host(host: str) -> Provider | None:
    return next((provider for provider in PROVIDERS if host in provider.imap_hosts), None)
