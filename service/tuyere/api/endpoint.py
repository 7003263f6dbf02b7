"""Calls a route's function with the arguments that its signature asks for.

FastAPI works that out anew for each request, which takes longer than most routes do. Here it is
worked out once, as a list of steps. A parameter is the `Request`, a `Depends`, or a value from the
path or the query; routes read their own bodies.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from fastapi import Request, params
from fastapi.concurrency import run_in_threadpool
from pydantic import TypeAdapter, ValidationError

from tuyere_models.core.errors import InputError


class _Step(NamedTuple):
    function: Callable[..., Any]
    arguments: list[int]  # the steps whose results it takes
    is_awaited: bool


_REQUEST = 0  # the result before those of the steps


class Endpoint:
    """As in FastAPI, dependencies run first, in their order and once each.

    So a key is checked before any value. A function that is not `async` runs in a thread.
    """

    def __init__(
        self, function: Callable[..., Any], dependencies: Sequence[Any], path_names: Sequence[str]
    ) -> None:
        self._path_names = path_names
        self._steps: list[_Step] = []
        self._places: dict[Callable[..., Any], int] = {}
        for each in dependencies:
            self._add_call(each.dependency)
        self._add_call(function)

    async def __call__(self, request: Request) -> Any:
        results: list[Any] = [request]
        for function, arguments, is_awaited in self._steps:
            result = function(*map(results.__getitem__, arguments))
            results.append(await result if is_awaited else result)
        return results[-1]

    def _add(self, function: Callable[..., Any], places: list[int], is_awaited: bool) -> int:
        self._steps.append(_Step(function, places, is_awaited))
        return len(self._steps)

    def _add_call(self, function: Callable[..., Any]) -> int:
        if function not in self._places:
            parameters = inspect.signature(function).parameters.values()
            ordered = sorted(parameters, key=lambda each: not _dependency(each))
            places = {each.name: self._add_parameter(each) for each in ordered}
            arguments = [places[each.name] for each in parameters]
            is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
            called = function if is_async else partial(run_in_threadpool, function)
            self._places[function] = self._add(called, arguments, is_awaited=True)
        return self._places[function]

    def _add_parameter(self, parameter: inspect.Parameter) -> int:
        if parameter.annotation is Request:
            return _REQUEST
        if dependency := _dependency(parameter):
            return self._add_call(dependency)
        read = _reader(parameter, is_in_path=parameter.name in self._path_names)
        return self._add(read, [_REQUEST], is_awaited=False)


def _parts(parameter: inspect.Parameter) -> tuple[Any, Any]:
    """Its type, and the `Depends`, `Path` or `Query` that annotates it."""
    if get_origin(parameter.annotation) is not Annotated:
        return parameter.annotation, params.Query()
    kind, source = get_args(parameter.annotation)
    return kind, source


def _dependency(parameter: inspect.Parameter) -> Callable[..., Any] | None:
    _, source = _parts(parameter)
    return source.dependency if isinstance(source, params.Depends) else None


def _reader(parameter: inspect.Parameter, is_in_path: bool) -> Callable[[Request], Any]:
    kind, source = _parts(parameter)
    if not isinstance(source, params.Path | params.Query):
        raise TypeError(f"a route cannot be given the parameter {parameter}")
    name, default = source.alias or parameter.name, parameter.default
    is_list = any(get_origin(each) is list for each in (kind, *get_args(kind)))
    limited: Any = Annotated[kind, *source.metadata] if source.metadata else kind
    validate = TypeAdapter(limited).validator.validate_python

    def read(request: Request) -> Any:
        if is_in_path:
            text = request.scope["path_params"][name]
        elif request.scope["query_string"] and name in (query := request.query_params):
            text = query.getlist(name) if is_list else query[name]
        elif default is parameter.empty:
            raise InputError(f"{name}: Field required", name)
        else:
            return default
        try:
            return validate(text)
        except ValidationError as error:
            raise InputError(f"{name}: {error.errors()[0]['msg']}", name) from None

    return read
