"""Customer routes. Groups also go by `tags`, their name in Parlant 3's client."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import FastAPI, Query
from pydantic import AliasChoices, BaseModel, Field
from starlette.convertors import PathConvertor, register_url_convertor

from mapping_store import customers
from mapping_store.common import Row
from parlant_core.api.backend import Backend
from parlant_core.api.shapes import Body, MetadataChange, Name, Page, PageQuery, utc
from parlant_core.sessions.customer import CustomerKind

_GROUPS = AliasChoices("groups", "tags")


class _AnyText(PathConvertor):
    """A channel's id for a person may hold slashes, and line breaks, at which `path` stops."""

    regex = "(?s:.*)"


register_url_convertor("any_text", _AnyText())


class NewCustomer(Body):
    name: Name
    id: Name | None = None
    metadata: dict[str, Any] | None = None
    groups: list[Name] | None = Field(None, validation_alias=_GROUPS)
    kind: CustomerKind = CustomerKind.REAL


class GroupsChange(BaseModel):
    add: list[Name] | None = None
    remove: list[Name] | None = None


class CustomerChange(Body):
    name: Name | None = None
    metadata: MetadataChange | None = None
    groups: GroupsChange | None = Field(None, validation_alias=_GROUPS)


class CustomerOut(BaseModel):
    id: str
    creation_utc: datetime
    name: str
    kind: CustomerKind
    metadata: dict[str, Any]
    groups: list[str]
    tags: list[str]


def _describe(row: Row) -> CustomerOut:
    return CustomerOut(
        id=row.id,
        creation_utc=utc(row.created_at),
        name=row.name,
        kind=row.kind,
        metadata=row.meta,
        groups=row.groups,
        tags=row.groups,
    )


def add_routes(app: FastAPI, backend: Backend) -> None:
    database = backend.database

    @app.post("/customers", status_code=201, tags=["customers"])
    async def create_customer(body: NewCustomer) -> CustomerOut:
        customer = await backend.directory.create_customer(
            body.name, id=body.id, metadata=body.metadata, groups=body.groups or (), kind=body.kind
        )
        return await read_customer(customer.id)

    @app.get("/customers", tags=["customers"])
    async def list_customers(
        query: Annotated[PageQuery, Query()],
    ) -> list[CustomerOut] | Page[CustomerOut]:
        return query.answer(*await database.run(customers.search, query.paging()), _describe)

    @app.get("/customers/{customer_id:any_text}", tags=["customers"])
    async def read_customer(customer_id: str) -> CustomerOut:
        return _describe(await database.run(customers.read, customer_id))

    @app.patch("/customers/{customer_id:any_text}", tags=["customers"])
    async def update_customer(customer_id: str, body: CustomerChange) -> CustomerOut:
        groups = body.groups or GroupsChange()
        row = await database.run(
            customers.change,
            customer_id,
            name=body.name,
            add_groups=groups.add or (),
            remove_groups=groups.remove or (),
            **(body.metadata or MetadataChange()).as_arguments(),
        )
        return _describe(row)

    @app.delete("/customers/{customer_id:any_text}", status_code=204, tags=["customers"])
    async def delete_customer(customer_id: str) -> None:
        """Also deletes their sessions, attachments, reports and unsent replies."""
        await backend.directory.delete_customer(customer_id)
