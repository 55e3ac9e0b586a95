"""Channels in a process of their own, answered by a server that they reach over HTTP."""
