"""long_log.py FILE RECORDS: writes a made-up audit log with valid chains, in runs of 10,000 records."""
import hashlib
import json
import random
import sys
import time

RUN_LENGTH = 10000


def events(choose):
    while True:
        host = f"host{choose.randrange(500)}.pkg.test"
        who = {"pid": choose.randrange(2, 9999), "exe": choose.choice(["/usr/bin/node", "/usr/bin/curl", "/usr/lib/git-core/git-remote-https"])}
        if choose.random() < 0.1:
            yield {"kind": "net", "verdict": "deny", "host": host, "port": 443, "via": "connect", "reason": "not-allowed",
                   "detail": "not on the allowlist", "fix": f"--allow {host}", **who}
        where = {"host": host, "port": 443, "addr": "203.0.113.10", "via": "connect", "rule": "*.pkg.test", **who}
        yield {"kind": "net", "verdict": "allow", "op": "open", **where}
        yield {"kind": "net", "verdict": "allow", "op": "close", **where, "bytes_up": choose.randrange(9999),
               "bytes_down": choose.randrange(9999999), "ms": 40}


def write(path, count):
    traffic = events(random.Random(1))
    with open(path, "w") as log:
        for index in range(count):
            run, place = divmod(index, RUN_LENGTH)
            if place == 0:
                link, event = "", {"kind": "run", "op": "start", "number": run + 1}
            else:
                event = {"kind": "run", "op": "end", "status": 0} if place == RUN_LENGTH - 1 else next(traffic)
            stamp = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(1790000000 + index // 10))
            line = json.dumps({"v": 1, "ts": stamp, "run": f"{run:08x}" * 2, **event, "seq": place + 1}, separators=(",", ":"))[:-1]
            link = hashlib.sha256((link + line).encode()).hexdigest()[:32]
            log.write(f'{line},"hash":"{link}"}}\n')


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]))
