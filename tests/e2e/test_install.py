"""The script and the package, used outside the checkout. Both take the release build."""
import json
import subprocess

import pytest

from test_levels import SOURCE

SHARED = ["man/man1/sandy-net.1", "bash-completion/completions/sandy-net", "zsh/site-functions/_sandy-net",
          "fish/vendor_completions.d/sandy-net.fish", "sandy-net/config.schema.json", "sandy-net/apparmor-profile"]


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture(scope="module")
def installed(world):
    prefix = world.folder("installed")
    run(SOURCE / "scripts/install", "--prefix", prefix, timeout=300)
    return prefix


def check_installation(box, prefix):
    assert not [name for name in SHARED if not (prefix / "share" / name).stat().st_size]
    assert "properties" in json.loads((prefix / "share/sandy-net/config.schema.json").read_text())
    assert box.prepare(f"{prefix}/bin/sandy-net --version").startswith("sandy-net 0.")
    script = "curl -so /dev/null -w %{http_code}, http://web.test/hello --next -so /dev/null -w %{http_code} http://other.test/"
    assert box.prepare(f"{prefix}/bin/sandy-net run --allow web.test -c '{script}'") == "200,403"


def test_the_script(box, web, installed):
    check_installation(box, installed)


def test_the_package(box, web, installed):
    run("cpack", "--config", SOURCE / "build/CPackConfig.cmake", "-B", box.folder, timeout=300)
    package, = box.folder.glob("*.deb")
    assert "libc6" in run("dpkg-deb", "--field", package, "Depends")
    run("dpkg-deb", "--extract", package, box.folder / "root")
    check_installation(box, box.folder / "root/usr")


def test_the_manual(installed):
    manual = installed / "share/man/man1/sandy-net.1"
    assert not run("mandoc", "-Tlint", "-Wwarning", manual)
    assert "if-unavailable" in manual.read_text().replace("\\", "")


@pytest.mark.parametrize("line, wanted", [("doc", "doctor"), ("run --allow-pr", "--allow-private"), ("log --ver", "--verify")])
def test_completions(box, installed, line, wanted):
    share = installed / "share"
    bash = (f"source {share}/bash-completion/completions/sandy-net; COMP_WORDS=(sandy-net {line}); COMP_CWORD={len(line.split())}; "
            "$(complete -p sandy-net | sed 's/.*-F //; s/ .*//'); echo ${COMPREPLY[@]}")
    assert box.outside(bash).stdout.split() == [wanted]
    assert wanted in box.outside(["fish", "-Nc", f"source {share}/fish/vendor_completions.d/sandy-net.fish; complete -C 'sandy-net {line}'"]).stdout
    assert wanted in box.prepare(f"zsh -n {share}/zsh/site-functions/_sandy-net; cat {share}/zsh/site-functions/_sandy-net")


def test_the_checks_for_a_mac_hold_here(box):
    (box.work / "check").write_text((SOURCE / "tests/macos/check").read_text())
    result = box.outside("bash check $(command -v sandy-net)")
    assert result.returncode == 0 and result.stdout.count("ok: ") == 13, result.stdout + result.stderr


def test_the_recipe_for_python(box):
    recipe = (SOURCE / "docs/recipes.md").read_text().partition("```python")[2].partition("```")[0]
    assert box.outside(["python3", "-c", recipe]).stdout == "built\n\n"
