"""deepagents: a sandbox back end. Its file tools run `python3` in the jail."""
from __future__ import annotations

import errno

from ._async import AsyncScope
from ._errors import PolicyError, RequestError, needs_extra
from ._results import Result, join_lines
from ._sync import Scope, both_ways
from ._toolbox import CAPTURED_BYTES, SECONDS, seconds

with needs_extra("deepagents"):
    from deepagents.backends.protocol import ExecuteResponse, FileDownloadResponse, FileUploadResponse
    from deepagents.backends.sandbox import BaseSandbox

__all__ = ["SandboxBackend"]

FILE_ERRORS: dict[int | None, str] = {
    errno.ENOENT: "file_not_found",
    errno.EACCES: "permission_denied",
    errno.EPERM: "permission_denied",
    errno.EROFS: "permission_denied",
    errno.EISDIR: "is_directory",
    errno.ENOTDIR: "invalid_path",
    errno.ENAMETOOLONG: "invalid_path",
}


def file_error(error: RequestError | PolicyError) -> str:
    """A denial keeps its words, which have the fix."""
    return str(error) if isinstance(error, PolicyError) or error.denials else FILE_ERRORS.get(error.errno, str(error))


def response(result: Result) -> ExecuteResponse:
    """deepagents parses the output of its own scripts, so a plain success gets nothing added."""
    additions = join_lines(result.stderr, result.notes())
    return ExecuteResponse(join_lines(result.stdout, additions) if additions else result.stdout, result.status, result.truncated)


class SandboxBackend(BaseSandbox):
    """For `create_deep_agent(backend=...)`. The agent's file tools and its `execute` all work in the jail."""

    def __init__(self, box: Scope | AsyncScope, *, timeout: float = SECONDS) -> None:
        self._box, self._async_box = both_ways(box)
        self._timeout = timeout

    @property
    def id(self) -> str:
        return self._async_box._channel.jail.name

    def execute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        try:
            return response(self._box.run(command, timeout=seconds(timeout, self._timeout), max_output=CAPTURED_BYTES))
        except (RequestError, PolicyError) as error:
            return ExecuteResponse(f"[error] {error}", 125)

    async def aexecute(self, command: str, *, timeout: int | None = None) -> ExecuteResponse:
        """Unlike the inherited one, which uses a thread, cancelling this ends the command."""
        try:
            return response(await self._async_box.run(command, timeout=seconds(timeout, self._timeout), max_output=CAPTURED_BYTES))
        except (RequestError, PolicyError) as error:
            return ExecuteResponse(f"[error] {error}", 125)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._box.write_file(path, content)
        except (RequestError, PolicyError) as error:
            return FileUploadResponse(path, file_error(error))
        return FileUploadResponse(path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path, self._box.read_bytes(path))
        except (RequestError, PolicyError) as error:
            return FileDownloadResponse(path, error=file_error(error))
