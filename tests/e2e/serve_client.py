"""A client of `sandy-net serve`. It checks each message, and each request that succeeds, against the published schema."""
import functools
import itertools
import json
import os
import select
import subprocess
from pathlib import Path

import jsonschema

from box import SANITIZER_EXIT
from world import PATIENCE

SCHEMA = json.loads((Path(__file__).parents[2] / "docs/serve.schema.json").read_text())


@functools.cache
def validator(name):
    return jsonschema.Draft202012Validator({"$defs": SCHEMA["$defs"], "$ref": f"#/$defs/{name}"})


def line_of(method, id=1, /, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode() + b"\n"


class Server:
    """Leaving the `with` block ends its input, and expects it to exit with 0."""

    def __init__(self, box, *options, under=(), **more):
        self.errors = box.folder / f"serve{len(box.processes)}.err"
        with open(self.errors, "w") as errors:
            self.process = box.spawn([*under, "sandy-net", "serve", *options], stdin=subprocess.PIPE, text=False, errors=None,
                                     **{"stderr": errors, **more})
        self.numbers = itertools.count(1)
        self.requests, self.answers, self.notifications = {}, {}, []
        self.unread = bytearray()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        print(self.errors.read_text())
        assert failure or self.end() == 0, self.errors.read_text()

    def end(self):
        self.process.stdin.close()
        return self.await_exit()

    def await_exit(self):
        while self.receive():
            pass
        assert self.process.wait(PATIENCE) != SANITIZER_EXIT, self.errors.read_text()
        return self.process.returncode

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def start(self, method, /, **params):
        number = next(self.numbers)
        self.requests[number] = (method, params)
        self.write(line_of(method, number, **params))
        return number

    def receive(self):
        """The next message, or None at the end."""
        searched = 0
        while (end := self.unread.find(b"\n", searched)) < 0:
            searched = len(self.unread)
            assert select.select([self.process.stdout], [], [], PATIENCE)[0], "serve says nothing"
            if not (more := os.read(self.process.stdout.fileno(), 1 << 20)):
                return None
            self.unread += more
        message = json.loads(self.unread[:end].decode("ascii"))
        del self.unread[:end + 1]
        validator("notification" if "method" in message else "failure" if "error" in message else "response").validate(message)
        if "method" in message:
            self.notifications.append(message)
            return message
        self.answers[message["id"]] = message
        if "result" in message and message["id"] in self.requests:
            method, params = self.requests[message["id"]]
            validator(f"{method}.params").validate({name: value for name, value in params.items() if value is not None})
            validator(f"{method}.result").validate(message["result"])
        return message

    def answer(self, number):
        while number not in self.answers:
            assert self.receive(), self.errors.read_text()
        return self.answers.pop(number)

    def result(self, number):
        answer = self.answer(number)
        assert "result" in answer, answer
        return answer["result"]

    def call(self, method, /, **params):
        return self.result(self.start(method, **params))

    def error(self, number):
        """Its `data`, with the code and the message."""
        answer = self.answer(number)
        assert "error" in answer, answer
        return {**answer["error"], **answer["error"]["data"]}

    def refusal(self, method, /, **params):
        return self.error(self.start(method, **params))

    def run(self, command, **params):
        return self.call("exec", command=command, **params)

    def ok(self, command, **params):
        result = self.run(command, **params)
        assert result["status"] == 0, result
        return result["stdout"]

    def spawn(self, command, **params):
        return self.call("spawn", command=command, **params)["process"]

    def heard(self, method, **wanted):
        return [each["params"] for each in self.notifications if each["method"] == method and wanted.items() <= each["params"].items()]

    def await_notification(self, method, **wanted):
        while not (found := self.heard(method, **wanted)):
            assert self.receive(), self.errors.read_text()
        return found[0]

    def output(self, process, stream="stdout"):
        return "".join(each["data"] for each in self.heard("output", process=process, stream=stream))

    def await_output(self, process, text):
        while text not in self.output(process):
            assert not self.heard("exit", process=process), self.output(process) + self.output(process, "stderr")
            assert self.receive(), self.errors.read_text()
