"""A tmux server of a test's own, whose one pane shows what a user would see."""
import shlex

from world import wait_for


class Tmux:
    def __init__(self, box, command, **options):
        self.box = box
        self.socket = box.folder / "tmux"
        script = f"{shlex.join(command)}; echo ended with $?; exec sleep 600"
        self.call("-f", "/dev/null", "new-session", "-d", "-x", "150", "-y", "40", "bash", "-c", script, **options)

    def call(self, *arguments, **options):
        result = self.box.outside(["tmux", "-S", self.socket, *arguments], **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def screen(self):
        return self.call("capture-pane", "-p", "-J")

    def show(self, variables):
        return self.call("display-message", "-p", variables).strip()

    def expect(self, text):
        return wait_for(lambda: text in (screen := self.screen()) and screen, f"{text!r} on the screen")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        print(self.screen())
        self.call("kill-server")
