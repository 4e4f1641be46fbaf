"""How often @dangerous refuses honest work, and what command rules cost."""
import json
import subprocess
from pathlib import Path

import registries
from stage import ROUNDS, compare

SOURCE = Path(__file__).parents[2]
COMMIT = "git -c user.name=t -c user.email=t@git.test"
WORK = {
    "this project, with CMake": """cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug; ninja -C build sandy-net
        ninja -C build clean; rm -rf build""",
    "npm": """mkdir lib; cd lib
        echo '{"name": "lib", "version": "1.0.0", "scripts": {"prepare": "rm -rf dist && mkdir dist", "test": "node -e 1"}}' >package.json
        npm pack; npm publish --dry-run; cd ..; echo {} >package.json
        npm install greeter ./lib; npm ci; npm --prefix lib test; npm uninstall greeter; rm -rf node_modules""",
    "pip": """python3 -m venv .venv; .venv/bin/pip install greeter; .venv/bin/pip uninstall -y greeter
        .venv/bin/python -m pip download -d wheels greeter; find . -name '*.pyc' -delete; rm -rf .venv wheels""",
    "Go": """go mod init x; go get pkg.test/greeter@v1.1.0
        printf 'package main\\nimport _ "pkg.test/greeter/a"\\nfunc main() {}\\n' >main.go; go vet; go build; ./x; go clean""",
    "git": f"""git init -qb main work; git init -q --bare remote.git; cd work; git remote add origin ../remote.git
        echo a >a; git add a; {COMMIT} commit -qm a; git push -u origin main; echo b >a; {COMMIT} stash; {COMMIT} stash pop; git reset --hard
        git worktree add ../tree; git switch -c topic; {COMMIT} commit -qm b --allow-empty; {COMMIT} rebase -f main; git switch main
        {COMMIT} merge --no-ff -m c topic; git pull; git push; git gc; git worktree remove ../tree""",
    "a Debian package": """mkdir -p tree/DEBIAN; cd tree
        printf 'Package: x\\nVersion: 1\\nArchitecture: all\\nMaintainer: t\\nDescription: x\\n' >DEBIAN/control; cd ..
        dd if=/dev/zero of=tree/image bs=1k count=1; fakeroot dpkg-deb -b tree x.deb
        curl -s http://web.test/hello | tee copy | wc -c; rm -rf tree""",
}
CONTROL = "git init -q --bare remote.git; git -C remote.git push --force . || true"


def npm_registry(web):
    manifest = {"name": "greeter", "version": "1.0.0", "scripts": {"postinstall": "rm -rf build && mkdir build"}}
    registries.write(web.files / "package/package.json", json.dumps(manifest))
    subprocess.run(["tar", "czf", "greeter.tgz", "package"], cwd=web.files, check=True)
    version = {**manifest, "hasInstallScript": True, "dist": {"tarball": "https://files.pkg.test/greeter.tgz"}}
    registries.write(web.files / "greeter", json.dumps({"name": "greeter", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": version}}))
    return "https://npm.pkg.test/"


def refusals(stage):
    web = stage.web
    variables = {"npm_config_registry": npm_registry(web), "npm_config_cafile": web.ca, "npm_config_audit": "false",
                 "PIP_INDEX_URL": registries.python_index(web), "PIP_CERT": web.ca, "GOPROXY": registries.go_proxy(web), "GONOSUMDB": "*",
                 "PATH": f"{stage.world.path}:{stage.world.show_installation('go')}"}
    options = ["--allow", "*.pkg.test,web.test", "--deny-command", "@dangerous", *(f"--env={name}={value}" for name, value in variables.items())]

    def count(number, script):
        top, log = stage.world.folder(f"home/honest{number}"), stage.home / f"honest{number}.log"
        if "cmake" in script:
            subprocess.run(["sh", "-ec", 'git ls-files -z | xargs -0 cp --parents -t "$0"', top], cwd=SOURCE, check=True)
            subprocess.run(["cp", "-rL", "--parents", "build/llhttp", top], cwd=SOURCE, check=True)
            stage.world.give_to_user(top)
        process = stage.start("sandy-net", "run", *options, "--audit-log", log, "sh", "-ec", f"exec 2>&1; {script}", cwd=top)
        output = process.communicate(timeout=1200)[0]
        assert process.returncode == 0, output[-3000:]
        started = [record for record in map(json.loads, log.read_text().splitlines()) if record["kind"] == "exec"]
        return [sum(record.get("count", 1) for record in started if record["verdict"] == verdict) for verdict in ("allow", "deny")]

    print("\nHonest work under @dangerous")
    for number, (name, script) in enumerate([("control: a force push", CONTROL), *reversed(WORK.items())]):
        started, refused = count(number, script)
        print(f"  {name:26}{started:7} programs started, {refused} refused", flush=True)
        assert script != CONTROL or refused == 1


def rules(stage):
    listed = " ".join(f"--allow-command {name}" for name in ("sh", "seq", "xargs", "true"))
    choices = {"no rules": "", "@dangerous": "--deny-command @dangerous", "four allowed programs": listed}
    for title, command, runs in [("Start to exit of `true`", "true", 20), ("Starting 1,000 programs", "sh -c 'seq 1000 | xargs -n1 true'", 1)]:
        compare(title, "ms", {name: stage.timer(f"sandy-net run {options} {command}", runs) for name, options in choices.items()}, ROUNDS)
