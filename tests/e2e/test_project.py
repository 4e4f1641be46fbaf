"""Starting in a subfolder: the repository is the project."""
import json
import os

import pytest

from box import finish
from test_config import write

REPOSITORY = "git init -q; mkdir -p .sandy pkg/web; echo old >pkg/web/file; echo old >top; git add .; git commit -qm first"
COMMIT = "echo new >file && git commit -qam second"


@pytest.fixture
def web_folder(box):
    box.prepare(REPOSITORY)
    return box.work / "pkg/web"


def allows(box, folder, host, *options):
    result = box.outside(["sandy-net", "explain", *options, host], cwd=folder)
    assert result.returncode in (0, 1), result.stderr
    return result.returncode == 0


def workspace_of(box, folder, *options, **more):
    log = box.folder / "workspace.log"
    box.ok("--audit-log", log, *options, "true", cwd=folder, **more)
    return [record["path"] for record in map(json.loads, log.read_text().splitlines()) if record.get("op") == "start"][-1]


def test_rules_hold_commits_work_and_state_is_shared(box, web_folder, web):
    box.prepare("echo deny web.test >.sandy/network.conf")
    script = f"pwd; {COMMIT}; echo login >~/.toolrc; curl -s http://web.test/ http://other.test/ >/dev/null"
    assert box.ok("--allow", "web.test,other.test", "-c", script, cwd=web_folder) == f"{web_folder}\n"
    assert [record["host"] for record in box.log(reason="denied")] == ["web.test"] and box.log(op="open", host="other.test")
    assert box.prepare("git log -1 --format=%s") == "second\n"
    assert box.ok("-c", "cat ~/.toolrc") == "login\n"
    assert "web.test" in box.prepare("sandy-net log --denied")
    assert len(os.listdir(box.home / ".sandy/sandboxes")) == 1


def test_the_root_and_a_deep_working_directory_are_both_protected(box, web_folder):
    deep = web_folder / "a/b/c/d"
    box.prepare(f"mkdir -p {deep} pkg/web/a/b/c/.sandy; echo deny a.test >pkg/web/a/b/c/.sandy/network.conf")
    refused = [f"echo >{box.work}/.git/hooks/pre-commit", f"echo >{box.work}/.sandy/network.conf", "mkdir .sandy",
               "echo >../.sandy/network.conf", "mv ../.sandy ../gone"]
    box.assert_refused(refused, allowed=["touch made ../made", f"touch {box.work}/made"], cwd=deep)


def test_a_running_jail_is_found_and_reloaded_from_any_folder(box, web_folder):
    with box.jail(cwd=web_folder):
        assert box.prepare("sandy-net exec pwd", cwd=box.work / "pkg") == f"{box.work}/pkg\n"
        box.prepare("sandy-net reload; echo a.test >.sandy/network.conf")
        assert "../../.sandy has changed" in box.outside("sandy-net reload").stderr
        box.prepare("sandy-net trust --yes; sandy-net reload")
        box.prepare("mkdir pkg/.sandy; echo b.test >pkg/.sandy/network.conf; cd pkg; sandy-net trust --yes; sandy-net reload")


def test_where_relative_paths_start(box):
    root = box.home / "odd[name]*"
    box.prepare(f"mkdir '{root}'; cd '{root}'; {REPOSITORY}; for f in a b c.key d; do echo x >$f; echo x >pkg/web/$f; done; mkdir ~/.sandy")
    (root / ".sandy/config.json").write_text(json.dumps({"filesystem": {"denyRead": ["a", "*.key"]}}))
    (box.home / ".sandy/config.json").write_text(json.dumps({"filesystem": {"denyRead": ["b"]}}))
    readable = box.ok("--hide", "d", "-c", "grep -l x a b c.key d ../../a ../../b ../../c.key ../../d", cwd=root / "pkg/web")
    assert readable.split() == ["a", "c.key", "../../d"]


@pytest.mark.parametrize("option", ["--read", "--protect"])
def test_a_read_only_working_directory_leaves_nothing_above_it_writable(box, web_folder, option):
    box.assert_refused(["touch file", "touch ../../top"], option, ".", cwd=web_folder)


def test_a_suggested_option_works_from_the_working_directory(box, web_folder):
    box.run("-c", "echo >../../.sandy/x", cwd=web_folder)
    fix = box.log(kind="file", verdict="deny")[0]["fix"]
    box.ok(*fix.split(), "-c", "echo >../../.sandy/x", cwd=web_folder)


def test_each_sandy_folder_needs_its_own_approval(box, web_folder):
    box.prepare("echo a.test >.sandy/network.conf; mkdir pkg/.sandy; echo b.test >pkg/.sandy/network.conf; sandy-net trust --yes")
    refused = box.run("true", cwd=web_folder)
    assert refused.returncode == 125 and " ../.sandy is not trusted" in refused.stderr
    asked = box.outside("sandy-net trust --yes", cwd=web_folder).stderr
    assert "b.test" in asked and "a.test" not in asked
    box.ok("true", cwd=web_folder)
    assert allows(box, web_folder, "a.test") and allows(box, web_folder, "b.test") and not allows(box, box.work, "b.test")


def test_new_rules_go_to_the_root_unless_the_subfolder_has_settings(box, web_folder):
    def learn(host):
        box.run("curl", f"http://{host}/", cwd=web_folder)
        box.prepare("sandy-net learn --write --yes", cwd=web_folder)

    box.prepare("git remote add origin https://git.test/x")
    box.prepare("sandy-net init --yes", cwd=web_folder)
    learn("a.test")
    box.prepare("mkdir pkg/web/.sandy")
    learn("b.test")
    assert [allows(box, box.work, host) for host in ("git.test", "a.test", "b.test")] == [True, True, False]
    assert allows(box, web_folder, "b.test")
    box.ok("true", cwd=web_folder)


@pytest.mark.parametrize("trick", ["git init -q pkg/web", "mkdir pkg/.git", "echo 'gitdir: nowhere' >pkg/web/.git",
                                   "rm -r .git/HEAD .git/objects", "chmod +t ."])
def test_a_workload_cannot_shake_off_the_settings_of_the_root(box, web_folder, trick):
    write(box, ".sandy/config.json", {"network": {"deniedDomains": ["a.test"]}, "unset": ["TOKEN"]})
    box.prepare("sandy-net trust --yes")
    box.ok("-c", trick)
    assert not allows(box, web_folder, "a.test", "--allow", "*") and allows(box, web_folder, "b.test", "--allow", "*")
    assert box.ok("-c", "echo $TOKEN$OTHER", env={"TOKEN": "secret", "OTHER": "kept"}, cwd=web_folder) == "kept\n"


def test_a_workload_cannot_widen_the_next_workspace(box, web_folder):
    box.prepare("git init -q pkg")
    box.run("-c", "rm -rf .git; mv .git gone", cwd=box.work / "pkg")
    assert not (box.work / "pkg/.git/HEAD").exists()
    assert workspace_of(box, web_folder) == f"{box.work}/pkg"


def test_work_trees_and_submodules(box, web_folder):
    box.prepare("""git worktree add -q ~/linked; git clone -q . ~/library; echo deny a.test >.sandy/network.conf
                   git -c protocol.file.allow=always submodule -q add ~/library lib""")
    for root in (box.home / "linked", box.work / "lib"):
        box.assert_refused([f"touch {box.work}/top"], allowed=[COMMIT], cwd=root / "pkg/web")
        assert box.prepare("git log -1 --format=%s", cwd=root) == "second\n"
    assert not allows(box, box.work / "lib/pkg", "a.test", "--allow", "*")


@pytest.mark.parametrize("root, more", [("home", ""), (".", ""), ("home/.config", ""), ("shared", "chmod 1777 ."), ("plain", None)])
def test_some_repositories_are_too_wide(box, root, more):
    root = box.folder / root
    box.prepare(f"mkdir -p {root}/sub; cd {root}; git init -q; {more or ''}")
    assert workspace_of(box, root / "sub") == str(root if more is None else root / "sub")


def test_a_repository_of_another_user_is_no_workspace(box, world, web_folder):
    if not world.is_root:
        pytest.skip("only root can give a folder to another user")
    box.prepare("echo deny a.test >.sandy/network.conf")
    os.chown(box.work / ".git", 4243, 4243)
    assert workspace_of(box, web_folder) == str(web_folder) and allows(box, web_folder, "a.test", "--allow", "*")
    os.chown(box.work, 4243, 4243)
    assert workspace_of(box, web_folder) == str(web_folder) and not allows(box, web_folder, "a.test", "--allow", "*")


def test_the_workspace_option(box, web_folder):
    box.prepare("echo deny a.test >.sandy/network.conf")
    box.assert_refused(["touch ../../top"], "--workspace", ".", allowed=["touch file"], grant=["--workspace", "../.."], cwd=web_folder)
    assert not allows(box, web_folder, "a.test", "--workspace", ".", "--allow", "*")
    for wrong, cause in (("missing", "No such file"), ("pkg", "the working directory or a folder above it")):
        result = box.run("--workspace", wrong, "true")
        assert result.returncode == 125 and cause in result.stderr


def test_an_overlay_covers_the_repository(box, web_folder):
    box.ok("--overlay", "-c", "echo new >file; echo new >../../top", cwd=web_folder)
    box.prepare("sandy-net apply --yes file", cwd=web_folder)
    assert (web_folder / "file").read_text() == "new\n" and (box.work / "top").read_text() == "old\n"
    box.prepare("sandy-net apply --yes")
    assert (box.work / "top").read_text() == "new\n"


@pytest.fixture
def in_subfolder(box, old, web_folder):
    """Runs a script as an earlier release, for which the subfolder was the project."""
    return lambda script: box.prepare(script, cwd=web_folder, env=old.env)


def test_a_subfolders_approval_and_log_are_still_found(box, web_folder, in_subfolder):
    in_subfolder("mkdir .sandy; echo a.test >.sandy/network.conf; sandy-net trust --yes; sandy-net run curl -s http://before.test/")
    assert "before.test" in box.prepare("sandy-net learn", cwd=web_folder)
    box.ok("curl", "-s", "http://after.test/", cwd=web_folder)
    assert allows(box, web_folder, "a.test")
    log = box.prepare("sandy-net log --denied", cwd=web_folder)
    assert log.index("before.test") < log.index("after.test")
    assert "of 2 runs" in box.prepare("sandy-net log --verify", cwd=web_folder)


def test_a_subfolders_home_layer_is_used_until_it_is_discarded(box, web_folder, in_subfolder):
    in_subfolder("sandy-net run -c 'echo sub >~/.toolrc'")
    box.ok("-c", "echo root >~/.toolrc")
    assert box.ok("-c", f"{COMMIT}; cat ~/.toolrc", cwd=web_folder) == "sub\n"
    box.prepare("sandy-net discard --home --yes", cwd=web_folder)
    assert box.ok("-c", "cat ~/.toolrc", cwd=web_folder) == "root\n"


def test_a_subfolders_overlay_is_used_until_it_is_applied(box, web_folder, in_subfolder):
    in_subfolder("sandy-net run --overlay -c 'echo new >file'")
    result = box.run("--overlay", "cat", "file", cwd=web_folder)
    assert result.stdout == "new\n" and "an overlay of its own" in result.stderr
    assert "+new" in box.outside("sandy-net diff", cwd=web_folder).stdout
    box.prepare("sandy-net apply --yes", cwd=web_folder)
    assert (web_folder / "file").read_text() == "new\n"
    assert workspace_of(box, web_folder) == str(box.work)


def test_a_subfolders_running_jail_is_still_found(box, old, web_folder):
    jailed = box.start("-c", "echo ready; exec sleep 600", cwd=web_folder, env=old.env)
    assert jailed.stdout.readline() == "ready\n"
    box.prepare("sandy-net stop", cwd=web_folder)
    assert finish(jailed).returncode == 143


def test_held_files_of_the_root_and_the_subfolder_stay_off_the_host(box, web_folder):
    box.ok("-c", "echo here >.envrc; echo root >../../.envrc", cwd=web_folder)
    assert not list(box.work.rglob(".envrc"))
    assert box.ok("cat", ".envrc", "../../.envrc", cwd=web_folder) == "here\nroot\n"
    box.prepare("sandy-net apply --yes .envrc", cwd=web_folder)
    assert list(box.work.rglob(".envrc")) == [web_folder / ".envrc"]
