"""How much model work a turn gets."""

from enum import IntEnum


class Effort(IntEnum):
    MIN = 0
    LOW = 1
    MEDIUM = 2
    HIGH = 3
    MAX = 4
