"""Runs commands that you cannot fully trust in a local jail, behind a filtering proxy.

    with Sandbox(Policy(allow=["api.example"]), workspace=".") as box:
        print(box.run("make test", timeout=60))
"""
from ._async import AsyncProcess, AsyncSandbox, AsyncScope, AsyncStream
from ._errors import BinaryNotFoundError, ClosedError, CommandError, OutputError, PolicyError, RequestError, SandyNetError, StartError
from ._policy import Policy
from ._program import Availability, available, find_binary
from ._requests import RunOptions
from ._results import Answer, Applied, Change, Denial, Diff, Entry, Output, Question, Result
from ._sync import Process, Sandbox, Scope, Stream, run

__all__ = [
    "Answer", "Applied", "AsyncProcess", "AsyncSandbox", "AsyncScope", "AsyncStream", "Availability", "BinaryNotFoundError", "Change",
    "ClosedError", "CommandError", "Denial", "Diff", "Entry", "Output", "OutputError", "Policy", "PolicyError", "Process", "Question",
    "RequestError", "Result", "RunOptions", "Sandbox", "SandyNetError", "Scope", "StartError", "Stream", "available", "find_binary", "run",
]
