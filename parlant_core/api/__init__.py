"""The REST API and the event feed."""
