/** The messages of `sandy-net serve` as lines of text. */
import { ClosedError, PolicyError, RequestError, type SandyNetError } from "./errors.js";
import type { Denial } from "./messages.js";
import { denialLines } from "./result.js";

const LONGEST_REQUEST = 16 << 20;
const MOST_VALUES = 100_000;
/** The most data in one request. As Base64 it leaves room for the other parameters. */
export const PART_BYTES = 10 << 20;

export type Params = Readonly<Record<string, unknown>>;

export interface Failure {
  readonly message: string;
  readonly data?: { readonly kind: string; readonly errno?: string; readonly denials?: readonly Denial[] };
}

export interface Message {
  readonly id?: number | null;
  readonly result?: unknown;
  readonly error?: Failure;
  readonly method?: string;
  readonly params?: Params;
}

/** The server cannot tell which request an unreadable line was, so such a one is refused here. */
export function encode(method: string, params: Params, id?: number): string {
  let values = 0;
  const line = JSON.stringify({ jsonrpc: "2.0", id, method, params }, (key, value: unknown) => {
    values++;
    if (typeof value === "number" && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER)) {
      throw new RequestError(`${key} cannot be ${value}. For no limit, leave it out`, "params");
    }
    if (/[\0\p{Surrogate}]/u.test(typeof value === "string" && key !== "data" && key !== "stdin" ? key + value : key)) {
      throw new RequestError("a command, path or variable cannot hold a NUL character or half of a surrogate pair", "params");
    }
    return value;
  });
  if (values >= MOST_VALUES || Buffer.byteLength(line) >= LONGEST_REQUEST) {
    throw new RequestError("a request cannot have more than 16 MiB or 100,000 values. Pass the data as stdin or in a file", "limit");
  }
  return `${line}\n`;
}

export function errorOf(method: string, { message, data }: Failure): SandyNetError {
  const { kind = "internal", errno, denials = [] } = data ?? {};
  if (kind === "ended") return new ClosedError(`${message}. Create a new Sandbox`);
  if (kind === "refused" && ["allow", "deny", "delegate"].includes(method)) return new PolicyError(message);
  return new RequestError([message, ...denialLines(denials)].join("\n"), kind, errno, denials);
}

export function bytesOf(field: string, data: string | Uint8Array): Uint8Array {
  if (typeof data === "string") return Buffer.from(data);
  if (data instanceof Uint8Array) return data;
  throw new RequestError(`${field} takes a string or a Uint8Array`, "params");
}

export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
}

/** At least one, even of no bytes. */
export function* partsOf(bytes: Uint8Array): Generator<string> {
  for (let at = 0; at === 0 || at < bytes.length; at += PART_BYTES) yield toBase64(bytes.subarray(at, at + PART_BYTES));
}

/** Returns a function that takes pieces of text, and calls `onLine` for each line that they complete. */
export function lineSplitter(onLine: (line: string) => void): (piece: string) => void {
  let begun = "";
  return (piece) => {
    const lines = piece.split("\n");
    const rest = lines.pop() ?? "";
    for (const line of lines) {
      const whole = begun + line;
      begun = "";
      onLine(whole);
    }
    begun += rest;
  };
}
