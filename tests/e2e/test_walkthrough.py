"""Types docs/walkthrough.md into two terminals, and compares what they show with the page.

A `console` block is for every reader, unless a word after `console` names the readers it is for.
"""
import re

import pytest

from terminal import PROMPT, Terminal
from test_levels import SOURCE
from world import ORIGIN

PAGE = (SOURCE / "docs/walkthrough.md").read_text()
READERS = [("agent", "online"), ("shell", "offline")]
QUESTION = "[y/N] "
VARYING = {r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d": "TIME", r"\b\d:\d\d:\d\d\b": "UPTIME", r"\b[0-9a-f]{8,16}\b": "ID"}

# Like a real agent, it keeps its login where --agent says, and runs the commands it is asked to.
AGENT = f"""#!/bin/sh
echo token >"${{CLAUDE_CONFIG_DIR:?}}/.credentials.json" || exit
while printf '{PROMPT}' && read -r request && [ "$request" != exit ]; do
    sh -c "$request"
done
"""


def steps(reader):
    """The prompt, command and output of each step that this reader takes."""
    blocks = [text for only_for, text in re.findall(r"(?ms)^```console ?(\w*)\n(.*?)^```", PAGE) if only_for in ("", *reader)]
    return re.findall(r"(?m)^(\w*)\$ (.*)\n((?:(?!\w*\$ ).*\n)*)", "".join(blocks))


def normalized(text):
    """Without colours, the widths of columns, and the values that differ between runs."""
    text = re.sub(r"\x1b\[[\d;]*m", "", text)
    for pattern, name in VARYING.items():
        text = re.sub(pattern, name, text)
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


def matches(expected, shown):
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    lines = normalized(expected).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("..."))) for line in lines)
    return re.fullmatch(pattern, normalized(shown))


def enter(terminal, command, expected):
    """Types the command and any answer that the page gives, and returns what appears up to the next prompt."""
    terminal.type(command + "\n")
    terminal.expect("\n")
    shown = ""
    for answer in re.findall(re.escape(QUESTION) + r"(.*\n)", expected):
        shown += terminal.expect(re.escape(QUESTION))
        terminal.type(answer)
    return shown + terminal.expect(PROMPT).removesuffix(PROMPT)


@pytest.fixture
def reader(request, box, web):
    """Installs the agent, and puts example.com on the test network, if the reader has them."""
    hosts, front_page = box.world.etc / "hosts", web.files / "index.html"
    usual_hosts = hosts.read_text()
    if "agent" in request.param:
        box.prepare("mkdir ~/bin; cat >~/bin/claude; chmod +x ~/bin/claude", input=AGENT)
        box.env["PATH"] = f"{box.home}/bin:{box.env['PATH']}"
    if "online" in request.param:
        hosts.write_text(f"{usual_hosts}{ORIGIN} example.com\n")
        front_page.write_text("Example Domain\n")
    yield request.param
    hosts.write_text(usual_hosts)
    front_page.unlink(missing_ok=True)


@pytest.mark.parametrize("reader", READERS, indirect=True, ids="-".join)
def test_the_page_shows_what_happens(box, reader):
    first, second = Terminal(box), Terminal(box)
    first.resize(24, 200)  # `log` shortens its last column to fit
    terminals = {"": first, "jail": first, "second": second}
    for prompt, command, expected in steps(reader):
        shown = enter(terminals[prompt], command, expected).replace(str(box.home), "/home/you")
        assert matches(expected, shown), f"after {command!r} the page shows\n{expected}but the terminal\n{shown}"
    assert (box.home / ".sandy/logins/claude/files/.credentials.json").exists() == ("agent" in reader)
    assert (box.home / ".sandy/sandboxes").exists() and not list(box.home.glob("**/sandy-demo*"))


def test_every_command_on_the_page_is_run():
    commands = set(re.findall(r"(?m)^\s*\w*\$ (.*)", PAGE))
    assert commands and commands == {command for reader in READERS for _, command, _ in steps(reader)}
