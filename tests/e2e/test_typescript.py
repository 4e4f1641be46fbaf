"""The TypeScript library, installed by the test user from `npm pack`'s archive, outside the checkout.

The tests in sdk/typescript/test are compiled there against the installed declarations, and run from here.
"""
import json
import re
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from box import Box, finish
from engines import IMAGE, use_engine
from test_capture import sshd  # noqa: F401
from test_levels import SOURCE
from world import wait_for

pytestmark = pytest.mark.release_only
LIBRARY = SOURCE / "sdk/typescript"
STRICT = {"target": "ES2022", "lib": ["ES2022"], "module": "NodeNext", "strict": True, "exactOptionalPropertyTypes": True, "skipLibCheck": True}


def show(world, folder, name):
    shown = world.root / name
    shown.mkdir()
    subprocess.run(["mount", "--bind", "-o", "ro", folder, shown], check=True)
    return shown


def path_with_node_20(world):
    fetched = SOURCE / "build/node-20"
    path = f"{show(world, fetched, 'node-20')}/bin:{world.path}" if fetched.exists() else world.path
    version = subprocess.check_output(["node", "-p", "process.versions.node"], env={"PATH": path}, text=True).strip()
    if int(version.partition(".")[0]) < 20:
        pytest.skip(f"the library needs Node 20 or later, and this is {version}")
    return path


@pytest.fixture(scope="module")
def app(world):
    """A program's directory with the library installed. The clone that it was packed in is gone."""
    user = Box(world, "typescript")
    user.env["PATH"] = path_with_node_20(world)
    tools = show(world, SOURCE / "build/typescript", "typescript-tools") / "node_modules"
    clone = user.home / "clone"
    shutil.copytree(LIBRARY, clone / "sdk/typescript", ignore=shutil.ignore_patterns("node_modules", "dist", "*.tgz"))
    shutil.copy(SOURCE / "LICENSE", clone)
    for name in ("test", "examples"):
        shutil.copytree(LIBRARY / name, user.work / name)
    (user.work / "package.json").write_text('{"type": "module"}')
    (user.work / "tsconfig.json").write_text(json.dumps({"compilerOptions": STRICT}))
    world.give_to_user(user.folder)
    user.prepare(f"""mkdir {clone}/build; cp {world.bin}/sandy-net {clone}/build; ln -s {tools} {clone}/sdk/typescript
        (cd {clone}/sdk/typescript; npm pack --offline --pack-destination ~); rm -r {clone}
        npm install --offline --no-audit ~/sandy-net-*.tgz""")
    alone = user.prepare("ls node_modules; node -e 'import(`sandy-net`)'").split()
    user.prepare(f"ln -s {tools}/{{ai,zod,@types}} node_modules; node {tools}/typescript/bin/tsc >&2")
    return SimpleNamespace(folder=user.work, path=user.env["PATH"], installed_alone=alone, package=user.work / "node_modules/sandy-net")


@pytest.fixture
def program(app, box):
    """Saves a module where it finds the library, and returns the command that runs it."""
    box.env["PATH"] = app.path

    def save(text):
        path = app.folder / f"{box.folder.name}.mjs"
        path.write_text(text)
        return ["node", path]

    return save


def output_of(box, command, **options):
    result = box.outside(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def example_in(page):
    """With the test network's hosts in place of the examples'."""
    example = next(text for text in re.findall(r"(?ms)^```js\n(.*?)^```", (SOURCE / page).read_text()) if 'from "sandy-net"' in text)
    return re.sub(r"\b(\w+)\.example\b", r"\1.ok.test", example)


@pytest.mark.parametrize("name", sorted(path.stem for path in LIBRARY.glob("test/*.test.ts")))
def test_the_library(app, box, web, name):
    process = box.spawn(["node", "--test-reporter=tap", app.folder / f"test/{name}.js"], env={"PATH": app.path}, stderr=subprocess.STDOUT)
    report, _ = process.communicate(timeout=120)
    written = len(re.findall(r"(?m)^test\(", (LIBRARY / f"test/{name}.ts").read_text()))
    assert process.returncode == 0 and f"\n# pass {written}\n" in report, report


def test_the_archive_needs_nothing_else_and_has_the_programs_version(app, box):
    assert app.installed_alone == ["sandy-net"] and (app.package / "dist/LICENSE").exists()
    assert box.prepare("sandy-net --version").split()[1] == json.loads((app.package / "package.json").read_text())["version"]


def test_without_a_program_of_its_own_it_takes_the_one_on_path(app, box, world):
    shutil.copytree(app.package, box.work / "node_modules/sandy-net", ignore=shutil.ignore_patterns("linux-*"))
    find = [shutil.which("node", path=app.path), "-e", "import('sandy-net').then((library) => console.log(library.findBinary()))"]
    assert output_of(box, find) == f"{world.bin}/sandy-net\n"
    assert re.search("BinaryNotFoundError.*set SANDY_NET_BIN", box.outside(["env", "PATH=/nowhere", *find]).stderr)


@pytest.mark.parametrize("page", ["README.md", "docs/typescript.md", "docs/from-sandbox-runtime.md"])
def test_the_first_example_of_a_page(box, web, program, origins_trusted, page):
    output = output_of(box, program(example_in(page)), env={"CURL_CA_BUNDLE": str(web.ca)})
    assert "hello from api.ok.test" in output and "--allow tracker.ok.test" in output
    assert [(record["host"], record["verdict"]) for record in box.log(kind="net") if record.get("op") != "close"] == [
        ("api.ok.test", "allow"), ("tracker.ok.test", "deny")]


def test_the_example_for_the_ai_sdk(app, box, web):
    output = output_of(box, ["node", app.folder / "examples/ai-sdk.js", "web.test", "denied.test"], env={"PATH": app.path})
    assert re.search(r"hello from web.test\n\[exit status 0\](?s:.*)\[blocked\] denied.test:80.*--allow denied.test\n\nDone", output)


def is_running(words):
    return subprocess.run(["pgrep", "-fx", words], stdout=subprocess.DEVNULL).returncode == 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_jail_ends_with_its_program(box, program, ending):
    node = box.spawn(program("""import { Sandbox } from "sandy-net";
        import { spawn } from "node:child_process";
        const box = await Sandbox.create();
        spawn("sleep", ["60"], { stdio: "ignore" });  // outlives it, and must not hold the pipes open
        await box.run("setsid sleep 620 & sleep 621");"""))
    wait_for(lambda: is_running("sleep 620"), "the command")
    node.send_signal(ending)
    wait_for(lambda: not is_running("sleep 620") and box.log(kind="run", op="end"), "the jail to end")


def test_a_sandbox_that_is_not_closed_lets_its_program_end(box, program):
    assert output_of(box, program("""import { Sandbox } from "sandy-net";
        const box = await Sandbox.create();
        box.run("echo late").then((result) => console.log(result.text()));""")) == "late\n[exit status 0]\n"
    wait_for(lambda: box.log(kind="run", op="end"), "the jail to end")


def test_a_program_that_handles_ctrl_c_keeps_its_jail(box, program):
    node = box.spawn(program("""import { Sandbox } from "sandy-net";
        const box = await Sandbox.create();
        process.on("SIGINT", () => box.writeFile("go", ""));
        console.log((await box.run("touch ready; while [ ! -e go ]; do sleep 0.02; done; echo alive")).stdout);"""))
    wait_for((box.work / "ready").exists, "the command")
    subprocess.run(["kill", "-INT", "--", f"-{node.pid}"], check=True)
    assert finish(node).stdout == "alive\n\n"


def test_a_remote_sandbox(box, web, sshd, program):  # noqa: F811
    workspace = Path(box.prepare("""mkdir ~/"it's \\$remote"; echo ~/it*""").strip())
    options = {"launcher": ["ssh", "-T", "-i", "key", "git.test", "env", f"HOME={box.home}"], "binary": str(box.world.bin / "sandy-net")}
    output = output_of(box, program(f"""import {{ Sandbox, available }} from "sandy-net";
        const remote = {json.dumps(options)};
        const box = await Sandbox.create({{ ...remote, workspace: {json.dumps(str(workspace))}, allow: ["*.ok.test"], env: {{ A: "; $(id) '" }} }});
        await box.writeFile("sent", "text");
        console.log((await available(remote)).available, (await box.run('echo "$A" ${{SSH_CONNECTION##* }}')).stdout, await box.close());"""))
    assert output == "true ; $(id) ' 22\n 0\n" and (workspace / "sent").read_text() == "text"


def test_a_policy_chooses_the_back_end(box, program):
    use_engine(box, "podman")
    text = f"""import {{ Sandbox }} from "sandy-net";
        const box = await Sandbox.create({{ backend: "podman", image: "{IMAGE}" }});
        console.log((await box.run("greet")).stdout.trim());
        await box.close();"""
    assert output_of(box, program(text)) == "from the image\n"
