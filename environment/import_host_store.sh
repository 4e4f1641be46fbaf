# shellcheck shell=sh
# HOST-DATABASE OWN-STATE: registers the paths of the host's Nix store in the project's database.
# They show through the layer, and Nix would fail to replace one that it does not know.
set -eu
host=$1 state=$2
stamp=$(stat -c '%s %y' "$host/db.sqlite" "$host/db.sqlite-wal" 2>/dev/null || true)
[ "$stamp" != "$(cat "$state/imported" 2>/dev/null)" ] || exit 0

# Nix opens a database only where it can write.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/db"
for file in schema db.sqlite db.sqlite-wal; do
    [ ! -e "$host/$file" ] || cat "$host/$file" >"$copy/db/$file"
done
store="local?state=$copy"
nix path-info --store "$store" --all >"$copy/host"

if [ ! -e "$state/db" ]; then
    cp -R "$copy/db" "$state/db.new"
    mv "$state/db.new" "$state/db"
else
    # What the host has collected goes, with all that needs it, so that Nix makes it again.
    nix path-info --all | while read -r path; do
        [ -e "$path" ] || [ -L "$path" ] || echo "$path"
    done | xargs -r nix-store --query --referrers-closure >"$copy/gone"
    xargs -r nix-store --delete --ignore-liveness <"$copy/gone" >/dev/null 2>&1 || true
    nix path-info --all >"$copy/own"
    grep -vxFf "$copy/own" "$copy/host" >"$copy/new" || true
    xargs -r nix-store --store "$store" --dump-db <"$copy/new" >"$copy/dump"
    nix-store --load-db <"$copy/dump"
fi
printf '%s\n' "$stamp" >"$state/imported"
