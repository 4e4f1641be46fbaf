/** One `sandy-net serve` process, with the requests and the spawned commands that wait for it. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { constants } from "node:os";

import { BinaryNotFoundError, ClosedError, type SandyNetError, StartError } from "./errors.js";
import type { Exit } from "./messages.js";
import { encode, errorOf, lineSplitter, type Message, type Params } from "./wire.js";

const KEPT_NOTICES = 50;
/** How long to wait for a server that does not answer, as when its network is down. */
const PATIENCE_MS = 10_000;

interface Pending {
  readonly method: string;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** Hears of one spawned command. */
export interface Watcher {
  output(stream: "stdout" | "stderr", data: string): void;
  exit(exit: Exit): void;
  fail(error: Error): void;
  /** Whether its reader is waiting for more, or has fallen behind. */
  demand(): "waiting" | "behind" | "none";
}

export interface Launch {
  readonly words: readonly [string, ...string[]];
  readonly cwd: string | undefined;
  /** A launcher may need the terminal, to ask for a password. */
  readonly needsTerminal: boolean;
  onNotification(method: string, params: Params): void;
}

export class Connection {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #launch: Launch;
  readonly #pending = new Map<number, Pending>();
  readonly #watchers = new Map<number, Watcher>();
  readonly #exited: Promise<number>;
  readonly #notices: string[] = [];
  #onNotice: ((line: string) => void) | undefined;
  #lastId = 0;
  #hasAnswered = false;
  #isClosing = false;
  #end: SandyNetError | undefined;

  constructor(launch: Launch) {
    const [program] = launch.words;
    this.#launch = launch;
    const child = (this.#child = start(launch));
    this.#exited = new Promise((resolve) => {
      child.on("error", (cause: NodeJS.ErrnoException) => {
        const isMissing = cause.code === "ENOENT" || cause.code === "EACCES";
        this.#fail(new (isMissing ? BinaryNotFoundError : StartError)(`cannot run ${program}: ${cause.message}`, { cause }));
        if (child.pid === undefined) resolve(125);
      });
      child.on("close", (code, signal) => {
        const status = code ?? 128 + (signal ? constants.signals[signal] : 0);
        this.#fail(this.#explain(status));
        resolve(status);
      });
    });
    if (child.pid === undefined) return; // without descriptors to spare, it has no streams either
    child.stdin.on("error", () => undefined); // "close" follows, with the reason
    child.stdout.setEncoding("utf8").on("data", lineSplitter((line) => this.#receive(line)));
    child.stderr.setEncoding("utf8").on("data", lineSplitter((line) => this.#notice(line)));
  }

  /** Until this is called, notices are only kept, for the message of a `StartError`. */
  passNoticesTo(listener: (line: string) => void): void {
    this.#onNotice = listener;
    this.#notices.splice(0).forEach((line) => listener(line));
  }

  /** An abort is thrown once the server has ended the command. A request that finished first still gives its result. */
  async request<T>(method: string, params: Params, signal?: AbortSignal): Promise<T> {
    signal?.throwIfAborted();
    let timer: NodeJS.Timeout | undefined;
    let cancel = (): void => undefined;
    try {
      return await new Promise<T>((resolve, reject) => {
        const id = this.#send(params, { method, resolve: (result) => resolve(result as T), reject });
        cancel = () => {
          this.notify("cancel", { id });
          timer = setTimeout(reject, PATIENCE_MS);
        };
        signal?.addEventListener("abort", cancel);
      });
    } catch (error) {
      signal?.throwIfAborted();
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    }
  }

  /** The watcher is registered as the answer is read, since output may follow in the same piece of input. */
  spawn(params: Params, watcher: Watcher): Promise<number> {
    return new Promise((resolve, reject) => {
      this.#send(params, {
        method: "spawn",
        reject,
        resolve: (result) => {
          const { process } = result as { process: number };
          this.#watchers.set(process, watcher);
          resolve(process);
        },
      });
    });
  }

  notify(method: string, params: Params): void {
    if (!this.#end && !this.#isClosing) this.#child.stdin.write(encode(method, params));
  }

  /**
   * Call it when a watcher's demand has changed. All commands share one pipe, so reading stops for a
   * slow reader only while nobody else waits. An idle sandbox does not keep the program alive.
   */
  updateFlow(): void {
    const child = this.#child;
    if (child.pid === undefined) return;
    const demands = [...this.#watchers.values()].map((watcher) => watcher.demand());
    const isNeeded = this.#isClosing || this.#pending.size > 0 || demands.includes("waiting");
    if (!isNeeded && demands.includes("behind")) child.stdout.pause();
    else child.stdout.resume();
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket]) {
      if (isNeeded || demands.length > 0) handle.ref();
      else handle.unref();
    }
  }

  /** Ends the commands, lets other requests finish, and returns the exit status of `serve`. */
  async close(): Promise<number> {
    for (const [id, { method }] of this.#pending) if (method === "exec" || method === "send") this.notify("cancel", { id });
    this.#isClosing = true;
    this.updateFlow();
    if (this.#child.pid !== undefined) this.#child.stdin.end();
    const timer = setTimeout(() => this.#child.kill(), this.#hasAnswered ? PATIENCE_MS : 0);
    try {
      return await this.#exited;
    } finally {
      clearTimeout(timer);
    }
  }

  #send(params: Params, pending: Pending): number {
    if (this.#isClosing) throw closed();
    if (this.#end) throw this.#end;
    const line = encode(pending.method, params, ++this.#lastId);
    this.#pending.set(this.#lastId, pending);
    if (this.#child.pid !== undefined) this.#child.stdin.write(line);
    this.updateFlow();
    return this.#lastId;
  }

  #receive(line: string): void {
    let message: Message | null = null;
    try {
      message = JSON.parse(line) as Message | null;
    } catch {
      // handled below
    }
    if (typeof message?.method === "string") this.#dispatch(message.method, message.params ?? {});
    else if (typeof message?.id === "number") this.#settle(message.id, message);
    else if (!this.#hasAnswered && !message?.error) this.#notice(line); // the greeting of a remote shell
    else this.#abandon(message?.error?.message ?? `it sent ${JSON.stringify(line.slice(0, 100))}`);
    this.updateFlow();
  }

  #settle(id: number, { result, error }: Message): void {
    const pending = this.#pending.get(id);
    this.#hasAnswered = true;
    this.#pending.delete(id);
    if (!error) pending?.resolve(result);
    else pending?.reject(this.#isClosing && error.data?.kind === "cancelled" ? closed() : errorOf(pending.method, error));
  }

  #dispatch(method: string, params: Params): void {
    const process = params["process"] as number;
    const watcher = this.#watchers.get(process);
    if (method === "output") {
      watcher?.output(params["stream"] as "stdout" | "stderr", params["data"] as string);
    } else if (method === "exit") {
      this.#watchers.delete(process);
      if (this.#isClosing) watcher?.fail(closed());
      else watcher?.exit(params as unknown as Exit);
    } else {
      this.#launch.onNotification(method, params);
    }
  }

  #notice(line: string): void {
    if (this.#notices.push(line) > KEPT_NOTICES) this.#notices.shift();
    this.#onNotice?.(line);
  }

  /** Some request will never be answered, and nothing says which. */
  #abandon(reason: string): void {
    this.#fail(new ClosedError(`the connection to sandy-net is broken: ${reason}. Create a new Sandbox`));
    this.#child.kill();
  }

  #explain(status: number): SandyNetError {
    const said = this.#notices.join("\n");
    if (!this.#hasAnswered) return new StartError(said || `${this.#launch.words[0]} ended with status ${status}, and gave no reason`);
    if (this.#isClosing) return closed();
    const cause = status === 124 ? "its timeout has passed" : `status ${status}`;
    return new ClosedError(`the jail has ended (${cause}). Create a new Sandbox${said && `\n${said}`}`);
  }

  #fail(error: SandyNetError): void {
    const end = (this.#end ??= error);
    this.#pending.forEach((pending) => pending.reject(end));
    this.#watchers.forEach((watcher) => watcher.fail(end));
    this.#pending.clear();
    this.#watchers.clear();
  }
}

function start({ words: [program, ...words], cwd, needsTerminal }: Launch): ChildProcessWithoutNullStreams {
  try {
    // In a session of its own, Ctrl-C is for this program to handle. The jail still ends with the pipes.
    return spawn(program, words, { cwd, detached: !needsTerminal });
  } catch (cause) {
    const isTooLong = (cause as NodeJS.ErrnoException).code === "E2BIG";
    const reason = isTooLong ? "the policy is too long for a command line. Put it in a file, and pass that as config" : String(cause);
    throw new StartError(`cannot run ${program}: ${reason}`, { cause });
  }
}

function closed(): ClosedError {
  return new ClosedError("the sandbox is closed. Await its calls before closing it, or create a new Sandbox");
}
