"""What the API and a remote channel process must agree on. It imports no web framework."""

MAX_NAME_CHARS = 500
MAX_TITLE_CHARS = 2000

STORE_HEADER = "Parlant-Store"
"""On a new session and on a 404: the id of the database that answered."""
