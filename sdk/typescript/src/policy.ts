/** A policy as options of `serve`, and a narrowing as parameters. sandy-net itself judges the values. */
import { PolicyError } from "./errors.js";
import { OPTIONS, type Options } from "./options.js";

/** Less than the jail has, for one call or for a delegate. */
export interface Narrowing {
  /** Only these of the jail's destinations. An empty list means no network. */
  readonly allow?: readonly string[] | undefined;
  readonly deny?: readonly string[] | undefined;
  /** Only these of the jail's writable paths. An empty list means read-only. */
  readonly write?: readonly string[] | undefined;
  readonly hide?: readonly string[] | undefined;
  readonly protect?: readonly string[] | undefined;
  readonly allowCommand?: readonly string[] | undefined;
  readonly denyCommand?: readonly string[] | undefined;
  /** Refuse every destination, whatever else allows it. */
  readonly noNetwork?: boolean | undefined;
  /** Let commands change none of the writable paths. */
  readonly readOnly?: boolean | undefined;
}

/** What a jail may do: a field for each option of `sandy-net run`. `{}` is the private level with no network. */
export interface Policy extends Options, Pick<Narrowing, "noNetwork"> {}

function preset(level: NonNullable<Options["level"]>): (policy?: Omit<Policy, "level">) => Policy {
  return (policy) => ({ ...policy, level });
}

export const Policy = {
  /** As `standard`, but unlisted hosts are only logged, not blocked. */
  permissive: preset("permissive"),
  /** The jail sees your home directory without its credentials, and all variables, API keys included. */
  standard: preset("standard"),
  /** The jail sees toolchains and settings, and no variable that looks like a secret. */
  private: preset("private"),
  /** The jail sees only the system and the workspace, and a short list of variables. */
  paranoid: preset("paranoid"),
} as const;

const NARROWING_LISTS = ["allow", "deny", "write", "hide", "protect", "allowCommand", "denyCommand"];
const NARROWING_FLAGS = ["noNetwork", "readOnly"];

function wrongType(field: string, wanted: string, value: unknown): PolicyError {
  const type = value === null ? "null" : Array.isArray(value) ? "an array" : `a value of type ${typeof value}`;
  return new PolicyError(`${field} takes ${wanted}, not ${type}`);
}

function asWord(field: string, value: unknown): string {
  if (typeof value === "number" && Number.isFinite(value)) {
    // sandy-net reads no exponents, and 0.1 + 0.2 has more digits than it takes.
    return (value > 0 ? Math.max(value, 0.001) : value).toLocaleString("en-US", { useGrouping: false });
  }
  if (typeof value !== "string") throw wrongType(field, "text or a finite number", value);
  if (value.includes("\0")) throw new PolicyError(`${field} cannot hold a NUL character`);
  return value;
}

export function asWords(field: string, values: unknown): string[] {
  if (Array.isArray(values)) return values.map((value) => asWord(field, value));
  if (field === "env" && typeof values === "object" && values !== null && !(Symbol.iterator in values)) {
    return Object.entries(values).map(([name, value]) => `${asWord(field, name)}=${asWord(`env.${name}`, value)}`);
  }
  throw wrongType(field, "an array", values);
}

/** Strict, since the text "false" would count as true. */
function asFlag(field: string, value: unknown): boolean {
  if (typeof value !== "boolean") throw wrongType(field, "true or false", value);
  return value;
}

/** The fields that are set. A misspelt restriction must not pass for none, so any other name is an error. */
export function fieldsOf(given: unknown, known: readonly string[], advice: string): [string, unknown][] {
  if (typeof given !== "object" || given === null || Array.isArray(given)) throw wrongType("options", "an object", given);
  const fields = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [field] of fields) {
    if (known.includes(field)) continue;
    const meant = known.find((name) => name.toLowerCase() === field.replace(/[-_]/g, "").toLowerCase());
    throw new PolicyError(`${field} is not an option here. ${meant ? `Write ${meant}` : advice}`);
  }
  return fields;
}

export function commandLineOf(options: Options): string[] {
  const fields = fieldsOf(options, [...Object.keys(OPTIONS), "noNetwork"], "A policy has the options of `sandy-net run --help`, in camel case");
  return fields.flatMap(([field, value]) => {
    const { option, shape } = OPTIONS[field as keyof Options];
    if (shape === "flag" || (shape === "optional" && typeof value === "boolean")) return asFlag(field, value) ? [option] : [];
    // With "=", no value can be taken for an option.
    return (shape === "list" ? asWords(field, value) : [asWord(field, value)]).map((word) => `${option}=${word}`);
  });
}

/** The protocol's form of a narrowing, and of the fields named in `others`. */
export function parametersOf(given: Narrowing, others: readonly string[] = []): Record<string, unknown> {
  const known = [...others, ...NARROWING_LISTS, ...NARROWING_FLAGS];
  return Object.fromEntries(fieldsOf(given, known, `These are: ${known.join(", ")}`).map(([field, value]) => [
    field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    NARROWING_LISTS.includes(field) ? asWords(field, value) : NARROWING_FLAGS.includes(field) ? asFlag(field, value) : value,
  ]));
}
