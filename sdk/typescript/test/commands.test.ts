import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { getEventListeners } from "node:events";
import { existsSync } from "node:fs";
import { test } from "node:test";

import { ClosedError, CommandError, OutputError, PolicyError, RequestError, run } from "sandy-net";

import { create, fetching, newFolder, outputUntil, sleeps, until } from "./support.js";

test("a result has the output, the status and a short text", async () => {
  await using box = await create();
  const result = await box.run("echo out; echo err >&2; exit 3");
  assert.deepEqual([result.status, result.stdout, result.stderr, result.ok], [3, "out\n", "err\n", false]);
  assert.equal(`${result}`, "out\n[stderr]\nerr\n[exit status 3]");
  assert.throws(() => result.check(), (error) => error instanceof CommandError && error.result === result);
  assert.equal((await box.run("true")).check().text(), "[exit status 0]");
  assert.equal((await box.run("seq 1000")).text(8), "1\n2\n\n[3885 bytes left out]\n000\n[exit status 0]");
  const absent = await box.run(["no-such-program"]);
  assert.deepEqual([absent.status, absent.started], [127, false]);
  assert.match(absent.text(), /\[error\] .*no-such-program/);
});

test("words, variables, directory and input arrive unchanged", async () => {
  await using box = await create({ env: { OUTER: "a=b c", GONE: "1" } });
  const words = ["$HOME", "a b", "'\"\\", "", "ü😀\n"];
  assert.equal((await box.run(["printf", "%s|", ...words])).stdout, `${words.join("|")}|`);
  const { stdout } = await box.run('echo "$OUTER,$INNER,$GONE,$PWD"; cat', { env: { INNER: "ü" }, unset: ["GONE"], cwd: "/usr", stdin: "in" });
  assert.equal(stdout, "a=b c,ü,,/usr\nin");
  assert.equal((await box.run("pwd")).stdout, `${box.workspace}\n`);
  const bytes = randomBytes(100_000);
  assert.deepEqual((await box.run("cat", { stdin: bytes.subarray(7) })).rawStdout, bytes.subarray(7));
});

test("input too large for one request is sent in parts", async () => {
  await using box = await create();
  const stdin = Buffer.alloc(17 << 20);
  assert.equal((await box.run("wc -c", { stdin })).stdout, `${stdin.length}\n`);
  assert.equal((await box.run("echo unread", { stdin })).stdout, "unread\n");
});

test("json() refuses output that is not whole", async () => {
  await using box = await create();
  assert.deepEqual((await box.run(`printf '\\357\\273\\277{"a": [1]}\\r\\n'`)).json(), { a: [1] });
  const cut = await box.run("echo 123456", { maxOutput: 3 });
  assert.deepEqual([cut.stdout, cut.truncated, cut.status], ["123", true, 0]);
  assert.throws(() => cut.json(), /Raise maxOutput/);
  await assert.rejects(async () => (await box.run("echo no")).json(), OutputError);
});

test("a timeout ends the whole tree", async () => {
  await using box = await create();
  const result = await box.run("setsid sleep 601 & sleep 602", { timeout: 0.1 + 0.2 });
  assert.deepEqual([result.timedOut, result.status, result.text()], [true, 124, "[timed out]"]);
  assert.equal(await sleeps(box, 601), false);
});

test("an abort ends the command, and throws the signal's reason", async () => {
  await using box = await create();
  const calls = [
    (signal: AbortSignal) => box.run("sleep 603", { signal }),
    (signal: AbortSignal) => box.stream("sleep 603", { signal })[Symbol.asyncIterator]().next(),
    async (signal: AbortSignal) => (await box.spawn("sleep 603", { signal })).wait(),
  ];
  for (const call of calls) {
    const controller = new AbortController();
    const rejected = assert.rejects(call(controller.signal), /enough/);
    await until(() => sleeps(box, 603));
    controller.abort(new Error("enough"));
    await rejected;
    assert.equal(await sleeps(box, 603), false);
    await assert.rejects(async () => call(controller.signal), /enough/);
  }
  assert.equal((await box.status()).calls, 0);
});

test("a signal that outlives its calls keeps no listeners", async () => {
  await using box = await create();
  const { signal } = new AbortController();
  await box.run("true", { signal });
  await (await box.spawn("true", { signal })).wait({ signal });
  assert.equal(getEventListeners(signal, "abort").length, 0);
});

test("calls overlap, and each gets its own output and denials", async () => {
  await using box = await create();
  const numbers = Array.from({ length: 20 }, (_, number) => number);
  const waiting = box.run("while [ ! -e go ]; do sleep 0.05; done");
  const results = await Promise.all(numbers.map((number) => box.run(`echo ${number}; ${fetching(`h${number}.test`)}`)));
  assert.deepEqual(results.map(({ stdout, denials }) => [stdout, denials.map(({ host }) => host)]), numbers.map((n) => [`${n}\n`, [`h${n}.test`]]));
  await box.writeFile("go", "");
  assert.deepEqual((await waiting).check().denials, []);
});

test("a stream gives output as it comes, and splits no character", async () => {
  await using box = await create();
  const stream = box.stream("printf 'a\\303'; while [ ! -e go ]; do sleep 0.02; done; printf '\\274\\360'; echo e >&2; cat; exit 2");
  const seen = { stdout: "", stderr: "" };
  for await (const piece of stream) {
    seen[piece.stream] += piece.data;
    await box.writeFile("go", "");
  }
  const result = await stream.wait();
  assert.deepEqual([seen, result.stdout, result.status], [{ stdout: "aü\uFFFD", stderr: "e\n" }, "aü\uFFFD", 2]);
});

test("leaving the loop ends a stream, but not a spawned command", async () => {
  await using box = await create();
  const stream = box.stream("echo up; sleep 604");
  await outputUntil(stream, "up");
  assert.equal((await stream.wait()).status, 137);
  {
    await using spawned = await box.spawn("echo up; sleep 605");
    await outputUntil(spawned, "up");
    await until(() => sleeps(box, 605));
  }
  assert.equal(await sleeps(box, 605), false);
});

test("a spawned command takes input in order, and signals", async () => {
  await using box = await create();
  const cat = await box.spawn("cat");
  await Promise.all([cat.send("one "), cat.send(Buffer.from("two")), cat.closeStdin()]);
  assert.equal((await cat.wait()).stdout, "one two");
  await Promise.all([cat.kill(), cat.signal("TERM"), cat.closeStdin()]);
  await assert.rejects(cat.send("late"), RequestError);

  const trap = await box.spawn("trap 'exit 7' USR1; echo ready; while :; do sleep 0.02; done");
  await outputUntil(trap, "ready");
  await assert.rejects(trap.wait({ signal: AbortSignal.timeout(1) }), { name: "TimeoutError" });
  await assert.rejects(trap.signal("NOSUCH"), RequestError);
  await trap.signal("SIGUSR1");
  assert.equal((await trap.wait()).status, 7);
});

test("a terminal", async () => {
  await using box = await create();
  const shell = await box.spawn("stty size; read line; stty size", { tty: true, rows: 30, columns: 100 });
  await outputUntil(shell, "30 100");
  await shell.resize(40, 120);
  await shell.send("\n");
  assert.match((await shell.wait()).stdout, /40 120/);
});

test("a slow loop slows the command and loses nothing", async () => {
  await using box = await create();
  const stream = box.stream("head -c 40M /dev/zero; touch done", { maxOutput: 10 });
  let total = 0;
  for await (const { raw } of stream) {
    if (!total) {
      // Meanwhile another jail's command, which nothing slows, writes as much.
      await using other = await create();
      await other.stream("head -c 40M /dev/zero").wait();
      assert.ok(!existsSync(`${box.workspace}/done`));
    }
    total += raw.length;
  }
  const { truncated, rawStdout } = await stream.wait();
  assert.deepEqual([total, truncated, rawStdout.length], [40 << 20, true, 10]);
});

test("output that nobody reads is bounded, and a late reader is told", async () => {
  await using box = await create();
  const chatty = await box.spawn("head -c 34M /dev/zero; echo last");
  await chatty.wait();
  await assert.rejects(outputUntil(chatty, "last"), OutputError);
  let last = "";
  for await (const { data } of chatty) last = (last + data).slice(-5);
  assert.equal(last, "last\n");
});

test("a bad call is refused, and the sandbox goes on", async () => {
  await using box = await create();
  for (const command of ["a\0b", "\ud800", [], Array<string>(100_001).fill("a"), "a".repeat(17 << 20)]) {
    await assert.rejects(box.run(command), RequestError);
    await assert.rejects(box.stream(command).wait(), RequestError);
  }
  for (const timeout of [NaN, Infinity, -1]) await assert.rejects(box.run("true", { timeout }), RequestError);
  await assert.rejects(box.spawn([]), RequestError);
  // @ts-expect-error a misspelt restriction
  await assert.rejects(box.run("true", { readonly: true }), { name: PolicyError.name, message: /Write readOnly/ });
  assert.ok((await box.run("true")).ok);
});

test("closing ends what runs", async () => {
  const box = await create();
  const spawned = await box.spawn("sleep 606");
  const pending = [box.run("sleep 607"), spawned.wait()].map((call) => assert.rejects(call, ClosedError));
  await until(() => sleeps(box, 607));
  assert.deepEqual(await Promise.all([box.close(), box.close()]), [0, 0]);
  await Promise.all([...pending, spawned.kill(), assert.rejects(box.run("true"), ClosedError)]);
});

test("run() has a jail of its own", async () => {
  const workspace = newFolder();
  assert.equal((await run(`touch /tmp/mark; ${fetching("web.test")}`, { workspace, allow: ["web.test"] })).stdout, "hello from web.test\n");
  assert.equal((await run("test -e /tmp/mark", { workspace })).status, 1);
  assert.ok((await run("sleep 608", { workspace, timeout: 0.05 })).timedOut);
  const tolerant = `${fetching("web.test")}; true`;
  assert.deepEqual([(await run(tolerant, { workspace })).status, (await run(tolerant, { workspace, failOnDeny: true })).status], [0, 123]);
});
