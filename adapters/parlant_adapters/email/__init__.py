"""The email channel: IMAP in, SMTP out."""

try:
    from parlant_adapters.email.channel import EmailChannel
    from parlant_adapters.email.oauth import OAuth2
    from parlant_adapters.email.reading import is_automated, new_text
except ModuleNotFoundError as error:
    _EXTRA = ("aioimaplib", "aiosmtplib", "selectolax", "webencodings")
    if (error.name or "").partition(".")[0] not in _EXTRA:
        raise
    raise ImportError(
        f"The email channel needs {error.name}: pip install 'parlant-channels[email]'"
    ) from error

__all__ = ["EmailChannel", "OAuth2", "is_automated", "new_text"]
