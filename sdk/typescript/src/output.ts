/** The output of a spawned command: its start for the result, and the unread pieces for an iterator. */
import { StringDecoder } from "node:string_decoder";

const BEHIND_BYTES = 1 << 20;
const MOST_UNREAD_BYTES = 32 << 20;
/** What a piece costs in memory besides its bytes, so that a flood of tiny ones is bounded too. */
const PIECE_OVERHEAD = 256;

/** A piece of a running command's output. */
export interface Output {
  readonly stream: "stdout" | "stderr";
  /** As text. No character is split between two pieces. */
  readonly data: string;
  readonly raw: Uint8Array;
}

class Capture {
  readonly decoder = new StringDecoder();
  readonly parts: Uint8Array[] = [];
  constructor(public room: number) {}
}

export class OutputBuffer {
  readonly #captures: Record<Output["stream"], Capture>;
  /** A set keeps its order, and gives up its first item in constant time. */
  readonly #unread = new Set<Output>();
  readonly #oldest = this.#unread.values();
  #unreadBytes = 0;
  #droppedBytes = 0;

  constructor(maxOutput: number) {
    this.#captures = { stdout: new Capture(maxOutput), stderr: new Capture(maxOutput) };
  }

  get isBehind(): boolean {
    return this.#unreadBytes > BEHIND_BYTES;
  }

  add(stream: Output["stream"], raw: Uint8Array): void {
    const capture = this.#captures[stream];
    if (capture.room > 0) capture.parts.push(raw.subarray(0, capture.room));
    capture.room -= raw.length;
    this.#queue({ stream, data: capture.decoder.write(raw), raw });
    while (this.#unreadBytes > MOST_UNREAD_BYTES) this.#droppedBytes += this.take()?.raw.length ?? 0;
  }

  /** Output that ends within a character gives a last U+FFFD. */
  end(): void {
    for (const stream of ["stdout", "stderr"] as const) {
      const data = this.#captures[stream].decoder.end();
      if (data) this.#queue({ stream, data, raw: new Uint8Array() });
    }
  }

  take(): Output | undefined {
    // An iterator that has once found the set empty stays finished.
    const piece = this.#unread.size > 0 ? this.#oldest.next().value : undefined;
    if (!piece) return undefined;
    this.#unread.delete(piece);
    this.#unreadBytes -= piece.raw.length + PIECE_OVERHEAD;
    return piece;
  }

  /** How many unread bytes were dropped since the last call. */
  takeDropped(): number {
    const dropped = this.#droppedBytes;
    this.#droppedBytes = 0;
    return dropped;
  }

  captured(stream: Output["stream"]): Uint8Array {
    return Buffer.concat(this.#captures[stream].parts);
  }

  #queue(piece: Output): void {
    this.#unread.add(piece);
    this.#unreadBytes += piece.raw.length + PIECE_OVERHEAD;
  }
}
