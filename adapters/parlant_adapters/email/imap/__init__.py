"""IMAP, from the socket up to a feed of new mail."""
