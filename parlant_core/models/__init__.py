"""Chat models and the routes to them."""

from parlant_core.models.choice import configured_model

__all__ = ["configured_model"]
