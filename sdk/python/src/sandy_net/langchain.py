"""LangChain: tools for an agent, and an execution policy for `ShellToolMiddleware`."""
from __future__ import annotations

import contextlib
import functools
import os
import subprocess
import threading
from collections.abc import Callable, Coroutine, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from ._async import AsyncScope
from ._channel import complete
from ._errors import StartError, needs_extra
from ._policy import Policy, as_words
from ._program import find_binary
from ._results import Answer, Denial, Question, denial_lines
from ._sync import Sandbox, Scope, both_ways
from ._toolbox import SECONDS, TEXT_BYTES, Toolbox

with needs_extra("langchain"):
    from langchain.agents.middleware._execution import BaseExecutionPolicy  # its public modules export only the subclasses
    from langchain_core.tools import BaseTool, StructuredTool, ToolException

__all__ = ["SandboxExecutionPolicy", "sandbox_tools"]


def blocking(tool: Callable[..., Coroutine[Any, Any, str]]) -> Callable[..., str]:
    @functools.wraps(tool)
    def call(*arguments: Any, **keywords: Any) -> str:
        return complete(tool(*arguments, **keywords))

    return call


def sandbox_tools(box: Scope | AsyncScope, *, timeout: float = SECONDS, max_output: int = TEXT_BYTES) -> list[BaseTool]:
    """`run_command`, `read_file`, `write_file` and `list_dir`, for `create_agent(tools=...)`. They serve `invoke` and `ainvoke`."""
    in_thread, in_task = both_ways(box)
    twins = zip(*(Toolbox(scope, ToolException, timeout, max_output).tools() for scope in (in_thread._twin, in_task)))
    return [StructuredTool.from_function(blocking(tool), coroutine, handle_tool_error=True) for tool, coroutine in twins]


def report_denial(errors: IO[bytes], denial: Denial) -> None:
    with contextlib.suppress(OSError, ValueError):  # the shell has ended
        for line in denial_lines([denial]):
            errors.write(f"{line}\n".encode())


def close_after(shell: subprocess.Popen[str], box: Sandbox, errors: IO[bytes]) -> None:
    shell.wait()
    box.close()
    errors.close()


@dataclass
class SandboxExecutionPolicy(BaseExecutionPolicy):
    """For `ShellToolMiddleware(execution_policy=...)`. Each shell gets a jail of its own in the middleware's workspace.

    Denials appear among the shell's errors. The jail ends with the shell, or with the program.
    """

    policy: Policy = field(default_factory=Policy)
    on_question: Callable[[Question], Answer | bool] | None = None

    def spawn(self, *, workspace: Path, env: Mapping[str, str], command: Sequence[str]) -> subprocess.Popen[str]:
        # The middleware needs a real process with pipes, so the shell enters the sandbox through `sandy-net exec`.
        policy = replace(self.policy, env=as_words("env", self.policy.env or ()) + as_words("env", env))
        narrowing = ["--no-network"] if policy.no_network else []
        with contextlib.ExitStack() as on_failure:
            reading, writing = os.pipe()
            shown = on_failure.enter_context(open(reading, encoding="utf-8", errors="replace"))
            errors = on_failure.enter_context(open(writing, "wb", buffering=0))
            box = on_failure.enter_context(Sandbox(policy, workspace=workspace, on_question=self.on_question,
                                                   on_denial=functools.partial(report_denial, errors)))
            status = box.status()
            if not status["jailed"]:
                raise StartError("no jail can run here. To run the shell without one, give the middleware LangChain's HostExecutionPolicy")
            shell = subprocess.Popen([find_binary(), "exec", f"--jail={status['name']}", *narrowing, "--", *command],
                                     cwd=workspace, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors,
                                     encoding="utf-8", errors="replace", bufsize=1, start_new_session=True)
            on_failure.pop_all()
        shell.stderr = shown
        threading.Thread(target=close_after, args=(shell, box, errors), daemon=True).start()
        return shell
