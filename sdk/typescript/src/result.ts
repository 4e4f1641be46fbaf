/** How a command ended, and the short text that a model gets. */
import { CommandError, OutputError } from "./errors.js";
import type { Denial, Exit } from "./messages.js";

const DENIALS_SHOWN = 10;

/** The workload chooses file names, and must not be able to add lines with them. */
export function oneLine(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

function targetOf({ host, port, path, exe, op, kind }: Denial): string {
  if (!host) return path ?? exe ?? op ?? kind;
  const name = port && host.includes(":") && !host.startsWith("[") ? `[${host}]` : host;
  return name + (port ? `:${port}` : "") + (path ?? "");
}

export function denialLines(denials: readonly Denial[]): string[] {
  const lines = [...new Set(denials.filter(({ verdict }) => verdict !== "would-deny").map((denial) => {
    const advice = denial.fix ? `. The user can allow it with: ${denial.fix}` : "";
    return oneLine(`[blocked] ${targetOf(denial)}: ${denial.detail ?? denial.reason ?? denial.verdict}${advice}`);
  }))];
  const more = lines.length - DENIALS_SHOWN;
  return more > 0 ? [...lines.slice(0, DENIALS_SHOWN), `[blocked] and ${more} more`] : lines;
}

/** Not a regular expression, which takes quadratic time on output with many blank lines. */
function withoutLastNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n") end--;
  return text.slice(0, end);
}

/** The end is kept too, since that is where a build or a test run sums up. */
function shown(bytes: Uint8Array, limit: number): string {
  const half = Math.floor(limit / 2);
  if (bytes.length <= limit) return withoutLastNewlines(decode(bytes));
  const end = withoutLastNewlines(decode(bytes.subarray(bytes.length - half)));
  return `${decode(bytes.subarray(0, half))}\n[${bytes.length - 2 * half} bytes left out]\n${end}`;
}

function decode(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString();
}

export class Result {
  /** The exit status: 128+N after signal N, 124 after a timeout, 125 to 127 if it could not start. */
  readonly status: number;
  /** As UTF-8, with U+FFFD for other bytes. `rawStdout` has the bytes. */
  readonly stdout: string;
  readonly stderr: string;
  /** Whether it exited with 0 in time. */
  readonly ok: boolean;
  readonly started: boolean;
  readonly timedOut: boolean;
  /** Whether `maxOutput` cut either stream. */
  readonly truncated: boolean;
  readonly denials: readonly Denial[];
  /** The records of what failed for another reason, such as a host that is down. */
  readonly errors: readonly Denial[];
  readonly ms: number;
  /** Why it did not start. */
  readonly error: string | undefined;
  readonly #stdout: Uint8Array;
  readonly #stderr: Uint8Array;
  readonly #isStdoutCut: boolean;

  constructor(exit: Exit, stdout: Uint8Array, stderr: Uint8Array) {
    this.#stdout = stdout;
    this.#stderr = stderr;
    this.#isStdoutCut = exit.stdout_bytes > stdout.length;
    this.status = exit.status;
    this.stdout = decode(stdout);
    this.stderr = decode(stderr);
    this.ok = exit.status === 0 && !exit.timed_out;
    this.started = exit.started;
    this.timedOut = exit.timed_out;
    this.truncated = exit.truncated || this.#isStdoutCut || exit.stderr_bytes > stderr.length;
    this.denials = exit.denials;
    this.errors = exit.errors ?? [];
    this.ms = exit.ms;
    this.error = exit.error;
  }

  get rawStdout(): Uint8Array {
    return this.#stdout;
  }

  get rawStderr(): Uint8Array {
    return this.#stderr;
  }

  /** Returns the result if the command succeeded, and throws `CommandError` if not. */
  check(): this {
    if (!this.ok) throw new CommandError(this);
    return this;
  }

  /** Standard output, parsed as JSON. */
  json(): unknown {
    // A number that was cut would still parse.
    if (this.timedOut) throw new OutputError("the output is incomplete, because the command timed out");
    if (this.#isStdoutCut) throw new OutputError("the output is incomplete, because it was truncated. Raise maxOutput");
    try {
      return JSON.parse(this.stdout.replace(/^\uFEFF/, ""));
    } catch (cause) {
      throw new OutputError(`the output is not JSON: ${String(cause)}\n${this.text(500)}`, { cause });
    }
  }

  /** The output, how the command ended, and each denial with its fix. A stream of over `limit` bytes loses its middle. */
  text(limit = Infinity): string {
    const stderr = shown(this.#stderr, limit);
    return [
      shown(this.#stdout, limit),
      stderr && `[stderr]\n${stderr}`,
      this.truncated && "[output truncated]",
      this.error && `[error] ${this.error}`,
      this.timedOut ? "[timed out]" : `[exit status ${this.status}]`,
      ...denialLines(this.denials),
    ].filter(Boolean).join("\n");
  }

  toString(): string {
    return this.text();
  }
}
