"""Starts a jail with the library's safe defaults, and hands its notifications to the program's callbacks."""
from __future__ import annotations

import os
import queue
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from ._channel import Channel, Jail, Waiter
from ._connection import Connection, Reply, log
from ._errors import ClosedError, PolicyError, SandyNetError, StartError
from ._policy import Policy, as_word
from ._program import command_line
from ._requests import Path
from ._results import Answer, Denial, Question

PROTOCOL = 1


@dataclass(frozen=True)
class Launch:
    policy: Policy | None
    workspace: Path | None
    launcher: Sequence[str] | None
    binary: Path | None
    on_question: Callable[[Question], Any] | None
    on_denial: Callable[[Denial], Any] | None

    def full_policy(self) -> Policy:
        policy = Policy() if self.policy is None else self.policy
        if not isinstance(policy, Policy):
            raise PolicyError(f"expected a Policy, not {type(policy).__name__}. Write Policy(allow=[...])")
        workspace = policy.workspace if self.workspace is None else self.workspace
        if workspace is not None and not self.launcher and as_word("workspace", workspace):
            workspace = os.path.abspath(os.path.expanduser(workspace))
        # A configuration file must not turn the jail off.
        return replace(policy, workspace=workspace, if_unavailable=policy.if_unavailable or "fail",
                       ask=policy.ask or self.on_question is not None)


class Callbacks:
    """They run on threads of their own, so that they can take their time, and can use the sandbox."""

    def __init__(self, launch: Launch) -> None:
        self._on_question, self._on_denial = launch.on_question, launch.on_denial
        self._denials: queue.SimpleQueue[Denial | None] = queue.SimpleQueue()

    def __call__(self, connection: Connection, method: str, params: Reply) -> None:
        if method == "denial" and self._on_denial:
            self._denials.put(Denial.from_record(params))
        elif method == "question" and self._on_question:
            threading.Thread(target=self._ask, args=(connection, self._on_question, Question.from_record(params)), daemon=True).start()

    def start(self, connection: Connection) -> None:
        if self._on_denial:
            threading.Thread(target=self._report, args=(self._on_denial,), daemon=True).start()
            connection.ended.add_done_callback(lambda _: self._denials.put(None))

    def _report(self, on_denial: Callable[[Denial], Any]) -> None:
        for denial in iter(self._denials.get, None):
            try:
                on_denial(denial)
            except Exception:
                log.exception("on_denial failed")

    @staticmethod
    def _ask(connection: Connection, on_question: Callable[[Question], Any], question: Question) -> None:
        answer: object = "no"
        try:
            given = on_question(question)
            if isinstance(given, bool):
                answer = "once" if given else "no"
            elif given is None or given in get_args(Answer):
                answer = given
            else:
                raise ValueError(f"expected one of {', '.join(get_args(Answer))}, but got {given!r}")
        except Exception:
            log.exception("on_question failed, so the answer is no")
        try:
            if answer is not None:
                connection.request("answer", {"host": question.host, "id": question.id, "answer": answer}).result()
        except ClosedError:
            pass
        except SandyNetError as error:
            log.warning("the answer of on_question about %s was refused: %s", question.host, error)


async def open_jail(launch: Launch, wait: Waiter, policy: Policy | None = None) -> Channel:
    policy = policy or launch.full_policy()
    cwd = None if launch.launcher or not policy.workspace else os.fspath(policy.workspace)
    callbacks = Callbacks(launch)
    connection = Connection(command_line(["serve", *policy.arguments()], launch.launcher, launch.binary), cwd, callbacks)
    try:
        callbacks.start(connection)
        channel = Channel(Jail(connection, policy), wait)
        status = await channel.call("status", {})
        if status.get("protocol") != PROTOCOL:
            raise StartError(f"sandy-net {status.get('version')} speaks protocol {status.get('protocol')}, and this library {PROTOCOL}. "
                             "Install both from one release")
        if policy.level is None and status["level"] in ("standard", "permissive"):
            # A configuration file has lowered the level. Always passing one would override a file that raises it.
            await wait(connection.close())
            return await open_jail(launch, wait, replace(policy, level="private"))
        channel.jail.name = status.get("name", "unjailed")
        return await channel.narrowed({"no_network": True}) if policy.no_network else channel
    except BaseException:
        connection.close()
        raise
