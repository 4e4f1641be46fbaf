// tests/e2e/test_typescript.py runs these tests in its network, where every name under .test leads to a web server.
import { mkdtempSync } from "node:fs";
import { homedir } from "node:os";
import { setTimeout } from "node:timers/promises";

import { type Process, Sandbox, type SandboxOptions, type Scope } from "sandy-net";

export const fetching = (host: string) => `curl -fsS http://${host}/hello`;

/** A jail with an empty workspace of its own. */
export function create(options: SandboxOptions = {}) {
  return Sandbox.create({ workspace: newFolder(), ...options });
}

export function newFolder() {
  return mkdtempSync(`${homedir()}/work-`);
}

export async function until(condition: () => boolean | Promise<boolean>) {
  const deadline = Date.now() + 30_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${condition}`);
    await setTimeout(10);
  }
}

/** Whether some process in the jail is `sleep SECONDS`. */
export async function sleeps(box: Scope, seconds: number) {
  return (await box.run(["pgrep", "-fx", `sleep ${seconds}`])).ok;
}

export async function outputUntil(process: Process, wanted: string) {
  let seen = "";
  for await (const { data } of process) if ((seen += data).includes(wanted)) return seen;
  throw new Error(`it ended without ${wanted}: ${seen}`);
}
