# shellcheck shell=bash disable=SC2154 # scripts/platforms sets root and slowness
# Runs tests on this machine, with sandy-net linked to the newest libraries of conda-forge.
# That has no llhttp.

# need_conda_prefix FOLDER PACKAGE... fetches again after a week.
need_conda_prefix() {
    if [ -z "$(find "$1/conda-meta" -maxdepth 0 -mtime -7 2>/dev/null)" ]; then
        rm -rf "$1"
        micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
    fi
    local name
    for name in "${@:2}"; do basename -s .json "$1/conda-meta/$name"-[0-9]*; done
}

# test_with_conda SECONDS [PYTEST ARGUMENT...]
test_with_conda() {
    local out=$root/build/platforms/conda
    command -v micromamba >/dev/null || { echo "This needs micromamba, to fetch the libraries." >&2 && return 1; }
    # Apart, because libnghttp2's package would hold OpenSSL back.
    need_conda_prefix "$out/openssl" openssl
    need_conda_prefix "$out/others" libuv libnghttp2 jansson libidn2 libseccomp
    "$root/scripts/test" --collect-only -qq >/dev/null # installs what the tests need, and builds their programs
    # shellcheck disable=SC2016 # for the loader
    build build/platforms/conda/build -DCMAKE_PREFIX_PATH="$out/openssl;$out/others" -DSANDY_WERROR=ON \
        -DCMAKE_BUILD_TYPE=Debug -DCMAKE_BUILD_RPATH='$ORIGIN/../lib'
    # The tests' user may be unable to reach the prefixes, so the test network takes copies along.
    rm -rf "$out"/build/{lib,tests}
    mkdir "$out"/build/{lib,tests}
    ldd "$out/build/sandy-net" | grep -o "$out/[^ ]*" | xargs cp -t "$out/build/lib"
    ls "$out"/build/lib/lib{uv,ssl,crypto,nghttp2,jansson,idn2}.so.* >/dev/null # fails if the build took the system's
    ln -s "$root/build/tests/bin" "$out/build/tests"
    cd "$root/tests/e2e" || return
    SANDY_TEST_PATIENCE=$((30 * slowness)) timeout --foreground --signal KILL $(($1 * slowness)) \
        ../network/enter "$out/build" env PYTHONPATH="$root/tests/network:$root/tests/platforms" /usr/bin/python3 -m pytest -vv -p print_failures "${@:2}"
}
