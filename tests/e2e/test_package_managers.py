"""Real package managers install in a jail with no option, beside what they have installed outside."""
import subprocess

import pytest

import registries


@pytest.fixture(scope="session")
def programs(world):
    """The PATH with what scripts/test has installed."""
    installed = next(folder for folder in (world.build, world.build.parent) if (folder / "package-managers").exists())
    shown = world.root / "package-managers"
    shown.mkdir()
    subprocess.run(["mount", "--bind", "-o", "ro", installed / "package-managers", shown], check=True)
    folders = [world.path, world.show_installation("go"), shown / "uv/bin", *shown.glob("pnpm/node_modules/@pnpm/exe.*")]
    return ":".join(map(str, folders))


@pytest.fixture
def install(box, programs, origins_trusted):
    box.env.update(PATH=programs, SANDY_ALLOWED_DOMAINS="*.pkg.test")

    def run(script, level="standard"):
        result = box.run("--level", level, "sh", "-ec", script)
        assert result.returncode == 0, result.stdout + result.stderr
        assert not box.log(verdict="deny")
        return result

    return run


def test_go(box, web, install):
    box.env.update(GOPROXY=registries.go_proxy(web), GONOSUMDB="*")
    box.prepare("go mod init x; go mod download pkg.test/greeter@v1.0.0")
    install("go mod download pkg.test/greeter@v1.1.0")
    versions = "ls ~/go/pkg/mod/pkg.test"
    assert install(f"{versions}; go clean -modcache").stdout == "greeter@v1.0.0\ngreeter@v1.1.0\n"
    assert box.prepare(versions) == "greeter@v1.0.0\n"


def test_uv(box, web, install):
    box.env["UV_DEFAULT_INDEX"] = registries.python_index(web)
    box.prepare("uv venv -q ~/.other; uv pip install -qp ~/.other greeter")
    result = install("uv init -q --bare; uv add greeter; uv cache clean; uv run python -m greeter")
    assert result.stdout == "greetings\n" and "warning" not in result.stderr
    assert box.prepare(".venv/bin/python -m greeter") == "greetings\n"


@pytest.mark.parametrize("setup, env", [
    ("true", {}),
    ("true", {"PNPM_HOME": "tools"}),
    ("echo storeDir: $HOME/.mine >pnpm-workspace.yaml", {}),
    ("mkdir -p ~/.config/pnpm; echo storeDir: $HOME/.mine >~/.config/pnpm/config.yaml", {}),
], ids=["usual", "PNPM_HOME", "workspace", "settings"])
def test_pnpm_has_the_same_store_on_both_sides(box, web, registry, install, setup, env):
    box.env.update({name: str(box.home / value) for name, value in env.items()})
    box.prepare(f"""printf 'registry={registry}\\ncafile={web.ca}\\n' >~/.npmrc; echo {{}} >package.json; {setup}""")
    box.env["pnpm_config_update_notifier"] = "false"
    assert install("pnpm add greeter >&2; pnpm store path").stdout == box.prepare("pnpm store path")
    assert (box.work / "node_modules/greeter/index.js").exists()
    box.prepare("pnpm remove greeter; pnpm add greeter")
    install("pnpm remove greeter", level="private")


def test_the_users_own_variables_win(box):
    show = ["-c", 'echo "$UV_LINK_MODE,$pnpm_config_store_dir"']
    assert box.ok(*show) == f"copy,{box.home}/.local/share/pnpm/store\n"
    assert box.ok(*show, env={"UV_LINK_MODE": "clone", "PNPM_CONFIG_STORE_DIR": "/x"}) == "clone,\n"
    assert box.ok("--unset", "UV_LINK_MODE", "--env", "pnpm_config_store_dir=/x", *show) == ",/x\n"


def test_the_probes_of_older_pnpm_are_no_denials(box):
    box.assert_refused(["touch ~/../_tmp_6_33a63e49", "touch ~/../_tmp_x"])
    assert [record["path"] for record in box.log(verdict="deny")] == [str(box.folder / "_tmp_x")]


def test_maven(box, web, install):
    box.env["MAVEN_OPTS"] = f"-Duser.home={box.home} -XX:TieredStopAtLevel=1"
    mirror = f"<mirror><id>mock</id><url>{registries.maven_repository(web)}</url><mirrorOf>*</mirrorOf></mirror>"
    parent = "<parent><groupId>test</groupId><artifactId>greeter</artifactId><version>1</version></parent>"
    box.prepare(f"""mkdir -p ~/.m2/repository/test; echo '<settings><mirrors>{mirror}</mirrors></settings>' >~/.m2/settings.xml
        echo '<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>x</artifactId></project>' >pom.xml""")
    install("mvn -B validate; ls ~/.m2/repository/test/greeter/1/greeter-1.pom")
    assert box.prepare("ls ~/.m2/repository/test") == ""
