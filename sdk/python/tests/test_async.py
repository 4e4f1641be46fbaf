"""The asyncio twin."""
import asyncio
import inspect

import pytest

import sandy_net
from sandy_net import AsyncSandbox, ClosedError, Policy, StartError


def in_sandbox(test, *arguments, **options):
    async def main():
        async with AsyncSandbox(*arguments, **options) as box:
            await test(box)

    asyncio.run(main())


@pytest.mark.parametrize("name", ["Sandbox", "Scope", "Process"])
def test_the_twins_have_the_same_methods(name):
    def surface(kind):
        return {name: list(inspect.signature(member).parameters.values()) if callable(member) else None
                for name, member in inspect.getmembers(kind) if not name.startswith("_") and name != "start"}

    assert surface(getattr(sandy_net, name)) == surface(getattr(sandy_net, f"Async{name}"))


def test_tasks_overlap():
    async def test(box):
        wait = "touch mark{}; until [ $(ls | wc -l) = 8 ]; do sleep .01; done; echo {}"
        results = await asyncio.gather(*(box.run(wait.format(number, number), timeout=30) for number in range(8)))
        assert [result.stdout for result in results] == [f"{number}\n" for number in range(8)]
        await box.write_file("file", "text")
        assert await box.read_file("file") == "text"

    in_sandbox(test)


@pytest.mark.parametrize("how", ["run", "stream", "spawn"])
def test_cancelling_a_task_ends_its_command(sleeper, how):
    async def use(box):
        if how == "run":
            await box.run(sleeper.command)
        elif how == "stream":
            async for _ in box.stream(sleeper.command):
                pass
        else:
            async with await box.spawn(sleeper.command) as process:
                await process.wait()

    async def test(box):
        task = asyncio.create_task(use(box))
        await asyncio.to_thread(sleeper.await_start)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await asyncio.to_thread(sleeper.await_end)
        assert (await box.run("true")).ok

    in_sandbox(test)


def test_cancelling_a_spawn_at_once_leaves_no_process(sleeper):
    async def test(box):
        for _ in range(10):
            task = asyncio.create_task(box.spawn(sleeper.command))
            await asyncio.sleep(0)
            task.cancel()
        for _ in range(3000):
            if not (await box.status())["calls"]:
                return
            await asyncio.sleep(0.01)
        pytest.fail("a process is left")

    in_sandbox(test)


def test_a_cancelled_wait_loses_nothing():
    async def test(box):
        process = await box.spawn("cat")
        for waiting in process.wait(), anext(process):
            with pytest.raises(asyncio.TimeoutError):
                await asyncio.wait_for(waiting, 0.01)
        await process.send("text")
        await process.close_stdin()
        assert "".join([piece.data async for piece in process]) == "text" and (await process.wait()).ok
        stream = box.stream("echo one; exit 2")
        assert [piece.data async for piece in stream] == ["one\n"] and stream.result.status == 2

    in_sandbox(test)


def test_callbacks_run_in_the_loop():
    denials = asyncio.Queue()

    async def decide(question):
        await asyncio.sleep(0)
        return question.host == "web.test"

    async def test(box):
        assert (await box.run("curl -fs http://web.test/hello http://denied.test/hello")).stdout == "hello from web.test\n"
        assert (await asyncio.wait_for(denials.get(), 30)).host == "denied.test"

    in_sandbox(test, on_question=decide, on_denial=denials.put_nowait)


def test_before_the_start_and_a_failed_one():
    with pytest.raises(ClosedError, match="async with"):
        asyncio.run(AsyncSandbox().run("true"))
    with pytest.raises(StartError, match="absent"):
        asyncio.run(AsyncSandbox(Policy(write=["absent"])).start())
