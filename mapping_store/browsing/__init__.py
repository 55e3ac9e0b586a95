"""What the console reads. SQLite runs these on the engine's thread, so each does bounded work."""

from mapping_store.browsing.clauses import UNDELIVERED
from mapping_store.browsing.overview import MAX_COUNT, counts, recent_labels, summaries
from mapping_store.browsing.records import Transcript, deliveries, transcript
from mapping_store.browsing.search import NEWEST, Filter, Position, scan

__all__ = [
    "MAX_COUNT",
    "NEWEST",
    "UNDELIVERED",
    "Filter",
    "Position",
    "Transcript",
    "counts",
    "deliveries",
    "recent_labels",
    "scan",
    "summaries",
    "transcript",
]
