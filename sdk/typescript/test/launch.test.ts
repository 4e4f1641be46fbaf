import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";

import { available, BinaryNotFoundError, ClosedError, findBinary, StartError } from "sandy-net";

import { create, fetching, newFolder, sleeps, until } from "./support.js";

/** A program of the tests, under which no jail can run. */
const WITHOUT_NAMESPACES = { launcher: ["without", "unshare/EPERM", "mount/EPERM", "--"] };

test("the program is the variable's, else the package's", async () => {
  assert.match(findBinary(), /node_modules\/sandy-net\/dist\/[^/]+\/sandy-net$/);
  try {
    process.env["SANDY_NET_BIN"] = "/bin/true";
    assert.equal(findBinary(), "/bin/true");
    await assert.rejects(create(), { name: StartError.name, message: /gave no reason/ });
    process.env["SANDY_NET_BIN"] = "/no/such";
    await assert.rejects(create(), BinaryNotFoundError);
    assert.match((await available()).reason ?? "", /SANDY_NET_BIN/);
  } finally {
    delete process.env["SANDY_NET_BIN"];
  }
  await assert.rejects(create({ launcher: ["no-such-launcher"] }), BinaryNotFoundError);
});

test("available() says why no jail can run, and nothing runs unjailed unless asked for by name", async () => {
  assert.deepEqual(await available(), { available: true });
  const { available: works, reason } = await available(WITHOUT_NAMESPACES);
  assert.deepEqual([works, /namespace/.test(reason ?? "")], [false, true], reason);
  await assert.rejects(create(WITHOUT_NAMESPACES), StartError);
  const notices: string[] = [];
  await using box = await create({ ...WITHOUT_NAMESPACES, ifUnavailable: "warn", onNotice: (line) => notices.push(line) });
  assert.deepEqual([(await box.status()).jailed, (await box.run("echo ran")).stdout], [false, "ran\n"]);
  await until(() => notices.length > 0);
});

test("a jail that ends by itself fails its calls, and says so", async () => {
  await using box = await create();
  const waiting = box.run("trap '' TERM; sleep 609").catch((error: unknown) => error);
  await until(() => sleeps(box, 609));
  process.kill((await box.status()).pid ?? NaN, "SIGKILL");
  assert.ok((await waiting) instanceof ClosedError);
  await assert.rejects(box.run("true"), { name: ClosedError.name, message: /Create a new Sandbox/ });
});

test("the jail is known to the other commands", async () => {
  await using box = await create({ name: "from-node" });
  assert.equal(box.name, "from-node");
  await box.run("curl -s http://a.test");
  assert.match(execFileSync("sandy-net", ["log", "--all-projects", "--jail", "from-node", "--denied"], { encoding: "utf8" }), /a.test:80/);
});

test("sandboxes start side by side, each with its own policy", async () => {
  const hosts = ["a.test", "b.test", "c.test"];
  const workspace = newFolder();
  const boxes = await Promise.all(hosts.map((host) => create({ workspace, allow: [host] })));
  const results = await Promise.all(boxes.map((box) => box.run(hosts.map(fetching).join(";"))));
  await Promise.all(boxes.map((box) => box.close()));
  assert.deepEqual(results.map(({ stdout }) => stdout), hosts.map((host) => `hello from ${host}\n`));
});

test("a start can be aborted", async () => {
  await assert.rejects(create({ launcher: ["sh", "-c", "exec sleep 610"], signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
});

test("a launcher may greet first, but not break in later", async () => {
  await using box = await create({ launcher: ["sh", "-c", 'echo Welcome; exec "$@"', "sh"], onNotice: () => undefined });
  assert.ok((await box.run("true")).ok);
  await using garbled = await create({ launcher: ["bash", "-c", 'exec "$@" > >(sed -u /stdout/s/^/noise/)', "bash"] });
  await assert.rejects(garbled.run("true"), { name: ClosedError.name, message: /broken.*noise/ });
});
