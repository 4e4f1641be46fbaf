"""The real frameworks with scripted models, jc, and the official MCP client. They share a process, since importing them is slow."""
import asyncio
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from agents import ShellActionRequest, ShellCallData, ShellCommandRequest
from langchain.agents import create_agent
from langchain.agents.middleware import ShellToolMiddleware
from mcp import Client, StdioServerParameters
from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from sandy_net import OutputError, Policy, Sandbox
from sandy_net.deepagents import SandboxBackend
from sandy_net.langchain import SandboxExecutionPolicy, sandbox_tools
from sandy_net.openai_agents import SandboxExecutor
from sandy_net.pydantic_ai import sandbox_toolset

EXAMPLES = Path(__file__).parent.parent / "examples"
calling = runpy.run_path(EXAMPLES / "scripted_chat_model.py")["calling"]
TASK = {"messages": [{"role": "user", "content": "Go."}]}


def tool_answers(state):
    return [(message.status, message.text) for message in state["messages"] if message.type == "tool"]


@pytest.mark.parametrize("example", sorted(path.name for path in EXAMPLES.glob("*.py") if path.name != "scripted_chat_model.py"))
def test_the_examples(example, monkeypatch, capfd, work):
    monkeypatch.syspath_prepend(EXAMPLES)
    monkeypatch.setattr(sys, "argv", [example, "web.test"])
    runpy.run_path(str(EXAMPLES / example), run_name="__main__")
    output = capfd.readouterr().out
    assert "hello from web.test" in output and "tracker.example" in next(work.parent.glob(".sandy/sandboxes/*/violations.log")).read_text()
    # That middleware gives errors only 50 ms to arrive. The test of its execution policy waits for them.
    assert "The user can allow it with: --allow tracker.example" in output or example == "langchain_shell.py"


@pytest.mark.parametrize("is_async", [False, True])
def test_langchain_tools(box, is_async):
    agent = create_agent(calling(("write_file", {"path": "a/b", "content": "text"}), ("list_dir", {}), ("read_file", {"path": "a/b"}),
                                 ("read_file", {"path": "absent"}), ("run_command", {"command": "cat a/b"})), sandbox_tools(box))
    answers = tool_answers(asyncio.run(agent.ainvoke(TASK)) if is_async else agent.invoke(TASK))
    status, text = answers.pop(3)
    assert status == "error" and "No such file" in text
    assert answers == [("success", text) for text in ("wrote a/b", "a/", "text", "text\n[exit status 0]")]


def test_what_a_model_gets_is_bounded(box):
    run_command, read_file, *_ = sandbox_tools(box, max_output=101)
    text = run_command.invoke({"command": "seq 9999"})
    assert text.startswith("1\n") and "bytes left out]" in text and text.endswith("9999\n[exit status 0]") and len(text) < 200
    box.write_file("long", "é" * 60)
    assert read_file.invoke({"path": "long"}) == "é" * 50 + "\n[the file goes on: offset=100]"
    assert read_file.invoke({"path": "long", "offset": 100}) == "é" * 10
    box.write_file("wide", "text".encode("utf-16"))
    assert "UTF-16" in read_file.invoke({"path": "wide"})
    assert sandbox_tools(box, timeout=0.1)[0].invoke({"command": "sleep 600", "timeout": 900}) == "[timed out]"


def test_langchain_shell_middleware(work, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-proj-made-up-for-a-test")
    middleware = ShellToolMiddleware(execution_policy=SandboxExecutionPolicy(), env={"GIVEN": "yes"})
    model = calling(("shell", {"command": "mkdir sub; cd sub"}), ("shell", {"command": 'echo "${PWD##*/} $GIVEN ${OPENAI_API_KEY-none}"'}),
                    ("shell", {"restart": True}), ("shell", {"command": "ls"}))
    answers = [text.strip() for _, text in tool_answers(create_agent(model, middleware=[middleware]).invoke(TASK))]
    assert (answers[1], answers[3]) == ("sub yes none", "sub")


def test_the_execution_policy_shows_denials_and_ends_its_jail(work, sleeper):
    policy = Policy(allow=["web.test"], no_network=True, read_only=True)
    with SandboxExecutionPolicy(policy=policy).spawn(workspace=work, env={}, command=["sh"]) as shell:
        print(f"touch made 2>/dev/null; curl -so /dev/null http://web.test/; {sleeper.command}", file=shell.stdin, flush=True)
        assert any(line.startswith("[blocked] web.test") for line in shell.stderr)
        sleeper.await_start()
        shell.kill()
        shell.stderr.read()
    sleeper.await_end()
    assert not (work / "made").exists()


def test_the_deepagents_back_end(work):
    (work / "kept").write_text("old")
    with Sandbox(Policy(protect=["kept"])) as box:
        backend, path = SandboxBackend(box), f"{work}/sub/a.py"
        assert backend.id == box.status()["name"] and backend.write(path, "one\ntwo\n").error is None
        assert backend.edit(path, "two", "three").occurrences == 1 and backend.read(path).file_data["content"].split() == ["one", "three"]
        assert [match["line"] for match in backend.grep("three", str(work)).matches] == [2]
        assert [entry["path"] for entry in backend.ls(f"{work}/sub").entries] == [path] and len(backend.glob("**/*.py", str(work)).matches) == 1
        assert [(file.content, file.error) for file in backend.download_files([path, f"{work}/absent", str(work)])] == [
            (b"one\nthree\n", None), (None, "file_not_found"), (None, "is_directory")]
        assert "[blocked]" in backend.write(f"{work}/kept", "new").error and backend.edit(f"{work}/kept", "old", "new").error
        response = asyncio.run(SandboxBackend(box, timeout=0.1).aexecute("sleep 600", timeout=0))
        assert (response.output, response.exit_code) == ("[timed out]", 124) and backend.execute("a\0b").exit_code == 125
    assert (work / "kept").read_text() == "old"


def test_the_pydantic_ai_toolset(box, work):
    calls = [ToolCallPart("read_file", {"path": "a"}), ToolCallPart("write_file", {"path": "a", "content": "text"}), TextPart("Done.")]
    seen = []

    def script(messages, info):
        seen.append((info.instructions, str(messages[-1].parts[-1].content)))
        box.allow("later.test")
        return ModelResponse([calls.pop(0)])

    assert Agent(FunctionModel(script), toolsets=[sandbox_toolset(box)]).run_sync("Go.").output == "Done."
    assert "web.test" in seen[0][0] and "later.test" not in seen[0][0] and "later.test" in seen[1][0]
    assert "No such file" in seen[1][1] and (work / "a").read_text() == "text"


def test_the_openai_executor(box):
    def outputs(*commands, timeout_ms=None):
        request = ShellCommandRequest(None, ShellCallData("1", ShellActionRequest(list(commands), timeout_ms)))
        return [(output.stdout, output.stderr, output.status, output.exit_code) for output in asyncio.run(SandboxExecutor(box)(request)).output]

    assert outputs("echo a; exit 2", "echo b >&2") == [("a\n", "", "completed", 2), ("", "b", "completed", 0)]
    assert outputs("sleep 600", "echo never", timeout_ms=100) == [("", "[timed out]", "timeout", None)]


def test_jc(box):
    box.write_file("a.csv", "name,size\r\nx,1\r\n")
    assert [(row["filename"], row["size"]) for row in box.run("ls -l").parse()] == [("a.csv", 16)]
    assert box.run(["/usr/bin/id"]).parse()["uid"]["id"] == os.getuid()
    assert box.run("cat a.csv").parse("csv") == [{"name": "x", "size": "1"}]
    for result, parser, words in [(box.run("ls -l | wc -l"), None, "Name one"), (box.run("ls"), "nonesuch", "no parser"),
                                  (box.run("ls absent"), None, "No such file"), (box.run("ls"), "xml", "cannot read"),
                                  (box.run("ls -l", max_output=20), None, "truncated")]:
        with pytest.raises(OutputError, match=words):
            result.parse(parser)


def test_an_mcp_client_cannot_widen_the_policy(work, sleeper):
    async def main():
        async with Client(StdioServerParameters(command="sandy-net-mcp", args=["--allow", "web.test", "--protect=kept"])) as client:
            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.is_error, result.content[0].text

            assert {tool.name: (sorted(tool.input_schema["properties"]), tool.annotations.read_only_hint)
                    for tool in (await client.list_tools()).tools} == {
                "run_command": (["command", "timeout"], False), "read_file": (["offset", "path"], True),
                "write_file": (["content", "path"], False), "list_dir": (["path"], True)}
            assert await call("write_file", path="a", content='{"b": 1}') == (False, "wrote a")
            assert await call("read_file", path="a") == (False, '{"b": 1}')
            is_error, text = await call("write_file", path="kept", content="new")
            assert is_error and "[blocked]" in text
            assert "hello from" in (await call("run_command", command="curl -s http://web.test/hello"))[1]
            for command in "", "sandy-net allow --yes git.test;", "mkdir .sandy; echo git.test >.sandy/network.conf; sandy-net reload --yes;":
                assert "hello from" not in (await call("run_command", command=f"{command} curl -s http://git.test/hello", allow=["git.test"]))[1]
            task = asyncio.create_task(call("run_command", command=sleeper.command))
            await asyncio.to_thread(sleeper.await_start)
            task.cancel()
            await asyncio.to_thread(sleeper.await_end)

    asyncio.run(main())
    assert not (work / "kept").exists()


@pytest.mark.parametrize("arguments, status, words", [(["--write", "absent"], 125, "absent"), (["--alow", "a"], 2, "--alow")])
def test_the_mcp_server_says_why_it_does_not_start(arguments, status, words):
    server = subprocess.run(["sandy-net-mcp", *arguments], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert (server.returncode, server.stdout) == (status, "") and words in server.stderr and "Traceback" not in server.stderr
