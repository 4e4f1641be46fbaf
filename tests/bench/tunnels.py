"""Bulk, new connections and memory. The minimal relay of relay.c shows the floor of each speed."""
import base64
import re
from urllib.parse import unquote

from stage import BULK_BYTES, PROXY, Shell, compare, cpu_seconds, kibibytes, report

DOWNLOAD = "curl -fsS -o/dev/null -w '%{speed_download}\\n'"
OWN_PROXY = f"{PROXY} ${{http_proxy##*:}} web.test:80"


def download(shell, arguments, proxy=None, costs=None):
    def measure():
        before = proxy and cpu_seconds(proxy)
        speed = float(shell.say(f"{DOWNLOAD} {arguments}")) / 2**20
        if proxy:
            costs.append((cpu_seconds(proxy) - before) * 2**30 / BULK_BYTES)
        return speed
    return measure


def bulk(stage):
    bare, jail, srt = Shell(stage), stage.jail(), stage.srt_jail()
    (haproxy, port), costs = stage.peer("haproxy"), {"haproxy": [], "sandy-net CONNECT": [], "sandy-net capture": []}
    download(bare, "web.test/bulk")()  # the first one fills the page cache
    compare("One download of 1 GiB", "MiB/s", {
        "direct": download(bare, "web.test/bulk"),
        "haproxy": download(bare, f"{PROXY}:{port}/bulk", haproxy, costs["haproxy"]),
        "minimal relay": download(bare, f"{PROXY}:{stage.peer('relay')[1]}/bulk"),
        "sandy-net CONNECT": download(jail, "-p web.test/bulk", jail.process, costs["sandy-net CONNECT"]),
        "sandy-net capture": download(jail, "--noproxy '*' web.test/bulk", jail.process, costs["sandy-net capture"]),
        **{name: download(bare, f"-px {PROXY}:{stage.peer(name)[1]} web.test/bulk") for name in ("squid", "tinyproxy")},
        "srt": download(srt, "-p -r 0-99999999 web.test/bulk")})
    report("The proxy's CPU time for 1 GiB", "s", costs)
    for shell in (bare, jail, srt):
        shell.close()


def connections(stage):
    def rate(shell, target, count=4000):
        return lambda: float(shell.say(f"load fetch {count} {target}"))

    bare, jail, srt = Shell(stage), stage.jail(), stage.srt_jail()
    login = base64.b64encode(unquote(re.search("//(.*)@", srt.say("echo $http_proxy"))[1]).encode()).decode()
    ruled = {count: stage.jail("--allow", ",".join(f"*.h{n}.test" for n in range(count))) for count in (500, 5000)}
    compare("New connections, 32 at once, captured", "/s", {
        "haproxy": rate(bare, f"{PROXY} {stage.peer('haproxy')[1]}"), "sandy-net": rate(jail, "web.test 80"),
        "minimal relay": rate(bare, f"{PROXY} {stage.peer('relay')[1]}")})
    compare("The same by CONNECT", "/s", {
        "tinyproxy": rate(bare, f"{PROXY} {stage.peer('tinyproxy')[1]} web.test:80"), "sandy-net": rate(jail, OWN_PROXY),
        **{f"the same with {count} rules": rate(shell, OWN_PROXY) for count, shell in ruled.items()},
        "minimal relay": rate(bare, f"{PROXY} {stage.peer('CONNECT relay')[1]} web.test:80"),
        "srt": rate(srt, f"{OWN_PROXY} 'Proxy-Authorization: Basic {login}'", 400)})
    for shell in (bare, jail, srt, *ruled.values()):
        shell.close()


def memory(stage):
    if not stage.world.is_root:
        return print("\nMemory is left out: only root can see it in a process that is not dumpable")

    def held(proxy, shell, count, target):
        before = kibibytes(proxy)
        shell.say(f"load hold {count} {target}")
        grown = kibibytes(proxy) - before
        shell.close()
        return grown / count

    def own(count):
        jail = stage.jail()
        jail.say(f"load fetch 32 {OWN_PROXY}")
        return held(jail.process, jail, count, OWN_PROXY)

    stage.stop_peers()
    haproxy, port = stage.peer("haproxy")
    report("Memory for each idle tunnel", "KiB", {"haproxy, 5000 held": [held(haproxy, Shell(stage), 5000, f"{PROXY} {port}")],
                                                  "sandy-net, 5000 held": [own(5000)], "sandy-net, 500 held": [own(500)]})
