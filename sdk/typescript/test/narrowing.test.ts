import assert from "node:assert/strict";
import { test } from "node:test";

import { ClosedError, type Narrowing, PolicyError, RequestError } from "sandy-net";

import { create, fetching } from "./support.js";

test("one call can have less than the jail", async () => {
  await using box = await create({ allow: ["a.test", "b.test"] });
  await box.run("mkdir out; echo x >file");
  const cases: [Narrowing, string][] = [
    [{ allow: ["a.test"] }, fetching("b.test")], [{ allow: [] }, fetching("a.test")], [{ deny: ["a.test"] }, fetching("a.test")],
    [{ noNetwork: true }, fetching("a.test")], [{ readOnly: true }, "touch file"], [{ write: [] }, "touch file"], [{ write: ["out"] }, "touch file"],
    [{ hide: ["file"] }, "grep x file"], [{ protect: ["file"] }, "touch file"],
    [{ denyCommand: ["git"] }, "git --version"], [{ allowCommand: ["sh"] }, "git --version"],
  ];
  for (const [narrowing, command] of cases) {
    assert.deepEqual([(await box.run(command, narrowing)).ok, (await box.run(command)).ok], [false, true], JSON.stringify(narrowing));
  }
  assert.ok((await box.run(`touch out/file && ${fetching("a.test")}`, { write: ["out"], allow: ["a.test"] })).ok);
  assert.equal((await box.run(fetching("c.test"), { allow: ["c.test"] })).ok, false);
});

test("a delegate keeps its narrowing in every call, and cannot get more", async () => {
  await using box = await create({ allow: ["a.test"] });
  await box.writeFile("file", "text");
  await using reviewer = await box.delegate({ allow: [], readOnly: true });
  assert.equal(await reviewer.readFile("file"), "text");
  await assert.rejects(reviewer.writeFile("file", "changed"), RequestError);
  assert.equal((await reviewer.run(fetching("a.test"), { allow: ["a.test"], noNetwork: false })).ok, false);
  assert.equal((await reviewer.stream("touch file", { readOnly: false }).wait()).ok, false);
  await assert.rejects(reviewer.delegate({ allow: ["a.test"] }), PolicyError);
  await assert.rejects(box.delegate({ allow: ["b.test"] }), PolicyError);
  // @ts-expect-error the scope is not the caller's to choose
  await assert.rejects(reviewer.run("true", { scope: 0 }), PolicyError);
  assert.deepEqual(["allow", "answer", "apply"].filter((name) => name in reviewer), []);

  const inner = await reviewer.delegate({ hide: ["file"] });
  await reviewer.close();
  await assert.rejects(reviewer.run("true"), ClosedError);
  assert.equal((await inner.run("grep text file || touch other || echo neither")).stdout, "neither\n");
  assert.ok((await box.run(`touch other && ${fetching("a.test")}`)).ok);
});

test("a whole sandbox can be read-only and without network", async () => {
  for (const isNarrow of [true, false]) {
    await using box = await create({ allow: ["a.test"], readOnly: isNarrow, noNetwork: isNarrow });
    assert.deepEqual([(await box.run("touch file")).ok, (await box.run(fetching("a.test"))).ok], [!isNarrow, !isNarrow]);
  }
});
