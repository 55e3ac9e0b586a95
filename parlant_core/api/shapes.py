"""What the routes' requests and responses share."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, TypeVar

import pydantic_core
from fastapi import HTTPException, Response
from pydantic import BaseModel, Field, model_validator

from mapping_store.common import Paging, Row
from parlant_core.api.protocol import MAX_NAME_CHARS, MAX_TITLE_CHARS

T = TypeVar("T")
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARS, pattern=r"^[^\x00]*$")]
Title = Annotated[str, Field(max_length=MAX_TITLE_CHARS, pattern=r"^[^\x00]*$")]
Wait = Annotated[float, Field(ge=0, le=3600, description="Seconds to wait; 0 answers at once.")]


class Body(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _is_portable_json(cls, data: Any) -> Any:
        """Python reads NaN and lone surrogates, which could be stored but never sent back."""
        try:
            pydantic_core.from_json(json.dumps(data), allow_inf_nan=False)
        except (TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"the body is not a portable JSON object: {error}") from None
        return data


class MetadataChange(BaseModel):
    set: dict[str, Any] | None = None
    unset: list[str] | None = None

    def as_arguments(self) -> dict[str, Any]:
        return {"set_meta": self.set, "unset_meta": self.unset or ()}


class PageQuery(BaseModel):
    """With a `limit`, the answer is a page. Without one it is a bare list."""

    limit: int | None = Field(None, ge=1, le=1000)
    cursor: str | None = None
    sort: Literal["asc", "desc"] = "asc"

    def paging(self) -> Paging:
        after = None
        if self.cursor:
            created, _, id = self.cursor.partition("~")
            try:
                after = float(created), id
            except ValueError:
                raise HTTPException(
                    422, "The cursor is not one that this server gave out."
                ) from None
        # One row more tells whether another page follows.
        return Paging(self.limit and self.limit + 1, after, self.sort == "desc")

    def answer(
        self, rows: Sequence[Row], total: int, describe: Callable[[Row], T]
    ) -> list[T] | Page[T]:
        items = [describe(row) for row in rows[: self.limit]]
        if not self.limit:
            return items
        last = rows[self.limit - 1] if len(rows) > self.limit else None
        cursor = f"{last.created_at!r}~{last.id}" if last else None
        return Page(items=items, total_count=total, has_more=bool(last), next_cursor=cursor)


class Page(BaseModel, Generic[T]):
    items: list[T]
    total_count: int
    has_more: bool
    next_cursor: str | None


def utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def as_json(content: Any, status: int = 200) -> Response:
    """Skips FastAPI's second validation of what we built ourselves."""
    return Response(pydantic_core.to_json(content), status, media_type="application/json")
