"""The path from a sandbox or a delegate to its jail, and the two ways to wait on it.

Each call is written once, as a coroutine. With `wait_in_thread` it never suspends, so `complete` runs it without a loop.
"""
from __future__ import annotations

import weakref
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ._connection import Connection, Reply
from ._output import OutputBuffer
from ._policy import Policy

T = TypeVar("T")
Waiter = Callable[[Future[Any]], Awaitable[Any]]


async def wait_in_task(future: Future[T]) -> T:
    import asyncio  # here, since it would double the time that importing the library takes

    return await asyncio.wrap_future(future)


async def wait_in_thread(future: Future[T]) -> T:
    try:
        return future.result()
    except BaseException:  # such as KeyboardInterrupt
        future.cancel()
        raise


def complete(call: Coroutine[Any, Any, T]) -> T:
    try:
        call.send(None)
    except StopIteration as end:
        result: T = end.value
        return result
    raise AssertionError("a blocking call was suspended")


class Jail:
    """Ends when nothing refers to it any longer. The connection's threads do not."""

    def __init__(self, connection: Connection, policy: Policy) -> None:
        self.connection = connection
        self.policy = policy
        self.name = ""
        weakref.finalize(self, connection.end_input).atexit = False


class Narrowed:
    """A scope in the server, which is released when nothing refers to it."""

    def __init__(self, connection: Connection, number: int, narrowings: tuple[Mapping[str, Any], ...]) -> None:
        self.number = number
        self.narrowings = narrowings
        weakref.finalize(self, connection.notify, "release", scope=number).atexit = False


@dataclass(frozen=True)
class Channel:
    jail: Jail
    wait: Waiter
    scope: Narrowed | None = None

    @property
    def narrowings(self) -> tuple[Mapping[str, Any], ...]:
        return self.scope.narrowings if self.scope else ()

    async def call(self, method: str, params: Mapping[str, Any], output: OutputBuffer | None = None) -> Reply:
        given = {name: value for name, value in params.items() if value is not None}
        reply: Reply = await self.wait(self.jail.connection.request(method, given, output))
        return reply

    async def call_in_scope(self, method: str, params: Mapping[str, Any], output: OutputBuffer | None = None) -> Reply:
        return await self.call(method, {**params, "scope": self.scope.number if self.scope else None}, output)

    async def narrowed(self, narrowing: Mapping[str, Any]) -> Channel:
        reply = await self.call_in_scope("delegate", narrowing)
        return replace(self, scope=Narrowed(self.jail.connection, reply["scope"], (*self.narrowings, narrowing)))
