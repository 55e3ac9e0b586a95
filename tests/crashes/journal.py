"""What workers tell the harness. Each fact is one appending write, so a kill cannot tear it."""

import json


class Journal:
    def __init__(self, path):
        self._path = path
        path.touch()

    def write(self, kind, value):
        with self._path.open("ab", buffering=0) as file:
            file.write(f"{json.dumps([kind, value])}\n".encode())

    def read(self, kind):
        start = f'["{kind}",'
        lines = self._path.read_text().split("\n")[:-1]
        return [json.loads(line)[1] for line in lines if line.startswith(start)]
