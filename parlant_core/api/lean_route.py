"""Routes for the busiest calls.

FastAPI inspects every parameter's annotation again on each request, which costs several times
what these calls themselves do. It still writes their OpenAPI description.
"""

from collections.abc import Callable, Coroutine
from typing import Any, get_origin, get_type_hints

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError


class LeanRoute(APIRoute):
    """For an endpoint that takes path parameters, `request`, and one model: `query` or `body`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        hints = get_type_hints(self.endpoint)
        place = "query" if "query" in hints else "body"
        model: type[BaseModel] = hints[place]
        lists = [n for n, f in model.model_fields.items() if get_origin(f.annotation) is list]

        async def read(request: Request) -> BaseModel:
            if place == "body":
                return model.model_validate_json(await request.body())
            given = request.query_params
            return model.model_validate({**given, **{name: given.getlist(name) for name in lists}})

        async def handle(request: Request) -> Response:
            try:
                arguments = {place: await read(request)}
            except ValidationError as error:
                problems = [e | {"loc": (place, *e["loc"])} for e in error.errors()]
                raise RequestValidationError(problems) from None
            response: Response = await self.endpoint(
                request=request, **request.path_params, **arguments
            )
            return response

        return handle
