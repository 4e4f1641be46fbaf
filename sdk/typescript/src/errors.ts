/** Everything that the library throws, except that an aborted call throws its signal's reason. */
import type { Denial } from "./messages.js";
import type { Result } from "./result.js";

export class SandyNetError extends Error {
  override readonly name: string = "SandyNetError";
}

/** The sandy-net program, or the launcher, cannot be found or run. */
export class BinaryNotFoundError extends SandyNetError {
  override readonly name = "BinaryNotFoundError";
}

/** An option is unknown or has the wrong type, a rule is invalid, or a delegate asks for more than it may. */
export class PolicyError extends SandyNetError {
  override readonly name = "PolicyError";
}

/** The jail did not start. Nothing has run. */
export class StartError extends SandyNetError {
  override readonly name = "StartError";
}

/** The sandbox is closed, or its jail has ended. */
export class ClosedError extends SandyNetError {
  override readonly name = "ClosedError";
}

/** Output or a file is incomplete, or not in the form that was asked for. */
export class OutputError extends SandyNetError {
  override readonly name = "OutputError";
}

/** sandy-net refused a request, or could not carry it out. The jail goes on. */
export class RequestError extends SandyNetError {
  override readonly name = "RequestError";

  constructor(
    message: string,
    /** The protocol's word, such as `file`, `params`, `limit` or `busy`. */
    readonly kind: string,
    /** For a file, the system's reason, such as `ENOENT`. */
    readonly code?: string,
    readonly denials: readonly Denial[] = [],
  ) {
    super(message);
  }
}

/** From `Result.check()`: the command failed. */
export class CommandError extends SandyNetError {
  override readonly name = "CommandError";

  constructor(readonly result: Result) {
    super(result.text());
  }
}
