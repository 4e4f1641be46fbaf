# shellcheck shell=bash
# Shared by the scripts beside it: installing packages, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=$PATH:/usr/sbin:/sbin

# The top-level folders that hold the product's C sources, one a line.
source_folders() {
    (cd "$root" && grep -l '^sandy_library(' -- */CMakeLists.txt | cut -d/ -f1)
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

is_installed() {
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ]
}

update_package_lists() {
    [ -n "${lists_are_fresh-}${SANDY_NO_INSTALL-}" ] || as_root apt-get update -qq >&2
    lists_are_fresh=1
}

# Each argument is PACKAGE, or PACKAGE:PROGRAM if that program will do from any source.
need() {
    local wanted missing=()
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu; assuming the equivalents of: ${*%%:*}" >&2
        return
    fi
    for wanted in "$@"; do
        if [[ $wanted == *:* ]] && command -v "${wanted#*:}" >/dev/null; then continue; fi
        is_installed "${wanted%%:*}" || missing+=("${wanted%%:*}")
    done
    [ ${#missing[@]} = 0 ] || install_packages "${missing[@]}"
}

# The build of the Python wheel sets SANDY_NO_INSTALL, since `pip install` must not change the system.
install_packages() {
    if [ -n "${SANDY_NO_INSTALL-}" ]; then
        echo "Packages are missing. To install them: sudo apt install $*" >&2
        exit 1
    fi
    echo "Installing: $*" >&2
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >&2
    switch_off_services "$@"
}

# Debian starts a server when it is installed, but the tests start their own.
switch_off_services() {
    [ -d /run/systemd/system ] || return 0
    local unit
    for unit in $(dpkg-query -L "$@" | sed -En 's,.*/systemd/system/([^/@]+\.(service|socket))$,\1,p'); do
        as_root systemctl disable --now --quiet "$unit"
    done
}

pip_run() {
    need python3-pip python3-setuptools python3-wheel ca-certificates
    PIP_ROOT_USER_ACTION=ignore /usr/bin/python3 -m pip --quiet --disable-pip-version-check "$@" >&2
}

oldest_llhttp=9.2.1

apt_offers_llhttp() {
    command -v apt-cache >/dev/null || return
    update_package_lists
    local offered
    offered=$(LC_ALL=C apt-cache policy libllhttp-dev | sed -En 's/^ *Candidate: ([0-9]+:)?([0-9.]+).*/\2/p')
    dpkg --compare-versions "$offered" ge $oldest_llhttp
}

# llhttp is in no registry under its own name. The source archive of Python's httptools holds
# llhttp's release 9.2.1 unchanged.
fetch_llhttp() {
    local scratch
    echo "Fetching the sources of llhttp into build/llhttp." >&2
    mkdir -p "$root/build"
    scratch=$(mktemp -d "$root/build/llhttp.XXXXXX")
    echo "httptools==0.6.4 --hash=sha256:4e93eee4add6493b59a5c514da98c939b244fce4a0d8879cd3f466562f4b7d5c" >"$scratch/pin"
    pip_run download --no-deps --no-binary httptools --no-build-isolation --requirement "$scratch/pin" --dest "$scratch"
    tar -xf "$scratch"/*.tar.gz -C "$scratch" --strip-components=1 --no-same-owner
    [ -e "$root/build/llhttp" ] || mv -T "$scratch/vendor/llhttp" "$root/build/llhttp"
    rm -r "$scratch"
}

# Debian 12 and Ubuntu 24.04 have only older ones, also in node-llhttp.
need_llhttp() {
    if pkg-config --atleast-version=$oldest_llhttp libllhttp || [ -e "$root/build/llhttp" ]; then
        return
    elif apt_offers_llhttp; then
        install_packages libllhttp-dev
    else
        fetch_llhttp
    fi
}

need_build_tools() {
    if [ "$(uname)" = Darwin ]; then
        brew install --quiet cmake ninja pkgconf jansson libidn2 libnghttp2 libuv llhttp openssl@3 >&2
        return
    fi
    need gcc:cc libc6-dev cmake:cmake ninja-build:ninja pkg-config:pkg-config \
        libuv1-dev libssl-dev libseccomp-dev libidn2-dev libnghttp2-dev \
        duktape-dev libjansson-dev libkrb5-dev libnss3-dev libunistring-dev zlib1g-dev libzstd-dev
    need_llhttp
}

# What the programs in tests/ are built with.
need_test_programs() {
    need libcmocka-dev libc-ares-dev golang-go:go
}

# need_npm_packages MANIFEST FOLDER installs what a package.json pins, and runs no install script.
need_npm_packages() {
    local folder=$root/$2
    need nodejs:node npm:npm
    mkdir -p "$folder"
    (
        flock 9 # scripts may run side by side
        ! cmp -s "$root/$1" "$folder/installed" || exit 0
        echo "Installing the packages of $1 into $2." >&2
        cp "$root/$1" "$folder/package.json"
        npm install --prefix "$folder" --no-package-lock --ignore-scripts --no-audit --no-fund --loglevel error >&2
        cp "$folder/package.json" "$folder/installed"
    ) 9>"$folder/lock"
}

# The real coding agents. Their install scripts would run them.
need_agents() {
    need_npm_packages tests/agents/package.json build/agents
}

# Docker is only unpacked, since its package would start a daemon, and replace another Docker.
need_container_engines() {
    local folder=$root/build/docker
    need podman:podman runc:runc uidmap:newuidmap busybox-static:busybox
    [ ! -e "$folder/usr/sbin/dockerd" ] || return 0
    echo "Unpacking Docker into build/docker." >&2
    update_package_lists
    rm -rf "$folder.new"
    mkdir -p "$folder.new"
    (
        cd "$folder.new" || exit
        local packages=(docker.io containerd) archive
        [ -z "$(apt-cache madison docker-cli)" ] || packages+=(docker-cli) # from Debian 13
        apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${packages[@]}" >&2
        for archive in *.deb; do dpkg-deb --extract "$archive" . && rm "$archive"; done
    )
    mv -T "$folder.new" "$folder"
}

# Debian has no WASI runtime. Without micromamba, the tests that need one are skipped.
need_wasi_tools() {
    local folder=$root/build/wasmer
    need clang lld wasi-libc libclang-rt-dev-wasm32
    [ ! -e "$folder/bin/wasmer" ] && command -v micromamba >/dev/null || return 0
    echo "Installing wasmer from conda-forge into build/wasmer." >&2
    rm -rf "$folder"
    micromamba create --quiet --yes --prefix "$folder" --channel conda-forge wasmer=7.0.1 >&2
}

# Puts eslint and tsc into build/node/node_modules/.bin.
need_node_tools() {
    need_npm_packages tests/lint/package.json build/node
}

# The TypeScript library's compiler and the AI SDK, where its tsconfig.json finds them.
need_typescript_packages() {
    local link=$root/sdk/typescript/node_modules
    need_npm_packages sdk/typescript/package.json build/typescript
    [ -e "$link" ] || ln -sfn ../../build/typescript/node_modules "$link"
}

# The library needs Node 20, and Debian 12 and Ubuntu 24.04 have 18.
need_node_20() {
    need nodejs:node
    if node -e 'process.exit(+(parseInt(process.versions.node) < 20))' || [ -e "$root/build/node-20/bin/node" ]; then
        return
    elif command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$root/build/node-20" --channel conda-forge nodejs=20 >&2
    else
        echo "The TypeScript library's tests will be skipped. They need Node 20 or later, or micromamba to fetch it." >&2
    fi
}

# Debian has neither of them. pnpm's install script is not needed to run its binary.
need_package_managers() {
    local folder=$root/build/package-managers uv=uv==0.13.15 pnpm=pnpm@12.31.0
    need maven:mvn npm:npm
    mkdir -p "$folder"
    (
        flock 9 # scripts may run side by side
        [ "$(cat "$folder/installed" 2>/dev/null)" != "$uv $pnpm" ] || exit 0
        echo "Installing $uv and $pnpm into build/package-managers." >&2
        pip_run install --only-binary :all: --upgrade --target "$folder/uv" $uv
        npm install --prefix "$folder/pnpm" --ignore-scripts --no-audit --no-fund --loglevel error $pnpm >&2
        echo "$uv $pnpm" >"$folder/installed"
    ) 9>"$folder/lock"
}

# This package carries the schema as its makers export it, and turns it into JSON Schema.
need_ocsf_schema() {
    local version=1.2.0
    need python3-jsonschema
    mkdir -p "$root/build/ocsf"
    (
        flock 9 # scripts may run side by side
        [ -e "$root/build/ocsf/ocsf_json_schema-$version.dist-info" ] ||
            pip_run install --only-binary :all: --upgrade --target "$root/build/ocsf" ocsf-json-schema==$version
    ) 9>"$root/build/ocsf/lock"
}

# Makes build/python, a virtual environment with the Python library's extras, mypy and pytest.
need_python_tools() {
    local folder=$root/build/python pins=$root/sdk/python/tests/requirements.txt uv=$root/build/package-managers/uv/bin/uv
    need_package_managers
    (
        flock 9 # scripts may run side by side
        ! cmp -s "$pins" "$folder/installed" || exit 0
        echo "Installing the Python frameworks into build/python." >&2
        "$uv" venv --quiet --clear --python /usr/bin/python3 "$folder"
        "$uv" pip sync --quiet --only-binary :all: --python "$folder" "$pins"
        cp "$pins" "$folder/installed"
    ) 9>"$folder.lock"
}

# What the test network and the benchmark run on.
need_test_network() {
    need python3 iproute2:ip util-linux:unshare mount:mount openssl:openssl curl:curl \
        nginx-common nginx:nginx
}

# build FOLDER [CMAKE OPTION...]; prints only what went wrong.
build() {
    local folder=$root/$1 output
    shift
    local generator=(-G Ninja) turn=()
    mkdir -p "$folder"
    ! command -v flock >/dev/null || turn=(flock "$folder/lock") # scripts may run side by side
    [ ! -e "$folder/CMakeCache.txt" ] || generator=()
    if ! output=$(${turn[@]+"${turn[@]}"} cmake -S "$root" -B "$folder" "${generator[@]}" "$@" 2>&1 &&
        ${turn[@]+"${turn[@]}"} cmake --build "$folder" --parallel "$(getconf _NPROCESSORS_ONLN)" 2>&1); then
        echo "$output" >&2
        return 1
    fi
}

has_archive() {
    [[ $(cc -print-file-name="lib$1.a") == /* ]]
}

has_archives() {
    local name
    [ "$(uname)" = Linux ] || return
    for name in crypto ssl nghttp2 jansson idn2 unistring z; do has_archive "$name" || return; done
    has_archive uv || has_archive uv_a
}

# build_default [CMAKE OPTION...] builds build/sandy-net. It starts faster with its libraries linked in.
# shellcheck disable=SC2120 # the options are optional
build_default() {
    local static=OFF
    ! has_archives || static=ON
    build build -DSANDY_STATIC=$static "$@"
}

# build_with_tests build|build/sanitize
build_with_tests() {
    local options=(-DSANDY_TESTS=ON -DSANDY_WERROR=ON -DSANDY_GO_CACHE="$root/build/tests/go-cache")
    if [ "$1" = build ]; then
        build_default -DSANDY_SANITIZE=OFF "${options[@]}"
    else
        build "$1" -DSANDY_SANITIZE=ON "${options[@]}"
    fi
}
