# shellcheck shell=bash
_sandy_net() {
    local word=${COMP_WORDS[COMP_CWORD]} words=
    [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]] || return 0
    case $COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$word in
    1:*) words='run enter ssh-config proxy init trust check explain ps exec serve stop allow deny publish host-port reload ask diff apply discard prune log learn report ui ca doctor profile connect --help --version' ;;
    2:ca:ca:[!-]* | 2:ca:ca:) words='init show path' ;;
    *:--level:*) words='permissive standard private paranoid' ;;
    *:--if-unavailable:*) words='fail warn' ;;
    *:--backend:*) words='native docker podman wasi' ;;
    *:--record:*) words='programs changes args reads none' ;;
    *:--environment:*) words='auto nix devenv direnv devcontainer none' ;;
    *:--kind:*) words='run net dns http progress file change read exec syscall policy' ;;
    *:--os:*) words='macos' ;;
    *:run:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet' ;;
    *:enter:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet --environment --shell --tools --refresh --list --remove --force --json --yes' ;;
    *:ssh-config:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet --environment --shell --tools --stdio --yes' ;;
    *:proxy:*:-*) words='--help --allow --deny --allow-private --connect-timeout --listen --token --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --level --workspace --config --audit-log --log-size --log-keep --quiet' ;;
    *:init:*:-*) words='--help --workspace --yes' ;;
    *:trust:*:-*) words='--help --workspace --yes' ;;
    *:check:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet --schema --json' ;;
    *:explain:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet --method --json' ;;
    *:ps:*:-*) words='--help --json' ;;
    *:exec:*:-*) words='--help --allow --deny --no-network --write --read-only --hide --protect --allow-command --deny-command --timeout --workspace --env --unset --cwd --tty --background --result --jail' ;;
    *:serve:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --name --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet' ;;
    *:stop:*:-*) words='--help --workspace --quiet --jail --yes' ;;
    *:allow:*:-*) words='--help --workspace --jail --yes' ;;
    *:deny:*:-*) words='--help --workspace --jail --yes' ;;
    *:publish:*:-*) words='--help --workspace --jail --yes' ;;
    *:host-port:*:-*) words='--help --workspace --jail --yes' ;;
    *:reload:*:-*) words='--help --upstream-proxy --workspace --jail --yes' ;;
    *:ask:*:-*) words='--help --workspace --jail --json --yes' ;;
    *:diff:*:-*) words='--help --protect --hold --unprotect --search-depth --workspace --config --json' ;;
    *:apply:*:-*) words='--help --protect --hold --unprotect --search-depth --workspace --config --force --yes' ;;
    *:discard:*:-*) words='--help --workspace --home --yes' ;;
    *:prune:*:-*) words='--help --force --yes' ;;
    *:log:*:-*) words='--help --workspace --audit-log --all-projects --denied --since --until --host --kind --run --jail --follow --summary --runs --ocsf --csv --verify --json' ;;
    *:learn:*:-*) words='--help --workspace --audit-log --all-projects --denied --since --until --host --kind --run --jail --write --json --yes' ;;
    *:report:*:-*) words='--help --workspace --audit-log --all-projects --denied --since --until --host --kind --run --jail --output' ;;
    *:ui:*:-*) words='--help --all-projects --denied --since --until --host --kind --run --jail --port' ;;
    *:ca:*:-*) words='--help --json --force --yes' ;;
    *:doctor:*:-*) words='--help --upstream-proxy --upstream-pac --json' ;;
    *:profile:*:-*) words='--help --allow --deny --allow-private --ask --connect-timeout --host-port --publish --trustd --upstream-proxy --upstream-pac --no-proxy --upstream-ca --inspect --no-inspect --ca-cert --ca-key --allow-request --deny-request --secret --secret-file --secret-command --auto-secrets --write --read-only --read --hide --protect --hold --unprotect --search-depth --unix-socket --ssh-agent --overlay --fresh-home --no-watch --allow-namespaces --delegate --device --gpu --gpg-agent --keep-fd --allow-command --deny-command --timeout --memory --cpus --pids --level --if-unavailable --backend --image --agent --workspace --config --control-fd --name --detach --env --unset --audit-log --log-size --log-keep --record --fail-on-deny --quiet --os' ;;
    *:connect:*:-*) words='--help' ;;
    esac
    # shellcheck disable=SC2207 # the bash of macOS has no mapfile
    COMPREPLY=($(compgen -W "$words" -- "$word"))
}
complete -o default -F _sandy_net sandy-net
