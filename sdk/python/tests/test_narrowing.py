"""Less than the jail has: for one call, for a delegate, or for the whole sandbox."""
import pytest

from sandy_net import Policy, PolicyError, RequestError, Sandbox

FETCH = "curl -fs http://web.test/hello"


@pytest.mark.parametrize("command, narrowing", [
    (FETCH, {"allow": []}), (FETCH, {"no_network": True}), (FETCH, {"deny": ["web.test"]}), ("touch made", {"read_only": True}),
    ("touch made", {"write": []}), ("touch made", {"write": ["sub"]}), ("touch sub/file", {"protect": ["sub"]}),
    ("grep text sub/file", {"hide": ["sub/file"]}), ("git --version", {"deny_command": ["git"]}),
    ("git --version", {"allow_command": ["sh", "ls"]}),
])
def test_one_call_and_a_delegate(box, work, command, narrowing):
    box.write_file("sub/file", "text")
    for result in box.run(command, **narrowing), box.delegate(Policy(**narrowing)).run(command):
        assert result.started and not result.ok
    assert box.run(command).ok


def test_a_delegate_keeps_its_limits(box, work):
    box.write_file("file", "old")
    reviewer = box.delegate(Policy(allow=[], read_only=True))
    for scope in reviewer, reviewer.delegate(Policy()):
        assert scope.read_file("file") == "old" and not scope.run(FETCH, read_only=False, no_network=False).ok
        assert not scope.spawn("echo new >file").wait().ok
        with pytest.raises(RequestError):
            scope.write_file("file", "new")
    assert (work / "file").read_text() == "old" and not hasattr(reviewer, "allow")
    assert "Network: none.\nFiles: read-only." in reviewer.describe()


@pytest.mark.parametrize("policy, words", [(Policy(allow=["git.test"]), "git.test"), (Policy(write=["/etc"]), "/etc"), (Policy.standard(), "level")])
def test_a_delegate_cannot_have_more(box, policy, words):
    with pytest.raises(PolicyError, match=words):
        box.delegate(policy)


def test_delegates_that_are_dropped_are_released(box):
    for _ in range(4200):  # the server holds 4,096
        reviewer = box.delegate(Policy(no_network=True))
    assert not reviewer.run(FETCH).ok


def test_limits_outlast_the_new_jail_of_an_apply(work):
    with Sandbox(Policy(overlay=True)) as box:
        box.allow("web.test")
        offline = box.delegate(Policy(no_network=True))
        offline.write_file("file", "text")
        assert box.apply().restarted and (work / "file").read_text() == "text"
        assert box.run(FETCH).ok and not offline.run(FETCH).ok


def test_a_whole_sandbox():
    with Sandbox(Policy(allow=["web.test"], no_network=True, read_only=True)) as box:
        assert box.run("ls").ok and not box.run(FETCH).ok and not box.run("touch made").ok
        assert "Network: none.\nFiles, writable: /tmp." in box.describe()
