// Written by scripts/generate from the table of options. Do not edit.

export interface Options {
  /** `--allow RULES`: destinations that may be reached. */
  readonly allow?: readonly string[] | undefined;
  /** `--deny RULES`: destinations to refuse even if allowed. */
  readonly deny?: readonly string[] | undefined;
  /** `--allow-private CIDR|NAME`: let allowed names lead to these private addresses. */
  readonly allowPrivate?: readonly string[] | undefined;
  /** `--ask`: hold unlisted hosts and denied commands for `sandy-net ask`. */
  readonly ask?: boolean | undefined;
  /** `--connect-timeout SECONDS`: time to look up and reach a host. */
  readonly connectTimeout?: string | number | undefined;
  /** `--host-port N`: show the host's localhost:N at localhost:N in the jail. */
  readonly hostPort?: readonly (string | number)[] | undefined;
  /** `--publish N[:JAILPORT]`: show a server in the jail at the host's localhost:N. */
  readonly publish?: readonly (string | number)[] | undefined;
  /** `--trustd`: macOS: allow trustd, which can get round the proxy. */
  readonly trustd?: boolean | undefined;
  /** `--upstream-proxy URL|none`: the parent proxy, instead of $HTTPS_PROXY and its kin. */
  readonly upstreamProxy?: string | undefined;
  /** `--upstream-pac URL|FILE`: a PAC file that chooses the parent proxy, or none. */
  readonly upstreamPac?: string | undefined;
  /** `--no-proxy LIST`: hosts to reach directly, instead of $NO_PROXY. */
  readonly noProxy?: readonly string[] | undefined;
  /** `--upstream-ca PATH`: a file or folder of more CAs to trust. */
  readonly upstreamCa?: readonly string[] | undefined;
  /** `--inspect`: look inside TLS, and log each request. */
  readonly inspect?: boolean | undefined;
  /** `--no-inspect RULES`: leave the TLS of these hosts alone. */
  readonly noInspect?: readonly string[] | undefined;
  /** `--ca-cert FILE`: inspect with this CA; its chain may follow it. */
  readonly caCert?: string | undefined;
  /** `--ca-key FILE`: the key of that CA, which the jail never sees. */
  readonly caKey?: string | undefined;
  /** `--allow-request RULE`: allow requests, as in 'GET,HEAD api.test/repos/**'. */
  readonly allowRequest?: readonly string[] | undefined;
  /** `--deny-request RULE`: refuse requests even if they are allowed. */
  readonly denyRequest?: readonly string[] | undefined;
  /** `--secret VAR=RULES`: give the jail a stand-in, and these hosts the real value. */
  readonly secret?: readonly string[] | undefined;
  /** `--secret-file VAR=FILE`: take a secret's value from a file, and hide the file. */
  readonly secretFile?: readonly string[] | undefined;
  /** `--secret-command VAR=CMD`: take it from a shell command, run outside the jail. */
  readonly secretCommand?: readonly string[] | undefined;
  /** `--auto-secrets`: make secrets of well-known tokens, and those in ~/.npmrc. */
  readonly autoSecrets?: boolean | undefined;
  /** `--write PATH`: make a path writable. */
  readonly write?: readonly string[] | undefined;
  /** `--read-only`: make the workspace read-only, except for --write. */
  readonly readOnly?: boolean | undefined;
  /** `--read PATH`: make a path readable, and read-only. */
  readonly read?: readonly string[] | undefined;
  /** `--hide PATH`: show a path as empty. */
  readonly hide?: readonly string[] | undefined;
  /** `--protect PATH`: keep a path unchanged, whatever --write says. */
  readonly protect?: readonly string[] | undefined;
  /** `--hold PATH`: keep changes to a path in the jail until `apply`. */
  readonly hold?: readonly string[] | undefined;
  /** `--unprotect PATH`: lift the protection of a path. */
  readonly unprotect?: readonly string[] | undefined;
  /** `--search-depth N`: folder levels searched for protected names. */
  readonly searchDepth?: string | number | undefined;
  /** `--unix-socket PATH`: let the jail use a socket or FIFO of the host. */
  readonly unixSocket?: readonly string[] | undefined;
  /** `--ssh-agent`: let the jail use your ssh agent and public keys. */
  readonly sshAgent?: boolean | undefined;
  /** `--overlay`: hold changes to the workspace back, for diff and apply. */
  readonly overlay?: boolean | undefined;
  /** `--fresh-home`: use a throwaway layer over the home folder. */
  readonly freshHome?: boolean | undefined;
  /** `--no-watch`: write faster, unlogged; only existing files are guarded. */
  readonly noWatch?: boolean | undefined;
  /** `--allow-namespaces`: let bubblewrap and other sandboxes run in the jail. */
  readonly allowNamespaces?: boolean | undefined;
  /** `--delegate`: let `sandy-net run` start stricter jails in this one. */
  readonly delegate?: boolean | undefined;
  /** `--device PATH`: let the jail use a device, or those in a folder. */
  readonly device?: readonly string[] | undefined;
  /** `--gpu`: let the jail compute and render on your GPUs. */
  readonly gpu?: boolean | undefined;
  /** `--gpg-agent`: let the jail sign and decrypt with your gpg agent. */
  readonly gpgAgent?: boolean | undefined;
  /** `--keep-fd N`: pass this open descriptor to the command. */
  readonly keepFd?: readonly (string | number)[] | undefined;
  /** `--allow-command RULE`: let only such programs run, as in git or 'npm test'. */
  readonly allowCommand?: readonly string[] | undefined;
  /** `--deny-command RULE`: refuse a command, as in 'git push' or @dangerous. */
  readonly denyCommand?: readonly string[] | undefined;
  /** `--timeout SECONDS`: then send TERM, and KILL 2 s later. */
  readonly timeout?: string | number | undefined;
  /** `--memory SIZE`: such as 512M or 2G. */
  readonly memory?: string | number | undefined;
  /** `--cpus N`: such as 2 or 0.5. */
  readonly cpus?: string | number | undefined;
  /** `--pids N`: processes and threads at once. */
  readonly pids?: string | number | undefined;
  /** `--level LEVEL`: permissive, standard, private or paranoid. */
  readonly level?: "permissive" | "standard" | "private" | "paranoid" | undefined;
  /** `--if-unavailable fail|warn`: warn runs with no jail if this machine has none. */
  readonly ifUnavailable?: "fail" | "warn" | undefined;
  /** `--backend NAME`: what builds the jail: native, docker, podman or wasi. */
  readonly backend?: "native" | "docker" | "podman" | "wasi" | undefined;
  /** `--image NAME`: the image for --backend docker or podman. */
  readonly image?: string | undefined;
  /** `--agent NAME`: set up for claude, codex, gemini or opencode. */
  readonly agent?: string | undefined;
  /** `--workspace DIR`: the project's folder, instead of the repository's root. */
  readonly workspace?: string | undefined;
  /** `--config FILE`: read settings from a file. */
  readonly config?: readonly string[] | undefined;
  /** `--control-fd N`: replace the --config by each JSON line read from N. */
  readonly controlFd?: string | number | undefined;
  /** `--name NAME`: the jail's name, for --jail. */
  readonly name?: string | undefined;
  /** `--detach`: run in the background, with the output in a file. */
  readonly detach?: boolean | undefined;
  /** `--env VAR[=VALUE]`: pass or set a variable. */
  readonly env?: readonly string[] | Readonly<Record<string, string>> | undefined;
  /** `--unset VAR`: keep a variable from the jail. */
  readonly unset?: readonly string[] | undefined;
  /** `--audit-log FILE`: the audit log, instead of the project's. */
  readonly auditLog?: string | undefined;
  /** `--log-size SIZE`: rotate the audit log at this size. */
  readonly logSize?: string | number | undefined;
  /** `--log-keep N`: keep this many rotated files. */
  readonly logKeep?: string | number | undefined;
  /** `--record LIST|none`: log args and reads, besides programs and changes. */
  readonly record?: readonly ("programs" | "changes" | "args" | "reads" | "none")[] | undefined;
  /** `--fail-on-deny net,file`: turn success into exit 123 if anything was denied. */
  readonly failOnDeny?: boolean | string | undefined;
  /** `--quiet`: print no summary of what was blocked. */
  readonly quiet?: boolean | undefined;
}

export type Shape = "flag" | "single" | "optional" | "list";

export const OPTIONS: Readonly<Record<keyof Options, { option: string; shape: Shape }>> = {
  allow: { option: "--allow", shape: "list" },
  deny: { option: "--deny", shape: "list" },
  allowPrivate: { option: "--allow-private", shape: "list" },
  ask: { option: "--ask", shape: "flag" },
  connectTimeout: { option: "--connect-timeout", shape: "single" },
  hostPort: { option: "--host-port", shape: "list" },
  publish: { option: "--publish", shape: "list" },
  trustd: { option: "--trustd", shape: "flag" },
  upstreamProxy: { option: "--upstream-proxy", shape: "single" },
  upstreamPac: { option: "--upstream-pac", shape: "single" },
  noProxy: { option: "--no-proxy", shape: "list" },
  upstreamCa: { option: "--upstream-ca", shape: "list" },
  inspect: { option: "--inspect", shape: "flag" },
  noInspect: { option: "--no-inspect", shape: "list" },
  caCert: { option: "--ca-cert", shape: "single" },
  caKey: { option: "--ca-key", shape: "single" },
  allowRequest: { option: "--allow-request", shape: "list" },
  denyRequest: { option: "--deny-request", shape: "list" },
  secret: { option: "--secret", shape: "list" },
  secretFile: { option: "--secret-file", shape: "list" },
  secretCommand: { option: "--secret-command", shape: "list" },
  autoSecrets: { option: "--auto-secrets", shape: "flag" },
  write: { option: "--write", shape: "list" },
  readOnly: { option: "--read-only", shape: "flag" },
  read: { option: "--read", shape: "list" },
  hide: { option: "--hide", shape: "list" },
  protect: { option: "--protect", shape: "list" },
  hold: { option: "--hold", shape: "list" },
  unprotect: { option: "--unprotect", shape: "list" },
  searchDepth: { option: "--search-depth", shape: "single" },
  unixSocket: { option: "--unix-socket", shape: "list" },
  sshAgent: { option: "--ssh-agent", shape: "flag" },
  overlay: { option: "--overlay", shape: "flag" },
  freshHome: { option: "--fresh-home", shape: "flag" },
  noWatch: { option: "--no-watch", shape: "flag" },
  allowNamespaces: { option: "--allow-namespaces", shape: "flag" },
  delegate: { option: "--delegate", shape: "flag" },
  device: { option: "--device", shape: "list" },
  gpu: { option: "--gpu", shape: "flag" },
  gpgAgent: { option: "--gpg-agent", shape: "flag" },
  keepFd: { option: "--keep-fd", shape: "list" },
  allowCommand: { option: "--allow-command", shape: "list" },
  denyCommand: { option: "--deny-command", shape: "list" },
  timeout: { option: "--timeout", shape: "single" },
  memory: { option: "--memory", shape: "single" },
  cpus: { option: "--cpus", shape: "single" },
  pids: { option: "--pids", shape: "single" },
  level: { option: "--level", shape: "single" },
  ifUnavailable: { option: "--if-unavailable", shape: "single" },
  backend: { option: "--backend", shape: "single" },
  image: { option: "--image", shape: "single" },
  agent: { option: "--agent", shape: "single" },
  workspace: { option: "--workspace", shape: "single" },
  config: { option: "--config", shape: "list" },
  controlFd: { option: "--control-fd", shape: "single" },
  name: { option: "--name", shape: "single" },
  detach: { option: "--detach", shape: "flag" },
  env: { option: "--env", shape: "list" },
  unset: { option: "--unset", shape: "list" },
  auditLog: { option: "--audit-log", shape: "single" },
  logSize: { option: "--log-size", shape: "single" },
  logKeep: { option: "--log-keep", shape: "single" },
  record: { option: "--record", shape: "list" },
  failOnDeny: { option: "--fail-on-deny", shape: "optional" },
  quiet: { option: "--quiet", shape: "flag" },
};
