/// <reference lib="esnext.disposable" preserve="true" />
import type { Connection } from "./connection.js";
import { ClosedError, OutputError, RequestError } from "./errors.js";
import { type Output, OutputBuffer } from "./output.js";
import { Result } from "./result.js";
import { bytesOf, type Params, partsOf } from "./wire.js";

export interface Start {
  readonly params: Params;
  readonly stdin: Uint8Array | undefined;
  readonly maxOutput: number;
  readonly signal: AbortSignal | undefined;
  /** Whether leaving a loop over its output ends it. */
  readonly endsWithLoop: boolean;
}

/** A running command. Iterate over it for its output. */
export class Process implements AsyncIterable<Output>, AsyncDisposable {
  readonly #connection: Connection;
  readonly #start: Pick<Start, "signal" | "endsWithLoop">;
  readonly #id: Promise<number>;
  readonly #output: OutputBuffer;
  readonly #onOutput = new Set<() => void>();
  readonly #onEnd = new Set<() => void>();
  #outcome: { result: Result } | { error: unknown } | undefined;
  #input: Promise<unknown> = Promise.resolve();
  #readers = 0;

  /** Use `spawn` or `stream` to get one. */
  constructor(connection: Connection, { params, stdin, maxOutput, signal, endsWithLoop }: Start) {
    this.#connection = connection;
    this.#start = { signal, endsWithLoop };
    this.#output = new OutputBuffer(maxOutput);
    this.#id = connection.spawn(params, {
      output: (stream, data) => {
        this.#output.add(stream, Buffer.from(data, "base64"));
        wake(this.#onOutput);
      },
      exit: (exit) => this.#finish({ result: new Result(exit, this.#output.captured("stdout"), this.#output.captured("stderr")) }),
      fail: (error) => this.#finish({ error }),
      demand: () => this.#demand(),
    });
    this.#id.catch((error: unknown) => this.#finish({ error }));
    signal?.addEventListener("abort", this.#abort);
    if (stdin) this.#feed(stdin);
  }

  /** Throws what `spawn` would. */
  static async started(process: Process): Promise<Process> {
    await process.#id;
    return process;
  }

  /** Writes to its input. Calls take effect in their order, and return when the command has taken the data. */
  async send(data: string | Uint8Array): Promise<void> {
    const bytes = bytesOf("send", data);
    await this.#inTurn(async (process) => {
      for (const part of partsOf(bytes)) await this.#connection.request("send", { process, data: part });
    });
  }

  async closeStdin(): Promise<void> {
    await this.#inTurn((process) => this.#unlessEnded("send", { process, close: true }));
  }

  /** Sends a signal, such as `"SIGINT"`, to its process group. Does nothing if it has ended. */
  async signal(signal: string | number): Promise<void> {
    await this.#unlessEnded("signal", { process: await this.#id, signal });
  }

  /** For a command with `tty`. */
  async resize(rows: number, columns: number): Promise<void> {
    await this.#unlessEnded("resize", { process: await this.#id, rows, columns });
  }

  /** Ends the command and all that it has started, and returns once they are gone. */
  async kill(): Promise<void> {
    try {
      if (!this.#outcome) await this.signal("KILL");
    } catch (error) {
      if (!this.#outcome && !(error instanceof ClosedError)) throw error;
    }
    while (!this.#outcome) await this.#until(this.#onEnd);
  }

  /** Its result, when it has ended. Aborting `signal` ends only the wait. */
  async wait({ signal }: { signal?: AbortSignal | undefined } = {}): Promise<Result> {
    while (!this.#outcome) await this.#until(this.#onEnd, signal);
    if ("error" in this.#outcome) throw this.#outcome.error;
    return this.#outcome.result;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Output, void, undefined> {
    this.#readers++;
    try {
      for (;;) {
        const dropped = this.#output.takeDropped();
        if (dropped) throw new OutputError(`${dropped} bytes of output were not read in time, and are lost. Read sooner, or redirect them to a file`);
        const piece = this.#start.signal?.aborted ? undefined : this.#output.take();
        if (piece) yield piece;
        else if (this.#outcome) break;
        else await this.#until(this.#onOutput);
      }
      this.#start.signal?.throwIfAborted();
      await this.wait();
    } finally {
      this.#readers--;
      this.#connection.updateFlow();
      if (this.#start.endsWithLoop) await this.kill();
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.kill();
  }

  readonly #abort = (): void => {
    this.kill().catch((error: unknown) => this.#finish({ error }));
  };

  /** As in a pipeline, it is no fault if the command does not read all of it. */
  #feed(stdin: Uint8Array): void {
    this.send(stdin).catch((error: unknown) => {
      if (!(error instanceof RequestError && error.kind === "limit")) return undefined;
      this.#finish({ error }); // it must not take a part of its input for the whole
      return this.#id.then((process) => this.#connection.notify("signal", { process, signal: "KILL" }));
    }).then(() => this.closeStdin()).catch(() => undefined);
  }

  #inTurn(action: (process: number) => Promise<unknown>): Promise<unknown> {
    const done = this.#input.then(async () => action(await this.#id));
    this.#input = done.catch(() => undefined);
    return done;
  }

  async #unlessEnded(method: string, params: Params): Promise<void> {
    try {
      if (!this.#outcome) await this.#connection.request(method, params);
    } catch (error) {
      if (!this.#outcome) throw error;
    }
  }

  #demand(): "waiting" | "behind" | "none" {
    if (this.#onOutput.size + this.#onEnd.size > 0) return "waiting";
    return this.#readers > 0 && this.#output.isBehind ? "behind" : "none";
  }

  async #until(waiters: Set<() => void>, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    await new Promise<void>((resolve) => {
      const waiter = (): void => {
        waiters.delete(waiter);
        signal?.removeEventListener("abort", waiter);
        resolve();
      };
      waiters.add(waiter);
      signal?.addEventListener("abort", waiter);
      this.#connection.updateFlow();
    });
  }

  #finish(outcome: { result: Result } | { error: unknown }): void {
    const { signal } = this.#start;
    this.#outcome ??= signal?.aborted ? { error: signal.reason } : outcome;
    signal?.removeEventListener("abort", this.#abort);
    this.#output.end();
    wake(this.#onOutput);
    wake(this.#onEnd);
  }
}

function wake(waiters: Set<() => void>): void {
  waiters.forEach((waiter) => waiter());
}
