"""The helpers that other tests rely on can fail."""
import pytest

from releases import keeps


@pytest.mark.parametrize("refused, more, complaint", [
    ("touch free", {}, "let these through"),
    ("rm .bashrc", {"allowed": ["touch .bashrc"]}, "refused these"),
    ("rm .bahsrc", {}, "without a jail too"),
    ("cat closed", {}, "without a jail too"),
    ("rm .bashrc", {"grant": ["--quiet"]}, "with the grant too"),
    ("mr .bashrc", {}, "not found"),
])
def test_a_refusal_that_shows_nothing_is_noticed(box, refused, more, complaint):
    box.prepare("touch .bashrc closed; chmod 0 closed")
    with pytest.raises(AssertionError, match=complaint):
        box.assert_refused([refused], **more)


def test_a_control_changes_nothing(box):
    box.prepare("touch file")
    box.assert_work_without_a_jail(["rm file", "rm ~/project/file", "mkdir new"])
    assert box.prepare("ls") == "file\n"


def test_json_may_only_grow():
    old = {"a": [1, {"b": True}], "detail": "words"}
    assert keeps({"a": [0, 1, {"b": True, "c": 2}], "detail": "other words", "d": 3}, old)
    for changed in ([1], [{"b": True}, 1], [1, {"b": 1}], [1, {"b": False}], [1, {}], "1"):
        assert not keeps({**old, "a": changed}, old)
    assert not keeps({"a": old["a"]}, old) and not keeps({**old, "detail": 7}, old)
