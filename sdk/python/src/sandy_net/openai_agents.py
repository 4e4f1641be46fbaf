"""The OpenAI Agents SDK: an executor for its `ShellTool`."""
from __future__ import annotations

from dataclasses import dataclass

from ._async import AsyncScope
from ._errors import needs_extra
from ._results import Result, join_lines
from ._sync import Scope, both_ways
from ._toolbox import SECONDS, TEXT_BYTES, run_for_model, seconds

with needs_extra("openai-agents"):
    from agents import ShellCallOutcome, ShellCommandOutput, ShellCommandRequest, ShellResult

__all__ = ["SandboxExecutor"]


def shell_output(command: str, result: Result) -> ShellCommandOutput:
    outcome = ShellCallOutcome("timeout") if result.timed_out else ShellCallOutcome("exit", result.status)
    return ShellCommandOutput(result.stdout, join_lines(result.notes(), result.stderr), outcome, command)


@dataclass(frozen=True)
class SandboxExecutor:
    """For `ShellTool(executor=...)`. Denials and their fixes are at the start of each command's `stderr`."""

    box: Scope | AsyncScope
    timeout: float = SECONDS
    max_output: int = TEXT_BYTES

    async def __call__(self, request: ShellCommandRequest) -> ShellResult:
        action, scope = request.data.action, both_ways(self.box)[1]
        outputs = []
        for command in action.commands:
            result = await run_for_model(scope, command, seconds((action.timeout_ms or 0) / 1000, self.timeout), self.max_output)
            outputs.append(shell_output(command, result))
            if result.timed_out:  # the next command may count on what this one did not finish
                break
        return ShellResult(outputs)
