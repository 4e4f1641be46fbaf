# shellcheck shell=sh
# BRANCH PATH: adds a work tree. It runs in a jail, since git obeys hooks and filters.
exec >&2
branch=$1 tree=$2
[ "$(git check-ref-format --branch "$branch")" = "$branch" ] || exit 1
git rev-parse --verify --quiet HEAD >/dev/null || { echo "The repository has no commit yet." && exit 1; }

# The lock keeps `git worktree prune` from dropping it in a jail that does not see it.
if git show-ref --verify --quiet "refs/heads/$branch" ||
    [ -n "$(git for-each-ref --count=1 "refs/remotes/*/$branch")" ]; then
    git worktree add --lock "$tree" "$branch"
else
    git worktree add --lock -b "$branch" "$tree"
fi

# After a failed checkout git removes the tree, and after a failed hook it does not.
[ -f "$tree/.git" ]
