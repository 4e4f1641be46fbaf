"""The Python library, installed outside the checkout. Its own tests, in sdk/python/tests, are started from here."""
import re

import pytest

from engines import IMAGE, use_engine
from python_package import PYTHON, SOURCE, PythonPackage
from test_capture import sshd  # noqa: F401
from world import PATH, PATIENCE

pytestmark = pytest.mark.release_only
NO_TELEMETRY = {"LANGSMITH_TRACING": "false", "OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true", "PYDANTIC_AI_NO_VERSION_CHECK": "1"}
FIND_AND_RUN = "import sandy_net; print(sandy_net.find_binary(), sandy_net.run('echo jailed').stdout, end='')"


@pytest.fixture(scope="session")
def package(world):
    return PythonPackage(world)


@pytest.fixture(scope="session")
def plain(package):
    return package.install("plain")


@pytest.fixture(scope="session")
def with_extras(package):
    environment = package.install("with-extras")
    (next(environment.glob("lib/*/site-packages")) / "tools.pth").write_text(str(package.tools))
    return environment


@pytest.fixture
def python(box, plain, origins_trusted):
    """Runs a program where the wheel is all that is installed, and no other sandy-net is on PATH."""
    box.env["PATH"] = f"{plain}/bin:{PATH}"
    return lambda text: box.outside(["python", "-c", text])


def examples(page):
    return re.findall(r"(?ms)^```python\n(.*?)^```", (SOURCE / page).read_text())


@pytest.mark.parametrize("file", sorted(path.name for path in SOURCE.glob("sdk/python/tests/test_*.py")))
def test_the_library(box, package, with_extras, origins_trusted, file):
    box.env.update(NO_TELEMETRY, PATH=f"{with_extras}/bin:{box.env['PATH']}", PYTHONPYCACHEPREFIX=str(package.folder / "bytecode"),
                   PYTEST_DISABLE_PLUGIN_AUTOLOAD="1", SANDY_TEST_PATIENCE=str(PATIENCE))
    tests = box.spawn(["python", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", box.folder / "t",
                       "-o", f"faulthandler_timeout={4 * PATIENCE}", package.clone / "sdk/python/tests" / file])
    output = "".join(tests.communicate(timeout=10 * PATIENCE))
    print(output)
    assert tests.returncode == 0 and "skipped" not in output


def test_the_example_of_the_readme(python, web):
    result = python(examples("README.md")[0].replace("api.example", "web.test").replace("tracker.example", "denied.test"))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout == "hello from web.test\n\ndenied.test --allow denied.test\n"


def test_the_examples_of_the_manual(box, python, web):
    box.prepare("git init -q; echo 'test:;@echo tested' >Makefile")
    blocks = [block for block in examples("docs/python.md") if not re.search(r"launcher=|sandy_net\.\w+ import|\.parse\(", block)]
    result = python("\n".join(blocks).replace("api.example", "web.test"))
    assert len(blocks) > 5 and result.returncode == 0, result.stderr
    assert "tested" in result.stdout and "hello from web.test" in result.stdout


def test_the_wheel_has_the_program_and_needs_nothing_else(box, package, plain, python):
    version = box.prepare("sandy-net --version").split()[1]
    assert re.fullmatch(rf"sandy_net-{version}-py3-none-linux_\w+\.whl", package.wheel.name)
    assert box.prepare("command -v sandy-net") == f"{plain}/bin/sandy-net\n"
    (installed,) = plain.glob("lib/*/site-packages/*.dist-info")
    assert (installed.parent / "sandy_net/py.typed").exists() and (installed / "extra_metadata/LICENSE").exists()
    for module in ("langchain", "deepagents", "pydantic_ai", "openai_agents", "mcp"):
        extra = module.replace("_", "-")
        assert f'pip install "./sdk/python[{extra}]"' in python(f"import sandy_net.{module}").stderr
        assert f"Provides-Extra: {extra}\n" in (installed / "METADATA").read_text()


def test_pip_installs_from_a_git_url(box, package):
    box.env["PATH"] = PATH
    box.prepare(f"cp -r {package.clone} ~/repository; cd ~/repository; git init -q; git add .; git commit -qm first")
    box.prepare(f"{PYTHON} -m pip install -q --no-index --no-build-isolation --target ~/site 'git+file://{box.home}/repository#subdirectory=sdk/python'",
                env={name: str(value) for name, value in package.offline_build.items()})
    assert box.outside([PYTHON, "-c", FIND_AND_RUN], env={"PYTHONPATH": f"{box.home}/site"}).stdout == f"{box.home}/site/bin/sandy-net jailed\n"


def test_without_a_program_of_its_own_it_takes_the_one_on_path(box, package):
    env = {"PYTHONPATH": f"{package.clone}/sdk/python/src"}
    assert box.outside([PYTHON, "-Bc", FIND_AND_RUN], env=env).stdout == f"{box.world.bin}/sandy-net jailed\n"
    assert "BinaryNotFoundError" in box.outside([PYTHON, "-Bc", FIND_AND_RUN], env={**env, "PATH": "/usr/sbin:/usr/bin"}).stderr


def test_a_remote_sandbox(box, python, plain, sshd):  # noqa: F811
    box.prepare("mkdir ~/\"it's remote\"")
    result = python(f"""
from sandy_net import *
there = dict(launcher=["ssh", "-i", "key", "git.test", "HOME={box.home}"], binary="{plain}/bin/sandy-net")
assert available(**there)
with Sandbox(Policy(env={{"ODD": "a b;$(c)"}}), workspace="{box.home}/it's remote", **there) as box:
    box.write_file("file", "text")
    print(box.run('echo "$ODD" $(cat file) ${{SSH_CONNECTION:+over ssh}}').stdout, end="")
Sandbox(launcher=["ssh", "-o", "BatchMode=yes", "git.test"])""")
    assert result.stdout == "a b;$(c) text over ssh\n" and (box.home / "it's remote/file").exists(), result.stderr
    assert re.search(r"StartError: .*Permission denied", result.stderr)


def test_a_build_that_cannot_work_says_why(box, package):
    def build(target, **env):
        command = [PYTHON, "-Bm", "hatchling", "build", "-t", target, "-d", box.work]
        return box.outside(command, cwd=package.clone / "sdk/python", env={"PYTHONPATH": str(package.tools), **env}).stderr

    assert "Build a wheel" in build("sdist") and "SANDY_NET_BIN must be" in build("wheel", SANDY_NET_BIN="/absent")
    assert not list(box.work.iterdir())
    script = (SOURCE / "scripts/lib.sh").read_text() + "as_root() { echo installing; }; need bash no-such-package"
    result = box.outside(script, env={"SANDY_NO_INSTALL": "1"})
    assert (result.returncode, result.stdout) == (1, "") and "sudo apt install no-such-package" in result.stderr


def test_a_policy_chooses_the_back_end(box, python):
    use_engine(box, "podman")
    done = python(f"from sandy_net import Policy, run; print(run('greet', Policy(backend='podman', image={IMAGE!r})).stdout, end='')")
    assert done.stdout == "from the image\n", done.stderr
