"""What a cached environment adds to a launch. Alone: scripts/bench enter."""
import platform
import resource
import subprocess
import time

from stage import report

LAUNCHES = 60

# As large as the script of a nixpkgs shell: 70 KB, most of it functions.
FLAKE = """{ outputs = _: let system = "%s-linux"; in { devShells.${system}.default = derivation {
  inherit system; name = "shell"; builder = "/bin/bash"; outputs = [ "out" ];
  stdenv = derivation { inherit system; name = "stdenv"; builder = "/bin/bash";
    args = [ "-c" "/bin/mkdir $out; /bin/cp ${./setup} $out/setup; exit" ]; };
}; }; }"""
FUNCTIONS = "".join(f"step{number}() {{\n" + '    if [ -n "${flags-}" ]; then echo "now running" "$@" >&2; fi\n' * 8 + "}\n" for number in range(100))

PROJECTS = {
    "no environment": {},
    ".envrc": {".envrc": "export COLOUR=red\nPATH_add bin\n"},
    "devcontainer.json": {".devcontainer.json": '{"remoteEnv": {"COLOUR": "red"}, "postCreateCommand": "true"}'},
    "flake.nix": {"flake.nix": FLAKE % platform.machine(), "setup": FUNCTIONS},
    "flake.nix with a shellHook": {"flake.nix": FLAKE % platform.machine(), "setup": FUNCTIONS + "shellHook='export COLOUR=red'"},
}


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def enter(stage):
    world = stage.world
    home = world.folder("entering")

    def launcher(name, files, *command):
        folder = home / name.replace(" ", "-")
        folder.mkdir()
        for file, content in files.items():
            (folder / file).write_text(content)
        world.give_to_user(folder)

        def launch():
            began, used = time.perf_counter(), children_seconds()
            result = subprocess.run(world.as_user(["sandy-net", *command, "--", "true"]), cwd=folder, input="", capture_output=True, text=True,
                                    env={"PATH": world.path, "HOME": home, "NIX_CONFIG": "substituters ="})
            assert result.returncode == 0, result.stderr
            return (time.perf_counter() - began) * 1000, (children_seconds() - used) * 1000

        launch()
        return launch

    launchers = {"run --level private": launcher("run", {}, "run", "--level", "private"),
                 **{name: launcher(name, files, "enter") for name, files in PROJECTS.items()}}
    rounds = [{name: launch() for name, launch in launchers.items()} for _ in range(LAUNCHES)]
    for column, title in enumerate(["Start to exit of `true` with `enter` and a cached environment", "CPU time for that"]):
        report(title, "ms", {name: [taken[name][column] for taken in rounds] for name in launchers})
