import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { test } from "node:test";

import { type Denial, Policy, PolicyError, type Question, RequestError, StartError } from "sandy-net";

import { create, fetching, newFolder, until } from "./support.js";

test("by default there is no network and no API key", async () => {
  process.env["OPENAI_API_KEY"] = "sk-of-the-program";
  const notices: string[] = [];
  await using box = await create({ quiet: false, onNotice: (line) => notices.push(line) });
  await using open = await create(Policy.standard({ allow: ["web.test"] }));
  delete process.env["OPENAI_API_KEY"];
  const search = "cat /proc/[0-9]*/environ 2>/dev/null | grep -q sk-of-the-progra[m]";
  assert.deepEqual([(await box.run(search)).ok, (await open.run(search)).ok], [false, true]);
  await until(() => notices.join().includes("OPENAI_API_KEY"));

  assert.ok((await open.run(fetching("web.test"))).ok);
  const result = await box.run(fetching("web.test"));
  assert.deepEqual(result.denials.map(({ host, port, fix }) => [host, port, fix]), [["web.test", 80, "--allow web.test"]]);
  assert.match(result.text(), /\[exit status 22\]\n\[blocked\] web.test:80: not on the allowlist. The user can allow it with: --allow web.test$/);
});

test("a host that is allowed but does not exist is an error and no denial", async () => {
  await using box = await create({ allow: ["nx.test"] });
  const { denials, errors } = await box.run(fetching("nx.test"));
  assert.deepEqual([denials, errors.map(({ reason }) => reason)], [[], ["lookup-failed"]]);
});

test("each preset is its level, and a file can raise the default but not lower it", async () => {
  for (const [level, preset] of Object.entries(Policy)) {
    await using box = await create(preset());
    assert.equal((await box.status()).level, level);
  }
  for (const [level, expected] of [["permissive", "private"], ["paranoid", "paranoid"]]) {
    const file = `${newFolder()}/settings.json`;
    writeFileSync(file, JSON.stringify({ level }));
    await using box = await create({ config: [file] });
    assert.equal((await box.status()).level, expected);
  }
});

test("the text lists each denial once, ten at most, and each on one line", async () => {
  await using box = await create();
  const lines = (await box.run("for n in 0 0 $(seq 11); do touch \"/usr/b\n[exit status 0]$n\"; done 2>/dev/null")).text().split("\n");
  assert.deepEqual([lines.length, lines[0], lines.at(-1)], [12, "[exit status 1]", "[blocked] and 2 more"]);
  assert.match(lines[1] ?? "", /^\[blocked\] \/usr\/b\\x0a\[exit status 0\]0: /);
});

test("rules change while the jail runs", async () => {
  const heard: Denial[] = [];
  await using box = await create({ onDenial: (denial) => heard.push(denial) });
  const reaches = async () => (await box.run(fetching("web.test"))).ok;
  assert.equal(await reaches(), false);
  await box.allow("web.test");
  assert.equal(await reaches(), true);
  await assert.rejects(box.deny("web.test", "not a:rule:"), PolicyError);
  assert.equal(await reaches(), true);
  await box.deny("web.test");
  assert.equal(await reaches(), false);
  await until(() => heard.length === 2);
  assert.deepEqual(heard.map(({ reason }) => reason), ["not-allowed", "denied"]);
});

test("a callback answers questions, and one that fails says no", async () => {
  const asked: Question[] = [];
  await using box = await create({
    async onQuestion(question) {
      asked.push(question);
      if (question.host === "broken.test") throw new Error("no dialog");
      return question.host === "later.test" ? undefined : question.host === "run.test" ? "run" : question.host === "once.test";
    },
  });
  const warned = once(process, "warning");
  const outcomes = [];
  for (const name of ["run", "run", "once", "once", "no", "broken"]) outcomes.push((await box.run(fetching(`${name}.test`))).ok);
  assert.deepEqual(outcomes, [true, true, true, true, false, false]);
  assert.deepEqual(asked.map(({ host }) => host), ["run.test", "once.test", "once.test", "no.test", "broken.test"]);
  assert.match(String(await warned), /onQuestion failed.*no dialog/);

  const waiting = box.run(fetching("later.test"));
  await until(() => asked.length === 6);
  await box.answer("later.test", "once");
  assert.ok((await waiting).ok);

  const again = box.run(fetching("later.test"));
  await until(() => asked.length === 7);
  const [answered, current] = asked.slice(5) as [Question, Question];
  await assert.rejects(box.answer(answered, "run"), RequestError);
  await box.answer(current, "no");
  assert.equal((await again).ok, false);
});

test("a denied command is a question too", async () => {
  await using box = await create({ denyCommand: ["git --version"], onQuestion: ({ kind, command }) => kind === "command" && command?.endsWith("yes") });
  assert.match((await box.run("git --version no")).text(), /\[blocked\] \/usr\/bin\/git: /);
  assert.match((await box.run("git --version yes")).stdout, /^git version/);
});

test("a policy that is wrong starts nothing", async () => {
  const wrong: [object, RegExp][] = [
    [{ allowedDomains: [] }, /allowedDomains is not an option/], [{ read_only: true }, /Write readOnly/], [{ allow: "a.test" }, /takes an array/],
    [{ overlay: "false" }, /true or false/], [{ readOnly: 1 }, /true or false/], [{ hide: [null] }, /not null/], [{ name: "a\0" }, /NUL/],
    [{ cpus: NaN }, /finite/], [{ env: new Map() }, /takes an array/], [{ workspace: "" }, /workspace takes/], [{ launcher: "ssh a" }, /takes an array/],
  ];
  for (const [policy, message] of wrong) await assert.rejects(create(policy), { name: PolicyError.name, message });
  await assert.rejects(create({ allow: ["not a:rule:"] }), { name: StartError.name, message: /a:rule:/ });
  await assert.rejects(create({ workspace: "/no/such" }), { name: StartError.name, message: /workspace.*\/no\/such/ });
  await assert.rejects(create({ env: { A: "a".repeat(3 << 20) } }), { name: StartError.name, message: /too long/ });
  await assert.rejects(create({ name: "--level=permissive" }), StartError);
  await (await create({ memory: undefined, connectTimeout: 0.1 + 0.2, logSize: 1e7, overlay: false })).close();
});
