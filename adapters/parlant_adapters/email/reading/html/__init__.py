"""An HTML body as the text that a person sees."""

from parlant_adapters.email.reading.html.budget import HtmlBudget
from parlant_adapters.email.reading.html.text import render

__all__ = ["HtmlBudget", "render"]
