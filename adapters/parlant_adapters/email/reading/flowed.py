"""Rejoins the soft line breaks of format=flowed text (RFC 3676)."""


def unflow(text: str, *, delete_space: bool) -> str:
    pieces: list[str] = []
    flowing_depth = None
    for line in text.split("\n"):
        content = line.lstrip(">")
        depth = len(line) - len(content)
        content = content.removeprefix(" ")
        is_delimiter = content == "-- "
        if depth != flowing_depth or is_delimiter or not content:
            pieces.append("\n" + ">" * depth + " " * bool(depth))
        flows = content.endswith(" ") and not is_delimiter
        pieces.append(content[:-1] if flows and delete_space else content)
        flowing_depth = depth if flows else None
    return "".join(pieces)[1:]
