"""A channel written in any language: signed JSON in, signed JSON out."""

from parlant_adapters.webhook.channel import WebhookChannel

__all__ = ["WebhookChannel"]
