/// <reference lib="esnext.disposable" preserve="true" />
import type { Connection } from "./connection.js";
import { ClosedError, OutputError, RequestError } from "./errors.js";
import type { Entry, Exit } from "./messages.js";
import { type Narrowing, parametersOf } from "./policy.js";
import { Process } from "./process.js";
import { Result } from "./result.js";
import { bytesOf, type Params, PART_BYTES, partsOf, toBase64 } from "./wire.js";

const DEFAULT_MAX_OUTPUT = 1 << 20;

/** A string for `/bin/sh -c`, or a program and its arguments, which no shell sees. */
export type Command = string | readonly string[];

export interface CallOptions extends Narrowing {
  /** Absolute, or relative to where commands start. */
  readonly cwd?: string | undefined;
  /** In seconds. Then the command and all that it has started are ended. */
  readonly timeout?: number | undefined;
  /** Aborting it ends the command, and the call throws its reason. */
  readonly signal?: AbortSignal | undefined;
}

export interface RunOptions extends CallOptions {
  /** The whole input. */
  readonly stdin?: string | Uint8Array | undefined;
  /** The bytes of each stream that the result keeps; by default 1 MiB. The command goes on beyond that. */
  readonly maxOutput?: number | undefined;
  readonly env?: Readonly<Record<string, string>> | undefined;
  readonly unset?: readonly string[] | undefined;
  /** Run on a terminal of its own. All output is then `stdout`. */
  readonly tty?: boolean | undefined;
  readonly rows?: number | undefined;
  readonly columns?: number | undefined;
}

export interface ReadOptions extends CallOptions {
  readonly offset?: number | undefined;
  /** At most this many bytes. */
  readonly length?: number | undefined;
}

export interface WriteOptions extends CallOptions {
  readonly append?: boolean | undefined;
  /** Such as `0o755`. */
  readonly mode?: number | undefined;
}

const CALL_FIELDS = ["cwd", "timeout", "signal"];
const RUN_FIELDS = [...CALL_FIELDS, "stdin", "maxOutput", "env", "unset", "tty", "rows", "columns"];

/** Commands and files, within the jail's policy or a narrower one. Nothing here can widen it. */
export abstract class Scope implements AsyncDisposable {
  readonly #connection: Connection;
  readonly #scope: number | undefined;
  #isReleased = false;

  protected constructor(connection: Connection, scope: number | undefined) {
    this.#connection = connection;
    this.#scope = scope;
  }

  /** Runs a command to its end. One that fails gives a result too; `check()` turns that into an error. */
  async run(command: Command, options: RunOptions = {}): Promise<Result> {
    const params = this.#params(options, RUN_FIELDS);
    const stdin = bytesOf("stdin", options.stdin ?? "");
    if (stdin.length > PART_BYTES) return this.stream(command, options).wait();
    const exit = await this.#connection.request<Exit & { stdout: string; stderr: string }>(
      "exec", { ...params, command, encoding: "base64", stdin: stdin.length > 0 ? toBase64(stdin) : undefined }, options.signal);
    return new Result(exit, Buffer.from(exit.stdout, "base64"), Buffer.from(exit.stderr, "base64"));
  }

  /** For `for await`: a command's output as it comes. Leaving the loop ends the command, and `wait()` has its result. */
  stream(command: Command, options: RunOptions = {}): Process {
    return this.#start(command, options, true);
  }

  /** Starts a command in the background. Without `stdin`, its input stays open for `send`. */
  async spawn(command: Command, options: RunOptions = {}): Promise<Process> {
    return Process.started(this.#start(command, options, false));
  }

  /** A text file, as a command would see it. */
  async readFile(path: string, options: CallOptions = {}): Promise<string> {
    const bytes = await this.readBytes(path, options);
    try {
      // With U+FFFD for other bytes, writing the text back would damage the file.
      return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
    } catch (cause) {
      throw new OutputError(`${path} is not UTF-8 text, or too long for a string. Use readBytes`, { cause });
    }
  }

  async readBytes(path: string, options: ReadOptions = {}): Promise<Uint8Array> {
    const params = { ...this.#params(options, [...CALL_FIELDS, "offset", "length"]), path, encoding: "base64" };
    const { offset = 0, length: wanted = Infinity, signal } = options;
    const parts: Uint8Array[] = [];
    for (let read = 0; ; ) {
      const length = Math.min(wanted - read, PART_BYTES);
      const { data } = await this.#connection.request<{ data: string }>("read_file", { ...params, offset: offset + read, length }, signal);
      const part = Buffer.from(data, "base64");
      parts.push(part);
      read += part.length;
      if (part.length < length || read >= wanted) return Buffer.concat(parts);
    }
  }

  /** Makes missing directories. Up to 10 MiB replace the file in one step; more is written in parts. */
  async writeFile(path: string, data: string | Uint8Array, options: WriteOptions = {}): Promise<void> {
    const params = { ...this.#params(options, [...CALL_FIELDS, "append", "mode"]), path, encoding: "base64" };
    const bytes = bytesOf("data", data);
    let written = 0;
    for (const part of partsOf(bytes)) {
      const append = written > 0 || options.append;
      written += PART_BYTES;
      // A read-only mode would refuse the parts that follow.
      const mode = options.mode === undefined || written >= bytes.length ? options.mode : options.mode | 0o200;
      await this.#connection.request("write_file", { ...params, data: part, append, mode }, options.signal);
    }
  }

  /** Sorted by name. */
  async listDir(path = ".", options: CallOptions = {}): Promise<Entry[]> {
    const params = { ...this.#params(options, CALL_FIELDS), path };
    return (await this.#connection.request<{ entries: Entry[] }>("list_dir", params, options.signal)).entries;
  }

  /** The same jail with less, as for a sub-agent. Asking for more than this scope has is a `PolicyError`. */
  async delegate(narrowing: Narrowing): Promise<Delegate> {
    const { scope } = await this.#connection.request<{ scope: number }>("delegate", this.#params(narrowing, []));
    return new Delegate(this.#connection, scope);
  }

  abstract close(): Promise<unknown>;

  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }

  protected release(): void {
    if (!this.#isReleased) this.#connection.notify("release", { scope: this.#scope });
    this.#isReleased = true;
  }

  #params(options: Narrowing, fields: readonly string[]): Params {
    if (this.#isReleased) throw new ClosedError("this delegate is closed. Make a new one with delegate()");
    return { ...parametersOf(options, fields), signal: undefined, scope: this.#scope };
  }

  #start(command: Command, options: RunOptions, endsWithLoop: boolean): Process {
    // The server sends all output, for the iterator; only the result is cut.
    const params = { ...this.#params(options, RUN_FIELDS), command, encoding: "base64", stdin: undefined, max_output: undefined };
    const { stdin = endsWithLoop ? "" : undefined, maxOutput = DEFAULT_MAX_OUTPUT, signal } = options;
    if (!Number.isInteger(maxOutput) || maxOutput < 0) throw new RequestError("maxOutput takes a number of bytes", "params");
    signal?.throwIfAborted();
    return new Process(this.#connection, { params, stdin: stdin === undefined ? stdin : bytesOf("stdin", stdin), maxOutput, signal, endsWithLoop });
  }
}

/** From `delegate()`. It cannot allow, answer or apply anything. */
export class Delegate extends Scope {
  public constructor(connection: Connection, scope: number) {
    super(connection, scope);
  }

  /** Frees it. Its running commands, its own delegates and the jail go on. */
  close(): Promise<void> {
    this.release();
    return Promise.resolve();
  }
}
