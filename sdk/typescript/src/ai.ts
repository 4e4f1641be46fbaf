/** Tools for Vercel's AI SDK. None has a parameter that touches the policy. */
import { StringDecoder } from "node:string_decoder";

import { type Tool, tool } from "ai";
import { z } from "zod";

import { OutputError } from "./errors.js";
import { oneLine } from "./result.js";
import type { Scope } from "./scope.js";

const CAPTURED_BYTES = 8 << 20;
const ENTRIES_SHOWN = 1000;

export interface ToolOptions {
  /** The seconds that a command may take; 120 by default. The model can only ask for less. */
  readonly timeout?: number | undefined;
  /** The bytes of a stream or a file that the model gets at once; 30,000 by default. */
  readonly maxOutput?: number | undefined;
}

// An interface would not fit the SDK's record of tools.
export type SandboxTools = {
  run_command: Tool<{ command: string; timeout?: number | null | undefined }, string>;
  read_file: Tool<{ path: string; offset?: number | null | undefined }, string>;
  write_file: Tool<{ path: string; content: string }, string>;
  list_dir: Tool<{ path?: string | null | undefined }, string>;
};

async function readPart(box: Scope, path: string, offset: number, limit: number, signal?: AbortSignal): Promise<string> {
  const bytes = await box.readBytes(path, { offset, length: limit + 1, signal });
  if (bytes.includes(0)) throw new OutputError(`${oneLine(path)} is binary or UTF-16. Inspect or convert it with a command, such as od or iconv`);
  let end = Math.min(bytes.length, limit);
  // The next part starts with a whole character.
  while (end > Math.max(limit - 3, 1) && ((bytes[end] ?? 0) & 0xc0) === 0x80) end--;
  const text = new StringDecoder().end(bytes.subarray(0, end));
  return end < bytes.length ? `${text}\n[the file goes on: offset=${offset + end}]` : text;
}

async function list(box: Scope, path: string, signal?: AbortSignal): Promise<string> {
  const entries = await box.listDir(path, { signal });
  const names = entries.slice(0, ENTRIES_SHOWN).map(({ name, type }) => oneLine(name) + (type === "directory" ? "/" : ""));
  if (entries.length > names.length) names.push(`[and ${entries.length - names.length} more]`);
  return names.join("\n") || "[empty]";
}

/** For `tools` of `generateText`, `streamText` or an agent. `box` is a `Sandbox` or a delegate. */
export function sandboxTools(box: Scope, { timeout: longest = 120, maxOutput = 30_000 }: ToolOptions = {}): SandboxTools {
  return {
    run_command: tool({
      description: "Run a command with /bin/sh in the sandbox. Returns its output, its exit status, and what the sandbox blocked. "
        + "Each call starts a new shell, so `cd` and variables do not last.",
      inputSchema: z.object({ command: z.string(), timeout: z.number().nullish().describe(`In seconds, at most ${longest}`) }),
      async execute({ command, timeout }, { abortSignal }) {
        const seconds = timeout && timeout > 0 ? Math.min(timeout, longest) : longest;
        return (await box.run(command, { timeout: seconds, maxOutput: CAPTURED_BYTES, signal: abortSignal })).text(maxOutput);
      },
    }),
    read_file: tool({
      description: "Read a text file in the sandbox. A long file comes in parts.",
      inputSchema: z.object({ path: z.string(), offset: z.number().int().nonnegative().nullish().describe("The byte to start at") }),
      execute: ({ path, offset }, { abortSignal }) => readPart(box, path, offset ?? 0, maxOutput, abortSignal),
    }),
    write_file: tool({
      description: "Create or replace a text file in the sandbox, and make its missing directories.",
      inputSchema: z.object({ path: z.string(), content: z.string() }),
      async execute({ path, content }, { abortSignal }) {
        await box.writeFile(path, content, { signal: abortSignal });
        return `wrote ${oneLine(path)}`;
      },
    }),
    list_dir: tool({
      description: "List a directory in the sandbox. The names of directories end in a slash.",
      inputSchema: z.object({ path: z.string().nullish() }),
      execute: ({ path }, { abortSignal }) => list(box, path ?? ".", abortSignal),
    }),
  };
}
