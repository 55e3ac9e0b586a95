"""Customers, sessions and events, as a program sees them."""
