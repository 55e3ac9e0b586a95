"""The OpenAPI schema as one page, with no script and nothing loaded from elsewhere."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from fastapi import FastAPI
from fastapi.responses import HTMLResponse

_STYLE = """
:root { color-scheme: light dark }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
details { border-top: 1px solid #8884; padding: .4rem 0 }
summary { cursor: pointer }
td { padding: .1rem 1rem .1rem 0; vertical-align: top }
"""
_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
_CONSTRAINTS = ("default", "minimum", "maximum", "maxLength")


def add_routes(app: FastAPI) -> None:
    @app.get("/docs", include_in_schema=False)
    async def show_docs() -> HTMLResponse:
        return HTMLResponse("\n".join(_page(app.openapi())), headers=_POLICY)


def _page(schema: dict[str, Any]) -> Iterator[str]:
    title = escape(f"{schema['info']['title']} {schema['info']['version']}")
    yield f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
    yield f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
    yield f'<h1>{title}</h1><p>The same as <a href="openapi.json">OpenAPI JSON</a>.</p>'
    by_tag: dict[str, list[str]] = {}
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            by_tag.setdefault(operation["tags"][0], []).extend(_call(method, path, operation))
    for tag, lines in by_tag.items():
        yield f"<h2>{escape(tag.capitalize())}</h2>"
        yield from lines
    yield "<h2>Shapes</h2>"
    for name, shape in schema["components"]["schemas"].items():
        yield f'<h3 id="{escape(name)}">{escape(name)}</h3>'
        if "properties" not in shape:
            yield f"<p>{_type(shape)}</p>"
            continue
        required = shape.get("required", ())
        yield _table(
            _field(field, about, field in required) for field, about in shape["properties"].items()
        )


def _call(method: str, path: str, operation: dict[str, Any]) -> Iterator[str]:
    yield f"<details><summary><code><b>{method.upper()}</b> {escape(path)}</code> "
    yield f"{escape(operation['summary'])}</summary>"
    yield f"<p>{escape(operation.get('description', ''))}</p>"
    rows = [
        _field(f"{given['name']} ({given['in']})", given["schema"], given.get("required", False))
        for given in operation.get("parameters", ())
    ]
    bodies = {"body": operation.get("requestBody", {})} | operation["responses"]
    for label, body in bodies.items():
        rows += [_field(label, kind["schema"], False) for kind in body.get("content", {}).values()]
    yield f"{_table(rows)}</details>"


def _table(rows: Iterable[str]) -> str:
    return f"<table>{''.join(rows)}</table>"


def _field(name: str, schema: dict[str, Any], required: bool) -> str:
    notes = ["Required."] * required + [schema.get("description", "")]
    notes += [f"{key}: {schema[key]}." for key in _CONSTRAINTS if key in schema]
    cells = (f"<code>{escape(name)}</code>", _type(schema), escape(" ".join(notes)))
    return f"<tr><td>{'<td>'.join(cells)}"


def _type(schema: dict[str, Any]) -> str:
    if "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"<code>{escape(value)}</code>" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    return escape(str(schema.get("type", "any")))
