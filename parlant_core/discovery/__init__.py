"""Local ranking of rules against a message, for agents with more rules than fit a prompt."""
