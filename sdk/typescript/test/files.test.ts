import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { test } from "node:test";

import { OutputError, RequestError } from "sandy-net";

import { create } from "./support.js";

test("text goes in and out unchanged", async () => {
  await using box = await create();
  const text = "\uFEFFü\r\n\0😀";
  await box.writeFile("new/a b.txt", text);
  await box.writeFile("new/a b.txt", "more", { append: true });
  await box.writeFile("new/empty", "", { mode: 0o755 });
  assert.equal(await box.readFile("a b.txt", { cwd: "new" }), `${text}more`);
  assert.equal(readFileSync(`${box.workspace}/new/a b.txt`, "utf8"), `${text}more`);
  assert.deepEqual((await box.listDir()).map(({ name, type }) => [name, type]), [["new", "directory"]]);
  assert.deepEqual((await box.listDir("new")).map(({ size, mode }) => [size, mode & 0o100]), [[16, 0], [0, 0o100]]);
});

test("a large binary file", async () => {
  await using box = await create();
  const bytes = randomBytes(13 << 20);
  await box.writeFile("large", bytes, { mode: 0o400 });
  assert.ok(bytes.equals(readFileSync(`${box.workspace}/large`)) && bytes.equals(await box.readBytes("large")));
  assert.equal(statSync(`${box.workspace}/large`).mode & 0o777, 0o400);
  assert.deepEqual(await box.readBytes("large", { offset: 5, length: 3 }), bytes.subarray(5, 8));
  await box.writeFile("latin", Uint8Array.of(0xfc));
  await assert.rejects(box.readFile("latin"), OutputError);
});

test("files are the jail's, and an error names the cause and the fix", async () => {
  const outside = `${homedir()}/notes`;
  writeFileSync(outside, "mine");
  await using box = await create();
  await using granted = await create({ read: [outside] });
  for (const { workspace } of [box, granted]) symlinkSync(outside, `${workspace}/link`);
  assert.equal(await granted.readFile("link"), "mine");
  await assert.rejects(box.readFile("link"), { name: "RequestError", kind: "file", code: "ENOENT" });
  await assert.rejects(box.writeFile("/usr/planted", ""), (error) => {
    assert.ok(error instanceof RequestError);
    assert.match(error.denials[0]?.fix ?? "", /--write/);
    return /\[blocked\] \/usr\/.*The user can allow it with: --write/.test(error.message);
  });
});

test("with an overlay, changes wait for apply", async () => {
  await using box = await create({ overlay: true });
  await box.run("echo one >wanted; echo two >unwanted");
  const { changes, patch } = await box.diff();
  assert.deepEqual(changes.map(({ path, change }) => [path, change]), [["unwanted", "added"], ["wanted", "added"]]);
  assert.match(patch, /\+one/);
  await Promise.all([box.apply([]), box.discard([])]);
  assert.ok(!existsSync(`${box.workspace}/wanted`));

  assert.deepEqual((await box.apply(["wanted"])).applied.map(({ path }) => path), ["wanted"]);
  await box.discard();
  assert.equal(readFileSync(`${box.workspace}/wanted`, "utf8"), "one\n");
  assert.equal((await box.run("ls")).stdout, "wanted\n");
});
