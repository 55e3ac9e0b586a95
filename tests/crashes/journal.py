"""What workers tell the harness. Each fact is one appending write, so a kill cannot tear it."""

import json
from collections import defaultdict


class Journal:
    def __init__(self, path):
        self._path = path
        self._position, self._facts = 0, defaultdict(list)
        path.touch()

    def __reduce__(self):
        return Journal, (self._path,)

    def write(self, kind, value):
        with self._path.open("ab", buffering=0) as file:
            file.write(f"{json.dumps([kind, value])}\n".encode())

    def read(self, kind):
        with self._path.open("rb") as file:
            file.seek(self._position)
            for line in filter(lambda line: line.endswith(b"\n"), file):
                self._position += len(line)
                found, value = json.loads(line)
                self._facts[found].append(value)
        return self._facts[kind]
