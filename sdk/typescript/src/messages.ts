/** What sandy-net sends. A later release may add members, which are passed on. */

/** Something that the jail refused. The fields are those of its audit record. */
export interface Denial {
  readonly kind: string;
  /** `deny`; `would-deny` at the permissive level; `error` for a system call. */
  readonly verdict: string;
  readonly reason?: string;
  readonly detail?: string;
  /** The option that would allow it. */
  readonly fix?: string;
  readonly host?: string;
  readonly port?: number;
  readonly method?: string;
  readonly path?: string;
  readonly op?: string;
  readonly rule?: string;
  readonly exe?: string;
  readonly args?: string;
  readonly pid?: number;
  readonly ts?: string;
  readonly count?: number;
  /** For `onDenial`: how many before this one came too fast to be passed on. */
  readonly dropped?: number;
}

/** A connection to an unlisted host, or a command that a rule asks about, which waits for an answer. */
export interface Question {
  /** For a command, only a name to answer it by. */
  readonly host: string;
  readonly port?: number;
  readonly exe: string;
  /** Only for a command, as are `command` and `rule`. */
  readonly kind?: string;
  readonly command?: string;
  readonly rule?: string;
  readonly id?: number;
  /** Until it is refused. */
  readonly ms_left?: number;
}

export type Answer = "once" | "run" | "always" | "no";

/** A name in a directory. */
export interface Entry {
  readonly name: string;
  readonly type: "file" | "directory" | "symlink" | "other";
  readonly size: number;
  readonly mode: number;
  /** In seconds since 1970. */
  readonly mtime: number;
  readonly target?: string;
}

/** A change that waits for `apply`. */
export interface Change {
  readonly path: string;
  readonly change: "added" | "modified" | "deleted";
  readonly type: "file" | "folder" | "link";
  readonly protected: boolean;
  readonly conflict: boolean;
  readonly held: boolean;
  /** Why `apply` refused it. */
  readonly reason?: string;
}

export interface Diff {
  readonly changes: readonly Change[];
  readonly patch: string;
  readonly truncated: boolean;
}

export interface Applied {
  readonly applied: readonly Change[];
  readonly refused: readonly Change[];
  /** With an overlay, a new jail has taken the place of the old, with an empty /tmp. */
  readonly restarted: boolean;
}

export interface Status {
  readonly protocol: number;
  readonly version: string;
  readonly level: string;
  readonly overlay: boolean;
  /** Where commands start. */
  readonly directory: string;
  readonly workspace: string;
  /** False only with `ifUnavailable: "warn"`, on a machine where no jail can run. */
  readonly jailed: boolean;
  /** How many commands are running. */
  readonly calls: number;
  /** The first 200 rules of each kind. */
  readonly allow?: readonly string[];
  readonly deny?: readonly string[];
  readonly name?: string;
  readonly run?: string;
  readonly pid?: number;
  readonly log?: string;
  readonly allowed?: number;
  readonly denied?: number;
  readonly questions?: readonly Question[];
}

/** How a command ended, as the protocol has it. */
export interface Exit {
  readonly started: boolean;
  readonly status: number;
  readonly error?: string;
  readonly stdout_bytes: number;
  readonly stderr_bytes: number;
  readonly truncated: boolean;
  readonly timed_out: boolean;
  readonly ms: number;
  readonly denials: readonly Denial[];
  readonly errors?: readonly Denial[];
}
