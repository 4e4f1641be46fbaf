/** Starts a jail with the library's safe defaults, and hands its notifications to the program's callbacks. */
import { statSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

import { Connection } from "./connection.js";
import { PolicyError, StartError } from "./errors.js";
import type { Answer, Denial, Question, Status } from "./messages.js";
import { commandLineOf, parametersOf, type Policy } from "./policy.js";
import { commandLine, type ProgramOptions } from "./program.js";

const PROTOCOL = 1;
const ANSWERS: readonly unknown[] = ["once", "run", "always", "no"];

export interface SandboxOptions extends Policy, ProgramOptions {
  /** Decides on each unlisted host, and each command that `denyCommand` refuses. `true` means "once". With `undefined`, the question waits for `answer()`. */
  readonly onQuestion?: ((question: Question) => Answer | boolean | undefined | Promise<Answer | boolean | undefined>) | undefined;
  /** Hears of everything that the jail refuses, also to commands in the background. */
  readonly onDenial?: ((denial: Denial) => unknown) | undefined;
  /** Gets each line of sandy-net's warnings, which otherwise go to standard error. */
  readonly onNotice?: ((line: string) => unknown) | undefined;
  /** Aborts the start. */
  readonly signal?: AbortSignal | undefined;
}

export interface Opened {
  readonly connection: Connection;
  readonly status: Status;
  readonly scope: number | undefined;
}

/** A callback that fails must not take the other calls down with it. */
async function guarded<T>(name: string, callback: () => T | Promise<T>, otherwise: T): Promise<T> {
  try {
    return await callback();
  } catch (error) {
    process.emitWarning(`${name} failed: ${error instanceof Error ? (error.stack ?? error.message) : String(error)}`, "SandyNetWarning");
    return otherwise;
  }
}

async function ask(connection: Connection, onQuestion: NonNullable<SandboxOptions["onQuestion"]>, question: Question): Promise<void> {
  const answer = await guarded("onQuestion", async () => {
    const given = await onQuestion(question);
    if (typeof given === "boolean") return given ? "once" : "no";
    if (given !== undefined && !ANSWERS.includes(given)) throw new TypeError(`expected one of ${ANSWERS.join(", ")}, but got ${given}`);
    return given;
  }, "no");
  if (answer) connection.notify("answer", { host: question.host, id: question.id, answer });
}

function localWorkspace(given: unknown): string {
  if (typeof given !== "string" || !given) throw new PolicyError("workspace takes the path of a directory");
  const path = resolve(given.replace(/^~(?=\/|$)/, homedir));
  try {
    if (statSync(path).isDirectory()) return path;
  } catch (cause) {
    throw new StartError(`cannot use the workspace: ${(cause as Error).message}`, { cause });
  }
  throw new StartError(`the workspace ${path} is not a directory`);
}

function connect(policy: Policy, { launcher, binary, onQuestion, onDenial }: SandboxOptions): Connection {
  const isRemote = Boolean(launcher?.length);
  const cwd = isRemote || policy.workspace === undefined ? undefined : localWorkspace(policy.workspace);
  const words = commandLineOf({
    ...policy,
    workspace: cwd ?? policy.workspace,
    ifUnavailable: policy.ifUnavailable ?? "fail", // a configuration file must not turn the jail off
    ask: policy.ask ?? onQuestion !== undefined,
    quiet: policy.quiet ?? true, // results have the denials
  });
  const connection: Connection = new Connection({
    words: commandLine(["serve", ...words], { launcher, binary }),
    cwd,
    needsTerminal: isRemote,
    onNotification(method, params) {
      if (method === "denial" && onDenial) void guarded("onDenial", () => onDenial(params as unknown as Denial), undefined);
      if (method === "question" && onQuestion) void ask(connection, onQuestion, params as unknown as Question);
    },
  });
  return connection;
}

/** A server that has not answered yet cannot hear a `cancel`, so an abort closes it. */
async function firstStatus(connection: Connection, signal: AbortSignal | undefined): Promise<Status> {
  const abort = (): void => void connection.close();
  signal?.addEventListener("abort", abort);
  try {
    const status = await connection.request<Status>("status", {}, signal);
    signal?.throwIfAborted();
    if (status.protocol === PROTOCOL) return status;
    throw new StartError(`sandy-net ${status.version} speaks protocol ${status.protocol}, and this library ${PROTOCOL}. Install both from one release`);
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

export async function open(options: SandboxOptions): Promise<Opened> {
  const { launcher, binary, onQuestion, onDenial, onNotice, signal, noNetwork, ...policy } = options;
  const narrowing = parametersOf({ noNetwork });
  signal?.throwIfAborted();
  const connection = connect(policy, { launcher, binary, onQuestion, onDenial });
  try {
    const status = await firstStatus(connection, signal);
    if (policy.level === undefined && ["standard", "permissive"].includes(status.level)) {
      // A configuration file has lowered the level. Always passing one would override a file that raises it.
      await connection.close();
      return await open({ ...options, level: process.platform === "darwin" && !launcher?.length ? "paranoid" : "private" });
    }
    const { scope } = noNetwork ? await connection.request<{ scope: number }>("delegate", narrowing, signal) : {};
    connection.passNoticesTo((line) => void guarded("onNotice", () => (onNotice ?? console.error)(line), undefined));
    return { connection, status, scope };
  } catch (error) {
    await connection.close();
    throw error;
  }
}
