# shellcheck shell=sh
# BRANCH: prints what removing this work tree would lose, a line each: a letter, a space and a text.
#     U unsaved   M unmerged   I ignored by git   D the list is complete
# It runs in the tree's jail, since git obeys settings that the jail may have written.
set -eu
branch=$1

label() {
    letter=$1
    shift
    found=$("$@")
    [ -z "$found" ] || printf '%s\n' "$found" | sed "s/^/$letter /"
}

# git does not look at a file that is marked as unchanged, or as left out of a sparse checkout.
unexamined() {
    entries=$(git -c core.quotePath=false ls-files -v)
    printf '%s\n' "$entries" | sed -n 's/^[a-zS] //p' | while IFS= read -r path; do
        [ ! -e "$path" ] || [ "$(git hash-object -- "$path")" = "$(git rev-parse ":$path")" ] || echo "$path"
    done
}

unfinished() {
    for name in rebase-merge rebase-apply MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD BISECT_LOG; do
        [ ! -e "$(git rev-parse --git-path "$name")" ] || echo "an unfinished operation of git ($name)"
    done
}

# Their repositories go with the tree, also those of submodules that are no longer checked out.
unpushed_in_submodules() {
    modules=$(git rev-parse --git-dir)/modules
    [ -d "$modules" ] || return 0
    find "$modules" -type d -name objects -prune | while IFS= read -r objects; do
        git --git-dir="${objects%/*}" --work-tree=. log --format='%h %s (in a submodule)' --all --not --remotes --tags
    done
}

ignored() {
    git ls-files --others --ignored --exclude-standard --directory --no-empty-directory
    git submodule --quiet foreach --recursive 'git ls-files --others --ignored --exclude-standard --directory'
}

cd "$(git rev-parse --show-toplevel)"
label U git -c core.fsmonitor=false --no-optional-locks status --porcelain --untracked-files=normal --ignore-submodules=none
label U unexamined
label U unfinished
label U unpushed_in_submodules
label U git log --format='%h %s (on no branch)' HEAD --not --branches --remotes --tags
label M git log --format='%h %s' --ignore-missing HEAD "refs/heads/$branch" \
    --not --exclude="$branch" --branches --exclude="*/$branch" --remotes
label I ignored
echo D
