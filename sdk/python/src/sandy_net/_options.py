"""Written by scripts/generate from the table of options. Do not edit."""
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Literal


@dataclass(frozen=True, kw_only=True, repr=False)
class Options:
    allow: Sequence[str] | None = None
    """`--allow RULES`: destinations that may be reached."""
    deny: Sequence[str] | None = None
    """`--deny RULES`: destinations to refuse even if allowed."""
    allow_private: Sequence[str] | None = None
    """`--allow-private CIDR|NAME`: let allowed names lead to these private addresses."""
    ask: bool = False
    """`--ask`: hold unlisted hosts and denied commands for `sandy-net ask`."""
    connect_timeout: str | float | None = None
    """`--connect-timeout SECONDS`: time to look up and reach a host."""
    host_port: Sequence[str | float] | None = None
    """`--host-port N`: show the host's localhost:N at localhost:N in the jail."""
    publish: Sequence[str | float] | None = None
    """`--publish N[:JAILPORT]`: show a server in the jail at the host's localhost:N."""
    trustd: bool = False
    """`--trustd`: macOS: allow trustd, which can get round the proxy."""
    upstream_proxy: str | None = None
    """`--upstream-proxy URL|none`: the parent proxy, instead of $HTTPS_PROXY and its kin."""
    upstream_pac: str | None = None
    """`--upstream-pac URL|FILE`: a PAC file that chooses the parent proxy, or none."""
    no_proxy: Sequence[str] | None = None
    """`--no-proxy LIST`: hosts to reach directly, instead of $NO_PROXY."""
    upstream_ca: Sequence[str | PathLike[str]] | None = None
    """`--upstream-ca PATH`: a file or folder of more CAs to trust."""
    inspect: bool = False
    """`--inspect`: look inside TLS, and log each request."""
    no_inspect: Sequence[str] | None = None
    """`--no-inspect RULES`: leave the TLS of these hosts alone."""
    ca_cert: str | PathLike[str] | None = None
    """`--ca-cert FILE`: inspect with this CA; its chain may follow it."""
    ca_key: str | PathLike[str] | None = None
    """`--ca-key FILE`: the key of that CA, which the jail never sees."""
    allow_request: Sequence[str] | None = None
    """`--allow-request RULE`: allow requests, as in 'GET,HEAD api.test/repos/**'."""
    deny_request: Sequence[str] | None = None
    """`--deny-request RULE`: refuse requests even if they are allowed."""
    secret: Sequence[str] | None = None
    """`--secret VAR=RULES`: give the jail a stand-in, and these hosts the real value."""
    secret_file: Sequence[str] | None = None
    """`--secret-file VAR=FILE`: take a secret's value from a file, and hide the file."""
    secret_command: Sequence[str] | None = None
    """`--secret-command VAR=CMD`: take it from a shell command, run outside the jail."""
    auto_secrets: bool = False
    """`--auto-secrets`: make secrets of well-known tokens, and those in ~/.npmrc."""
    write: Sequence[str | PathLike[str]] | None = None
    """`--write PATH`: make a path writable."""
    read_only: bool = False
    """`--read-only`: make the workspace read-only, except for --write."""
    read: Sequence[str | PathLike[str]] | None = None
    """`--read PATH`: make a path readable, and read-only."""
    hide: Sequence[str | PathLike[str]] | None = None
    """`--hide PATH`: show a path as empty."""
    protect: Sequence[str | PathLike[str]] | None = None
    """`--protect PATH`: keep a path unchanged, whatever --write says."""
    hold: Sequence[str | PathLike[str]] | None = None
    """`--hold PATH`: keep changes to a path in the jail until `apply`."""
    unprotect: Sequence[str | PathLike[str]] | None = None
    """`--unprotect PATH`: lift the protection of a path."""
    search_depth: str | float | None = None
    """`--search-depth N`: folder levels searched for protected names."""
    unix_socket: Sequence[str | PathLike[str]] | None = None
    """`--unix-socket PATH`: let the jail use a socket or FIFO of the host."""
    ssh_agent: bool = False
    """`--ssh-agent`: let the jail use your ssh agent and public keys."""
    overlay: bool = False
    """`--overlay`: hold changes to the workspace back, for diff and apply."""
    fresh_home: bool = False
    """`--fresh-home`: use a throwaway layer over the home folder."""
    no_watch: bool = False
    """`--no-watch`: write faster, unlogged; only existing files are guarded."""
    allow_namespaces: bool = False
    """`--allow-namespaces`: let bubblewrap and other sandboxes run in the jail."""
    delegate: bool = False
    """`--delegate`: let `sandy-net run` start stricter jails in this one."""
    device: Sequence[str | PathLike[str]] | None = None
    """`--device PATH`: let the jail use a device, or those in a folder."""
    gpu: bool = False
    """`--gpu`: let the jail compute and render on your GPUs."""
    gpg_agent: bool = False
    """`--gpg-agent`: let the jail sign and decrypt with your gpg agent."""
    keep_fd: Sequence[str | float] | None = None
    """`--keep-fd N`: pass this open descriptor to the command."""
    allow_command: Sequence[str] | None = None
    """`--allow-command RULE`: let only such programs run, as in git or 'npm test'."""
    deny_command: Sequence[str] | None = None
    """`--deny-command RULE`: refuse a command, as in 'git push' or @dangerous."""
    timeout: str | float | None = None
    """`--timeout SECONDS`: then send TERM, and KILL 2 s later."""
    memory: str | float | None = None
    """`--memory SIZE`: such as 512M or 2G."""
    cpus: str | float | None = None
    """`--cpus N`: such as 2 or 0.5."""
    pids: str | float | None = None
    """`--pids N`: processes and threads at once."""
    level: Literal["permissive", "standard", "private", "paranoid"] | None = None
    """`--level LEVEL`: permissive, standard, private or paranoid."""
    if_unavailable: Literal["fail", "warn"] | None = None
    """`--if-unavailable fail|warn`: warn runs with no jail if this machine has none."""
    backend: Literal["native", "docker", "podman", "wasi"] | None = None
    """`--backend NAME`: what builds the jail: native, docker, podman or wasi."""
    image: str | None = None
    """`--image NAME`: the image for --backend docker or podman."""
    agent: str | None = None
    """`--agent NAME`: set up for claude, codex, gemini or opencode."""
    workspace: str | PathLike[str] | None = None
    """`--workspace DIR`: the project's folder, instead of the repository's root."""
    config: Sequence[str | PathLike[str]] | None = None
    """`--config FILE`: read settings from a file."""
    control_fd: str | float | None = None
    """`--control-fd N`: replace the --config by each JSON line read from N."""
    name: str | None = None
    """`--name NAME`: the jail's name, for --jail."""
    detach: bool = False
    """`--detach`: run in the background, with the output in a file."""
    env: Sequence[str] | Mapping[str, str] | None = None
    """`--env VAR[=VALUE]`: pass or set a variable."""
    unset: Sequence[str] | None = None
    """`--unset VAR`: keep a variable from the jail."""
    audit_log: str | PathLike[str] | None = None
    """`--audit-log FILE`: the audit log, instead of the project's."""
    log_size: str | float | None = None
    """`--log-size SIZE`: rotate the audit log at this size."""
    log_keep: str | float | None = None
    """`--log-keep N`: keep this many rotated files."""
    record: Sequence[Literal["programs", "changes", "args", "reads", "none"]] | None = None
    """`--record LIST|none`: log args and reads, besides programs and changes."""
    fail_on_deny: bool | str | None = None
    """`--fail-on-deny net,file`: turn success into exit 123 if anything was denied."""
    quiet: bool = False
    """`--quiet`: print no summary of what was blocked."""


SHAPES = {
    "allow": "list",
    "deny": "list",
    "allow-private": "list",
    "ask": "flag",
    "connect-timeout": "single",
    "host-port": "list",
    "publish": "list",
    "trustd": "flag",
    "upstream-proxy": "single",
    "upstream-pac": "single",
    "no-proxy": "list",
    "upstream-ca": "list",
    "inspect": "flag",
    "no-inspect": "list",
    "ca-cert": "single",
    "ca-key": "single",
    "allow-request": "list",
    "deny-request": "list",
    "secret": "list",
    "secret-file": "list",
    "secret-command": "list",
    "auto-secrets": "flag",
    "write": "list",
    "read-only": "flag",
    "read": "list",
    "hide": "list",
    "protect": "list",
    "hold": "list",
    "unprotect": "list",
    "search-depth": "single",
    "unix-socket": "list",
    "ssh-agent": "flag",
    "overlay": "flag",
    "fresh-home": "flag",
    "no-watch": "flag",
    "allow-namespaces": "flag",
    "delegate": "flag",
    "device": "list",
    "gpu": "flag",
    "gpg-agent": "flag",
    "keep-fd": "list",
    "allow-command": "list",
    "deny-command": "list",
    "timeout": "single",
    "memory": "single",
    "cpus": "single",
    "pids": "single",
    "level": "single",
    "if-unavailable": "single",
    "backend": "single",
    "image": "single",
    "agent": "single",
    "workspace": "single",
    "config": "list",
    "control-fd": "single",
    "name": "single",
    "detach": "flag",
    "env": "list",
    "unset": "list",
    "audit-log": "single",
    "log-size": "single",
    "log-keep": "single",
    "record": "list",
    "fail-on-deny": "optional",
    "quiet": "flag",
}
