import type { Connection } from "./connection.js";
import { open, type Opened, type SandboxOptions } from "./launch.js";
import type { Answer, Applied, Diff, Question, Status } from "./messages.js";
import { asWords } from "./policy.js";
import { Result } from "./result.js";
import { type Command, type RunOptions, Scope } from "./scope.js";

/** The exit status under `failOnDeny`. */
const DENIED = 123;

/** One jail. It ends with `close()`, or when this program does. */
export class Sandbox extends Scope {
  /** For `sandy-net log --jail` and the control commands. */
  readonly name: string | undefined;
  readonly workspace: string;
  readonly #connection: Connection;

  private constructor({ connection, status, scope }: Opened) {
    super(connection, scope);
    this.#connection = connection;
    this.name = status.name;
    this.workspace = status.workspace;
  }

  /** Starts a jail, by default at the private level with no network. */
  static async create(options: SandboxOptions = {}): Promise<Sandbox> {
    return new Sandbox(await open(options));
  }

  /** Adds allow rules for the rest of the jail's life. A deny rule still wins. */
  async allow(...rules: readonly string[]): Promise<void> {
    await this.#connection.request("allow", { rules: asWords("allow", rules.flat()) });
  }

  /** Adds deny rules, and resets the open connections that they refuse. */
  async deny(...rules: readonly string[]): Promise<void> {
    await this.#connection.request("deny", { rules: asWords("deny", rules.flat()) });
  }

  /** Answers a question that is waiting. Given the question itself, a late answer cannot go to a later one about its host. */
  async answer(question: Question | string, answer: Answer): Promise<void> {
    const { host, id } = typeof question === "string" ? { host: question, id: undefined } : question;
    await this.#connection.request("answer", { host, id, answer });
  }

  /** The changes to held files, and with `overlay` those to the workspace. */
  async diff(paths?: readonly string[]): Promise<Diff> {
    return isEmpty(paths) ? { changes: [], patch: "", truncated: false } : this.#connection.request("diff", { paths });
  }

  /** Makes changes real: those at `paths`, or all but the held ones. `force` also replaces files that have changed outside. */
  async apply(paths?: readonly string[], { force }: { force?: boolean | undefined } = {}): Promise<Applied> {
    return isEmpty(paths) ? { applied: [], refused: [], restarted: false } : this.#connection.request("apply", { paths, force });
  }

  /** Drops changes: those at `paths`, or all. */
  async discard(paths?: readonly string[]): Promise<{ readonly restarted: boolean }> {
    return isEmpty(paths) ? { restarted: false } : this.#connection.request("discard", { paths });
  }

  status(): Promise<Status> {
    return this.#connection.request("status", {});
  }

  /** Ends the jail and its commands. Returns 0, or 123 with `failOnDeny`, or the status with which it had already ended. */
  close(): Promise<number> {
    return this.#connection.close();
  }
}

/** A filter that has matched no path must not turn into "all paths". */
function isEmpty(paths: readonly string[] | undefined): boolean {
  return Array.isArray(paths) && paths.length === 0;
}

/** Runs one command in a jail of its own. The policy's `timeout` and `signal` are the command's. */
export async function run(command: Command, policy: SandboxOptions = {}, options: RunOptions = {}): Promise<Result> {
  const signal = options.signal ?? policy.signal;
  const timeout = options.timeout ?? (policy.timeout === undefined ? undefined : Number(policy.timeout));
  const box = await Sandbox.create({ ...policy, timeout: undefined, signal });
  try {
    const result = await box.run(command, { ...options, timeout, signal });
    return (await box.close()) === DENIED && result.ok ? withStatus(result, DENIED) : result;
  } finally {
    await box.close();
  }
}

function withStatus({ started, truncated, ms, denials, errors, rawStdout, rawStderr }: Result, status: number): Result {
  const sizes = { stdout_bytes: truncated ? Infinity : rawStdout.length, stderr_bytes: rawStderr.length };
  return new Result({ started, status, truncated, timed_out: false, ms, denials, errors, ...sizes }, rawStdout, rawStderr);
}
