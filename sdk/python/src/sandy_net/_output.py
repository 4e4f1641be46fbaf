"""Keeps a spawned command's output from its arrival until the program reads it."""
from __future__ import annotations

import base64
import codecs
import collections
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from typing import Any

from ._errors import ClosedError
from ._results import Command, Output, Result

# Calls share one pipe, so holding back one command's output would stop them all.
MOST_UNREAD_BYTES = 32 << 20
PIECE_OVERHEAD = 256


class OutputBuffer:
    def __init__(self, command: Command) -> None:
        self.process: int | None = None
        self.ended: Future[None] = Future()
        self.ended.set_running_or_notify_cancel()
        self._command = command
        self._lock = threading.Lock()
        self._pieces: collections.deque[Output] = collections.deque()
        self._size = 0
        self._has_dropped = False
        self._decoders = {stream: codecs.getincrementaldecoder("utf-8")("replace") for stream in ("stdout", "stderr")}
        self._outcome: Mapping[str, Any] | ClosedError | None = None
        self._result: Result | None = None
        self._arrival: Future[None] | None = None

    def add(self, notification: Mapping[str, Any]) -> None:
        stream, raw = notification["stream"], base64.b64decode(notification["data"])
        with self._lock:
            self._append(Output(stream, self._decoders[stream].decode(raw), raw))
        self._wake()

    def end(self, outcome: Mapping[str, Any] | ClosedError) -> None:
        with self._lock:
            for stream in ("stdout", "stderr"):
                if rest := self._decoders[stream].decode(b"", final=True):
                    self._append(Output(stream, rest, b""))
            self._outcome = outcome
        self._wake()
        self.ended.set_result(None)

    def take(self) -> Output | Future[None] | None:
        """The next piece, or a future after which to try again, or None at the end.

        The future carries no data, so a reader that is cancelled loses none.
        """
        with self._lock:
            if self._pieces:
                return self._pop()
            if isinstance(self._outcome, ClosedError):
                raise self._outcome
            if self._outcome is not None:
                return None
            if self._arrival is None:
                self._arrival = Future()
                self._arrival.set_running_or_notify_cancel()
            return self._arrival

    def result(self) -> Result:
        """After the end. It has the output that has not been read."""
        with self._lock:
            if isinstance(self._outcome, ClosedError):
                raise self._outcome
            if self._result is None:
                reply = dict(self._outcome or {})
                reply["truncated"] = reply.get("truncated", False) or self._has_dropped
                stdout, stderr = (b"".join(piece.raw for piece in self._pieces if piece.stream == name) for name in ("stdout", "stderr"))
                self._result = Result.from_reply(reply, self._command, stdout, stderr)
            return self._result

    def _append(self, piece: Output) -> None:
        self._pieces.append(piece)
        self._size += len(piece.raw) + PIECE_OVERHEAD
        while self._size > MOST_UNREAD_BYTES:
            self._pop()
            self._has_dropped = True

    def _pop(self) -> Output:
        piece = self._pieces.popleft()
        self._size -= len(piece.raw) + PIECE_OVERHEAD
        return piece

    def _wake(self) -> None:
        with self._lock:
            arrival, self._arrival = self._arrival, None
        if arrival:
            arrival.set_result(None)
