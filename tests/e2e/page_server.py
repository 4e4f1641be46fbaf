"""`sandy-net ui`, and made-up logs for it to show."""
import hashlib
import http.client
import json
import signal
import time
from urllib.parse import urlsplit

from box import finish
from world import PATIENCE, wait_for

START = 1790000000  # 2026-09-21 14:13:20 UTC


class PageServer:
    def __init__(self, box, arguments):
        self.process = box.spawn(["sandy-net", "ui", *arguments])
        self.url = self.process.stdout.readline().strip()
        assert self.url, finish(self.process).stderr
        self.parts = urlsplit(self.url)

    def ask(self, target, body=None, **headers):
        connection = http.client.HTTPConnection(self.parts.netloc, timeout=PATIENCE)
        connection.request("POST" if body else "GET", target, body and json.dumps(body), headers)
        return connection.getresponse()

    def get(self, path):
        return json.load(self.ask(f"{path}?{self.parts.query}"))

    def settled_state(self):
        """Once all that there is has been read."""
        return wait_for(lambda: not ((state := self.get("/state"))["reading"] or state["searching"]) and state, "the log to be read")

    def stop(self):
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            assert finish(self.process).returncode == 0


def run_id(number):
    return f"{number:08x}" * 2


def made_run(number, *events, ends=True, **start):
    """The lines of a run, with a valid chain."""
    events = [{"kind": "run", "op": "start", "number": number, "name": f"jail{number}", "project": "/p", "command": "sh", **start},
              *events, *[{"kind": "run", "op": "end", "status": 0}] * ends]
    link, lines = "", []
    for index, event in enumerate(events):
        stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(START + 60 * number + index // 100))
        line = json.dumps({"v": 1, "ts": stamp, "run": run_id(number), **event, "seq": index + 1}, separators=(",", ":"))[:-1]
        link = hashlib.sha256((link + line).encode()).hexdigest()[:32]
        lines.append(f'{line},"hash":"{link}"}}\n')
    return "".join(lines)


def denial(host, **more):
    return {"kind": "net", "verdict": "deny", "host": host, "port": 443, "reason": "not-allowed", "fix": f"--allow {host}", **more}


def connection(host, up=1, down=1, **more):
    both = {"kind": "net", "verdict": "allow", "host": host, "port": 443, **more}
    return [{**both, "op": "open"}, {**both, "op": "close", "bytes_up": up, "bytes_down": down}]


def started(pid, ppid, exe, **more):
    return {"kind": "exec", "verdict": "allow", "pid": pid, "ppid": ppid, "exe": exe, **more}


def save(box, text, name="made.log"):
    (box.work / name).write_text(text)
    box.world.give_to_user(box.work / name)
    return name
