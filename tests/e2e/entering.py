"""Ways to run `sandy-net enter`, and projects to enter."""
import platform
import re
import subprocess

from box import finish
from terminal import Terminal

SYSTEM = f"{platform.machine()}-linux"

# No test can fetch nixpkgs, so packages are built with the host's shell.
# That must be the last to exit: Nix kills a builder that has closed its output, as chmod does before it exits.
NIX_HELPERS = f"""
  system = "{SYSTEM}";
  program = name: text: derivation {{ inherit name system; builder = "/bin/sh"; PATH = "/usr/bin:/bin";
    args = [ "-c" "mkdir -p $out/bin; printf '#!/bin/sh\\\\necho ${{text}}\\\\n' >$out/bin/${{name}}; chmod +x $out/bin/*; exit" ]; }};
  shell = more: derivation ({{ inherit system; name = "shell"; builder = "/bin/bash"; outputs = [ "out" ]; }} // more);
"""


def flake(attributes, more=""):
    return f"{{ outputs = _: let {NIX_HELPERS} in {{ devShells.${{system}}.default = shell {{ {attributes} }}; {more} }}; }}\n"


def write(box, files, folder=None):
    for name, content in files.items():
        path = (folder or box.work) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)
    for top in {name.partition("/")[0] for name in files}:
        box.world.give_to_user((folder or box.work) / top)


def enter(box, *arguments, under=(), **options):
    return box.outside([*under, "sandy-net", "enter", *arguments], **options)


def output(box, script, *arguments, **options):
    """What a shell script prints in the entered jail. It must succeed."""
    result = enter(box, *arguments, "-c", script, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


class Session:
    """An entered jail, or a session in one, that lasts until the `with` block ends."""

    def __init__(self, box, *arguments, script="true", **options):
        self.process = box.spawn(["sandy-net", "enter", *arguments, "-c", f"{script}; echo ready; cat"], stdin=subprocess.PIPE, **options)
        assert self.process.stdout.readline() == "ready\n", finish(self.process).stderr

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.result = finish(self.process)


class EnteredTerminal(Terminal):
    """Starts in the user's shell outside. `ask` works in bash, zsh and fish."""

    def ask(self, words):
        self.type(f"echo 'an''swer<'{words}'>'\n")
        return re.search(r"answer<(.*)>$", self.expect(r"answer<[^\r\n]*?>"))[1]
