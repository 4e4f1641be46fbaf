/** Finds the sandy-net program, and makes the command line that starts it here or through a launcher. */
import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { BinaryNotFoundError } from "./errors.js";
import { asWords } from "./policy.js";

const NAME = "sandy-net";
const DOCTOR_MS = 60_000;

export interface ProgramOptions {
  /** Words to put before `sandy-net`, such as `["ssh", "HOST"]` for a sandbox on another machine. */
  readonly launcher?: readonly string[] | undefined;
  /** The program to use. With a launcher, its path on the other side. */
  readonly binary?: string | undefined;
}

export type Availability = { readonly available: true; readonly reason?: undefined } | { readonly available: false; readonly reason: string };

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The result is absolute, since the program is started in the workspace. */
function which(name: string): string | undefined {
  const folders = name.includes("/") ? ["."] : (process.env["PATH"] ?? "").split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isProgram);
}

function named(source: string, name: string): string {
  const path = which(name);
  if (!path) throw new BinaryNotFoundError(`${source} is ${JSON.stringify(name)}, which is not an executable file. Correct it`);
  return path;
}

function packaged(): string | undefined {
  // A bundler that turns the library into CommonJS leaves no URL.
  if (!(import.meta.url as string | undefined)?.startsWith("file:")) return undefined;
  return which(resolve(fileURLToPath(import.meta.url), "..", `${process.platform}-${process.arch}`, NAME));
}

/** The path of the program: `SANDY_NET_BIN`, else the package's own, else the one on `PATH`. */
export function findBinary(): string {
  const chosen = process.env["SANDY_NET_BIN"];
  const path = chosen ? named("SANDY_NET_BIN", chosen) : (packaged() ?? which(NAME));
  if (path) return path;
  throw new BinaryNotFoundError(
    "the sandy-net program is neither in this package nor on PATH. Run scripts/install in a clone of sandy-net, or set SANDY_NET_BIN");
}

export function commandLine(words: readonly string[], { launcher, binary }: ProgramOptions): [string, ...string[]] {
  const [first, ...rest] = launcher === undefined ? [] : asWords("launcher", launcher);
  if (first === undefined) return [binary ? named("binary", binary) : findBinary(), ...words];
  // ssh joins its arguments, and a shell on the other side splits them again.
  const passesShell = [first, ...rest].some((word) => basename(word) === "ssh");
  const remote = [binary ?? NAME, ...words].map((word) => (passesShell ? `'${word.replaceAll("'", "'\\''")}'` : word));
  return [named("the launcher", first), ...rest, ...remote];
}

interface Report {
  available: boolean;
  checks: { name: string; ok: boolean; detail?: string; cost?: string; fix?: string }[];
}

function conclude(stdout: string, otherwise: string): Availability {
  try {
    const report = JSON.parse(stdout.trimEnd().split("\n").at(-1) ?? "") as Report;
    if (report.available) return { available: true };
    const failed = report.checks.filter(({ ok }) => !ok);
    return { available: false, reason: failed.map(({ name, detail, cost, fix }) => [name, detail, cost, fix].filter(Boolean).join(": ")).join("\n") };
  } catch {
    return { available: false, reason: otherwise };
  }
}

/** Tries a jail, here or through a launcher. If none can run, `reason` says why, and what to do. */
export async function available(options: ProgramOptions = {}): Promise<Availability> {
  try {
    const [program, ...words] = commandLine(["doctor", "--json"], options);
    return await new Promise((done) => {
      execFile(program, words, { timeout: DOCTOR_MS }, (error, stdout, stderr) => {
        done(conclude(stdout, stderr.trim() || (error?.message ?? "`sandy-net doctor` gave no report")));
      }).stdin?.end();
    });
  } catch (error) {
    if (error instanceof BinaryNotFoundError) return { available: false, reason: error.message };
    throw error;
  }
}
