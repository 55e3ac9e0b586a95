"""Collects text into lines the way a browser lays it out."""

from parlant_adapters.email.reading.mime import MAX_LINES, UnreadableMail

_MAX_QUOTE_MARKS = 10
_MAX_LABEL_PIECES = 100
_MAX_LABEL_CHARS = 2_000


class Writer:
    def __init__(self) -> None:
        self.quote_depth = 0
        self.bullet = ""
        self.signature_follows = False
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._line_start = 0
        self._last_text = ""

    @property
    def position(self) -> int:
        return len(self._pieces)

    def written_since(self, position: int) -> str:
        """The start of what was written from there on."""
        pieces = self._pieces[position : position + _MAX_LABEL_PIECES]
        return "".join(piece[:_MAX_LABEL_CHARS] for piece in pieces).strip()

    def write(self, text: str, *, keep_lines: bool = False) -> None:
        if keep_lines:
            if len(self._lines) + text.count("\n") > MAX_LINES:
                raise UnreadableMail(f"the mail has more than {MAX_LINES:,} lines")
            *whole_lines, text = text.split("\n")
            for line in whole_lines:
                self._pieces.append(line)
                self.break_line()
        self._pieces.append(text)

    def break_line(self) -> None:
        self._add(" ".join(self._take().split()))

    def end_line(self, *, gap: bool) -> None:
        """End the line if one is begun, and with `gap` leave one empty line after it."""
        # A no-break space is how editors keep an empty paragraph open.
        if (line := self._take()).strip(" \t\r\n"):
            self._add(" ".join(line.split()))
        if gap and self._last_text:
            self._add("")

    def text(self) -> str:
        self.end_line(gap=False)
        return "\n".join(self._lines).strip("\n")

    def _take(self) -> str:
        start, self._line_start = self._line_start, len(self._pieces)
        return "".join(self._pieces[start:])

    def _add(self, line: str) -> None:
        marks = ">" * min(self.quote_depth, _MAX_QUOTE_MARKS) + " " * bool(self.quote_depth)
        if line:
            # The mailer's own signature box is written as the delimiter of plain text.
            if line == "--" and self.signature_follows:
                line = "-- "
            elif self.signature_follows and self._last_text.strip() == "--":
                self._lines[-1] = marks + "-- "
            elif self.signature_follows:
                self._lines.append(marks + "-- ")
            line, self.bullet, self.signature_follows = self.bullet + line, "", False
        self._lines.append(marks + line)
        self._last_text = line
