import assert from "node:assert/strict";
import { test } from "node:test";

import { generateText, stepCountIs } from "ai";
import type { Scope } from "sandy-net";
import { sandboxTools, type ToolOptions } from "sandy-net/ai";

import { scriptedModel } from "../examples/scripted-model.js";
import { create, fetching, sleeps, until } from "./support.js";

/** What the model was told of each call. */
async function play(box: Scope, calls: [string, object][], options?: ToolOptions) {
  const model = scriptedModel(calls);
  await generateText({ model, tools: sandboxTools(box, options), stopWhen: stepCountIs(20), prompt: "go" });
  const parts = (model.doGenerateCalls.at(-1)?.prompt ?? []).flatMap((message) => (message.role === "tool" ? message.content : []));
  return parts.map((part) => (part.type === "tool-result" && "value" in part.output ? String(part.output.value) : part.type));
}

test("the model reads and writes files, and hears of errors without the run ending", async () => {
  await using box = await create();
  const told = await play(box, [
    ["write_file", { path: "src/a\n.txt", content: "abcü123" }], ["list_dir", {}], ["list_dir", { path: "src" }],
    ["read_file", { path: "src/a\n.txt" }], ["read_file", { path: "src/a\n.txt", offset: 3 }], ["read_file", { path: "src/a\n.txt", offset: 7 }],
    ["run_command", { command: "seq 100" }],
    ["read_file", { path: "absent" }], ["read_file", { path: "/bin/sh", offset: 8 }], ["write_file", { path: "/usr/x", content: "" }], ["run_command", {}],
  ], { maxOutput: 4 });
  assert.deepEqual(told.slice(0, 7), [
    "wrote src/a\\x0a.txt", "src/", "a\\x0a.txt", "abc\n[the file goes on: offset=3]", "ü12\n[the file goes on: offset=7]", "3",
    "1\n\n[288 bytes left out]\n0\n[exit status 0]",
  ]);
  [/No such file/, /is binary/, /The user can allow it with: --write/, /Invalid input/].forEach((error, at) => assert.match(told[7 + at] ?? "", error));
});

test("the model cannot widen the policy or the time limit", async () => {
  await using box = await create();
  const [denied] = await play(box, [["run_command", { command: fetching("web.test"), allow: ["web.test"] }]]);
  assert.match(denied ?? "", /\[blocked\] web.test:80/);
  assert.deepEqual(await play(box, [["run_command", { command: "sleep 611", timeout: 1000 }]], { timeout: 0.05 }), ["[timed out]"]);
});

test("aborting the generation ends its command", async () => {
  await using box = await create();
  const controller = new AbortController();
  const model = scriptedModel([["run_command", { command: "sleep 612" }]]);
  const done = generateText({ model, tools: sandboxTools(box), prompt: "go", abortSignal: controller.signal }).catch(() => undefined);
  await until(() => sleeps(box, 612));
  controller.abort();
  await done;
  await until(async () => !(await sleeps(box, 612)));
});
