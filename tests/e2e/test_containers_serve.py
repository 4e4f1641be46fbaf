"""`serve` with a container for its jail."""
import pytest

from engines import use_engine
from serve_client import Server


@pytest.mark.release_only
def test_commands_and_files_work_and_narrowing_is_refused_by_name(box):
    with Server(box, *use_engine(box, "podman").options) as server:
        server.call("write_file", path="a", data="text")
        assert server.ok("cat a; greet") == "textfrom the image\n"
        assert [each["host"] for each in server.run("curl -s http://web.test/")["denials"]] == ["web.test"]
        for method, params in [("exec", {"command": "rm a"}), ("delegate", {})]:
            refusal = server.refusal(method, read_only=True, **params)
            assert refusal["kind"] == "unavailable" and refusal["message"].startswith("read_only")
    assert (box.work / "a").exists()
