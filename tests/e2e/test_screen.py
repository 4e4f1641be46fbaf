"""Notices and questions while a full-screen program runs, as tmux shows them."""
import json

import pytest

from box import PYTHON
from tmux import Tmux
from world import wait_for

# Draws once, so that whatever else is printed stays. Keys: f fetches, l leaves the screen for a while.
PROGRAM = """
import curses, subprocess, sys
def main(screen):
    screen.border()
    screen.refresh()  # so that the text comes last
    screen.addstr(5, 5, "a full screen")
    while (key := screen.getkey()) != "q":
        if key == "f":
            subprocess.run(["curl", "-so", "fetched", sys.argv[1]])
        elif key == "l":
            curses.endwin()
            input("line by line")
curses.wrapper(main)
"""
CURSOR = "#{cursor_x},#{cursor_y}"


def start(box, *options, url=""):
    return Tmux(box, ["sandy-net", "run", *options, "--", PYTHON, "-c", PROGRAM, url])


@pytest.mark.parametrize("key", ["q", "l"])
def test_notices_wait_until_the_screen_is_free(box, key):
    box.prepare("mkdir ~/.sandy .vscode; echo {} >~/.sandy/config.json; echo first >.vscode/a")
    with start(box, "--name", "full") as tmux:
        drawn = tmux.expect("a full screen"), tmux.show(CURSOR)
        # One notice from the file guard, and one from the supervisor.
        box.prepare("sandy-net exec -- sh -c 'echo jail >.vscode/a'; echo second >.vscode/a")
        wait_for(lambda: box.log(reason="moved-aside"), "the host's version to win")
        box.prepare("echo { >~/.sandy/config.json; kill -USR1 " + str(json.loads(box.prepare("sandy-net ps --json"))["pid"]))
        wait_for(lambda: box.log(kind="policy"), "the reload to fail")
        box.prepare("sandy-net ps")  # the supervisor answers only once it has finished that
        assert (tmux.screen(), tmux.show(CURSOR)) == drawn
        tmux.call("send-keys", key)
        tmux.expect("that version wins")
        assert ("ended" in tmux.expect("config.json:")) <= (key == "q")


def test_a_question_rings_and_shows_in_the_title(box, web):
    with start(box, "--ask", url="http://web.test/hello") as tmux:
        drawn, title = tmux.expect("a full screen"), tmux.show("#{pane_title}")
        assert tmux.show("#{window_bell_flag}") == "0"
        tmux.call("send-keys", "f")
        wait_for(lambda: tmux.show("#{window_bell_flag} #{pane_title}") == "1 sandy-net ask: allow web.test?", "the alert")
        box.prepare("sandy-net ask web.test once")
        wait_for(lambda: tmux.show("#{pane_title}") == title, "the old title")
        wait_for((box.work / "fetched").exists, "the answer")
        assert tmux.screen() == drawn
        tmux.call("send-keys", "q")
        assert "wants to reach" not in tmux.expect("ended with 0")
