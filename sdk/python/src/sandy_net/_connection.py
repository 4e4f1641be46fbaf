"""One `sandy-net serve` process, and the JSON-RPC spoken with it.

Three threads serve its three streams, so no caller ever blocks on a pipe. A request is a future, on which a thread can
block and a task can wait. Cancelling the future ends the request's command.
"""
from __future__ import annotations

import atexit
import collections
import contextlib
import errno
import itertools
import json
import logging
import os
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import IO, Any

from ._errors import BinaryNotFoundError, ClosedError, PolicyError, RequestError, SandyNetError, StartError
from ._output import OutputBuffer
from ._results import Denial, denial_lines, join_lines

Reply = dict[str, Any]
Listener = Callable[["Connection", str, Reply], None]

LARGEST_REQUEST = 16 << 20
SECONDS_TO_END = 60  # the check after a run may have a large tree to search
log = logging.getLogger("sandy_net")
connections: set[Connection] = set()


def encode(method: str, params: Mapping[str, Any], id: int | None = None) -> bytes:
    """Refuses what the server could not read, since its error would then name no request."""
    message = {"jsonrpc": "2.0", "method": method, "params": params, **({} if id is None else {"id": id})}
    try:
        line = json.dumps(message, ensure_ascii=False, allow_nan=False).encode() + b"\n"
    except (TypeError, ValueError) as error:
        raise RequestError(f"cannot send this {method} request: {error}") from error
    if len(line) > LARGEST_REQUEST:
        raise RequestError(f"this {method} request is over 16 MiB. Pass large input through write_file, or spawn and send")
    return line


def error_from(reply: Mapping[str, Any]) -> SandyNetError:
    data = reply.get("data") or {}
    if data.get("kind") == "ended":
        return ClosedError(f"{reply['message']}. Start a new sandbox")
    if data.get("kind") == "refused":
        return PolicyError(reply["message"])
    denials = tuple(map(Denial.from_record, data.get("denials", ())))
    error = RequestError(join_lines(reply["message"], *denial_lines(denials)))
    error.code, error.errno, error.denials = reply.get("code"), getattr(errno, data.get("errno", ""), None), denials
    return error


def settle(future: Future[Reply], outcome: Reply | SandyNetError) -> bool:
    """False if the caller has stopped waiting."""
    if not future.set_running_or_notify_cancel():
        return False
    if isinstance(outcome, SandyNetError):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)
    return True


class Connection:
    def __init__(self, command: Sequence[str], cwd: str | None, listener: Listener) -> None:
        try:
            # In a session of its own, Ctrl-C reaches only the program, which then decides about the jail.
            self._process = subprocess.Popen(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                             start_new_session=True)
        except OSError as error:
            if cwd and error.filename == cwd:
                raise StartError(f"cannot use the workspace {cwd}: {error.strerror}") from error
            if error.errno in (errno.ENOENT, errno.EACCES, errno.ENOEXEC):
                raise BinaryNotFoundError(f"cannot run {command[0]}: {error.strerror}") from error
            raise StartError(f"cannot run {command[0]}: {error.strerror}") from error
        self._listener = listener
        self._lock = threading.Lock()
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[Future[Reply], OutputBuffer | None]] = {}
        self._buffers: dict[int, OutputBuffer] = {}
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._notices: collections.deque[str] = collections.deque(maxlen=200)
        self._has_answered = False
        self._why_closed: str | None = None
        self.ended: Future[int] = Future()
        self.ended.set_running_or_notify_cancel()  # one waiter must not cancel it for the others
        connections.add(self)
        self._notice_thread = self._start(self._read_notices, self._process.stderr)
        self._start(self._write, self._process.stdin)
        self._start(self._read, self._process.stdout)

    def request(self, method: str, params: Mapping[str, Any], output: OutputBuffer | None = None) -> Future[Reply]:
        """`output` gets the notifications of the process that the request spawns."""
        future: Future[Reply] = Future()
        id = next(self._ids)
        line = encode(method, params, id)
        with self._lock:
            if self._why_closed:
                raise (ClosedError if self._has_answered else StartError)(self._why_closed)
            self._pending[id] = future, output
            self._outbox.put(line)
        future.add_done_callback(lambda done: self.notify("cancel", id=id) if done.cancelled() else None)
        return future

    def notify(self, method: str, **params: Any) -> None:
        """A request without an answer. It takes no lock, so a finalizer may call it."""
        self._outbox.put(encode(method, params))

    def end_input(self) -> None:
        """Ends the jail, and takes no lock either."""
        self._outbox.put(None)

    def close(self) -> Future[int]:
        with self._lock:
            self._why_closed = self._why_closed or "the sandbox is closed. Start a new one"
            pending = list(self._pending)
        for id in pending:  # which would otherwise delay the end
            self.notify("cancel", id=id)
        self.end_input()
        return self.ended

    def leave_to_parent(self) -> None:
        """After a fork. With the child's copies of the pipes open, the jail would outlive its program."""
        self._lock = threading.Lock()
        self._why_closed = "this sandbox belongs to the parent process. Start a new one after the fork"
        self._pending = {}
        self.ended = Future()
        self.ended.set_result(0)
        with open(os.devnull, "r+b") as nothing:
            for stream in (self._process.stdin, self._process.stdout, self._process.stderr):
                if stream and not stream.closed:
                    os.dup2(nothing.fileno(), stream.fileno(), inheritable=False)

    @staticmethod
    def _start(work: Callable[[IO[bytes]], None], stream: IO[bytes] | None) -> threading.Thread:
        thread = threading.Thread(target=work, args=(stream,), name="sandy-net", daemon=True)
        thread.start()
        return thread

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:  # the reader reports why the server has gone
            while (line := self._outbox.get()) is not None:
                stream.write(line)
                stream.flush()
        with contextlib.suppress(Exception):
            self.ended.result(SECONDS_TO_END)
        self._process.kill()

    def _read_notices(self, stream: IO[bytes]) -> None:
        """Until the jail is up they are held back, since they may be the text of a `StartError`."""
        with stream:
            for line in stream:
                notice = line.decode(errors="replace").rstrip()
                with self._lock:
                    self._notices.append(notice)
                    is_up = self._has_answered
                if is_up:
                    log.warning("%s", notice)

    def _read(self, stream: IO[bytes]) -> None:
        fault = None
        try:
            with stream:
                for line in stream:
                    self._receive(line)
        except Exception as error:
            fault = f"cannot understand the server: {error!r}"
            self._process.kill()
        self._finish(fault)

    def _receive(self, line: bytes) -> None:
        if not self._has_answered:
            if not line.startswith(b"{"):  # a remote shell's greeting
                self._notices.append(line.decode(errors="replace").rstrip())
                return
            self._release_notices()
        if not line.endswith(b"\n"):  # the server was killed as it wrote
            return
        message = json.loads(line)
        if "method" in message:
            self._receive_notification(message["method"], message.get("params", {}))
        elif message["id"] is not None:
            self._receive_answer(message)
        else:  # The server could not read one of the requests, and cannot say which.
            for id in list(self._pending):
                self.notify("cancel", id=id)
                self._receive_answer({**message, "id": id})

    def _release_notices(self) -> None:
        with self._lock:
            self._has_answered = True
            held = list(self._notices)
            self._notices.clear()
        for notice in held:
            log.warning("%s", notice)

    def _receive_answer(self, message: Reply) -> None:
        with self._lock:
            future, output = self._pending.pop(message["id"], (None, None))
        if future is None:
            return
        if "error" in message:
            settle(future, ClosedError(self._why_closed) if self._why_closed else error_from(message["error"]))
            return
        if output:  # here, because the process's first output may be the next line
            output.process = message["result"]["process"]
            self._buffers[message["result"]["process"]] = output
        if not settle(future, message["result"]) and output:
            self.notify("signal", process=output.process, signal="KILL")

    def _receive_notification(self, method: str, params: Reply) -> None:
        if method not in ("output", "exit"):
            self._listener(self, method, params)
        elif output := self._buffers.get(params["process"]):
            if method == "output":
                output.add(params)
            else:
                self._buffers.pop(params["process"]).end(params)

    def _finish(self, fault: str | None) -> None:
        self.end_input()
        status = self._process.wait()
        self._notice_thread.join(5)  # a launcher's own background process may keep the pipe open
        with self._lock:
            said = join_lines(fault, *self._notices)
            if self._has_answered:
                why = self._why_closed or join_lines(f"the jail has ended, with status {status}. Start a new sandbox", said[-1000:])
            else:
                why = said or f"sandy-net exited with status {status} before the jail was up"
            self._why_closed = why
            pending, self._pending = self._pending, {}
        for future, _ in pending.values():
            settle(future, (ClosedError if self._has_answered else StartError)(why))
        for output in self._buffers.values():
            output.end(ClosedError(why))
        connections.discard(self)
        self.ended.set_result(status)


@atexit.register
def close_all() -> None:
    """Waits, so that the check after each run is done when the program is."""
    for ended in [connection.close() for connection in list(connections)]:
        ended.result()


def leave_all_to_parent() -> None:
    while connections:
        connections.pop().leave_to_parent()


os.register_at_fork(after_in_child=leave_all_to_parent)
