"""Helpers for testing an agent or a channel without a language model."""

from parlant_core.testing.running import converse, eventually, serving
from parlant_core.testing.scripted import ScriptedModel, call

__all__ = ["ScriptedModel", "call", "converse", "eventually", "serving"]
