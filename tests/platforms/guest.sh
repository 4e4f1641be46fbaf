# shellcheck shell=bash disable=SC2154 # scripts/platforms sets root and slowness
# The host's part of a run in a guest. Guests are emulated, with one CPU and no network card.

# The .deb's dependencies are among these, since apt cannot fetch them in the guest.
packages_of_every_guest=(libuv1 libduktape207 libjansson4 libseccomp2 libc-ares2
    python3-pytest python3-h2 iproute2 procps openssl ca-certificates curl git nginx fcgiwrap strace)
packages_of_the_whole_suite=(gdb nodejs npm default-jdk-headless redis-server openssh-server squid microsocks socat
    krb5-kdc krb5-admin-server krb5-user gss-ntlmssp nghttp2-client libnss3-tools zsh fish mandoc file binutils
    direnv make fakeroot bubblewrap tmux gnupg python3-grpcio python3-websockets python3-requests python3-jsonschema)

# need_image NAME SUITE ARCHITECTURE makes the image again when its recipe has changed.
need_image() {
    local out=$root/build/platforms/$1 packages=("${packages_of_every_guest[@]}") recipe
    [[ $1 != debian* ]] || packages+=("${packages_of_the_whole_suite[@]}")
    if [ "$2" = trixie ]; then packages+=(libllhttp9.2); fi
    if [ "$3" = arm64 ]; then packages+=(gdb); fi
    recipe=$({ echo "$@" "${packages[@]}" && cat "$root/tests/platforms/make-image"; } | sha256sum)
    [ "$recipe" != "$(cat "$out/recipe" 2>/dev/null)" ] || return 0
    echo "Making the image of $1"
    rm -f "$out/recipe"
    need mmdebstrap debian-archive-keyring e2fsprogs
    if [ "$3" = arm64 ]; then
        need qemu-user-static binfmt-support arch-test
        arch-test arm64 >/dev/null || as_root update-binfmts --enable qemu-aarch64
    fi
    quietly "$out/image.log" as_root timeout $((3600 * slowness)) "$root/tests/platforms/make-image" "$out" "$2" "$3" "${packages[@]}"
    echo "$recipe" >"$out/recipe"
}

# quietly LOG COMMAND... shows the end of the log if the command fails.
quietly() {
    "${@:2}" >"$1" 2>&1 || { tail -n 30 "$1" && return 1; }
}

# build_in_chroot SUITE FOLDER: the folder takes the place of build/.
build_in_chroot() {
    local tree=$root/build/platforms/$1-chroot
    if [ ! -e "$tree/source" ]; then
        as_root rm -rf --one-file-system "$tree"
        quietly "$tree.log" as_root mmdebstrap --variant=apt "$1" "$tree"
        as_root mkdir "$tree/source"
    fi
    mkdir -p "$2"
    # shellcheck disable=SC2016 # for the inner shell
    quietly "$tree.log" as_root unshare --mount sh -ec '
        mount -t proc proc "$1/proc"; mount --bind "$2" "$1/source"; mount --bind "$3" "$1/source/build"
        exec chroot "$1" env -i HOME=/root PATH=/usr/bin /source/tests/platforms/build-programs' sh "$tree" "$root" "$2"
}

build_for_arm64() {
    "$root/scripts/cross" arm64
    need_test_programs
    GOARCH=arm64 build "${1#"$root/"}" -DCMAKE_TOOLCHAIN_FILE="$root/cmake/arm64-linux.cmake" \
        -DCMAKE_SYSROOT="$root/build/arm64-root" -DSANDY_TESTS=ON
}

# Two more builds would take too long in CI, so the default one serves as .deb and as release file.
package_default_build() {
    "$root/scripts/test" --collect-only -qq
    rm -rf "$1"
    mkdir -p "$1"/{tests,release/dist}
    cp -r "$root/build/tests/bin" "$1/tests"
    cp "$root/build/sandy-net" "$1/release/dist/sandy-net-linux-$(uname -m)"
    cpack --config "$root/build/CPackConfig.cmake" -B "$1/package/dist"
}

# make_payload NAME SUITE ARCHITECTURE writes a tar file: the sources, and what was built for the guest.
make_payload() {
    local out=$root/build/platforms/$1 built=$root/build/platforms/$2-$3 programs=(package/dist release/dist)
    echo "Building for $1"
    if [ "$3" = arm64 ]; then
        build_for_arm64 "$built"
        programs=(sandy-net)
    elif ! grep -qx "VERSION_CODENAME=$2" /etc/os-release; then
        build_in_chroot "$2" "$built"
    elif [ "$1" = smoke ]; then
        built=$out/built
        quietly "$out/build.log" package_default_build "$built"
    else
        built=$root/build
        quietly "$out/build.log" "$root/tests/platforms/build-programs"
    fi
    tar cf "$out/payload" -C "$root" --exclude=./build --exclude=./.git --transform='s,^\.,sandy-net,S' .
    tar rf "$out/payload" -C "$built" --exclude=_CPack_Packages --transform='s,^,sandy-net/build/,S' tests/bin "${programs[@]}"
    if [[ $1 == debian* ]]; then # a guest cannot build the earlier releases that some tests need
        need libmnl-dev
        /usr/bin/python3 "$root/tests/e2e/releases.py" >/dev/null
        tar rf "$out/payload" -C "$root" --transform='s,^,sandy-net/,S' build/releases
    fi
}

# boot NAME ARCHITECTURE SECONDS prints what the guest reports. The image stays as it is.
# With -icount, its clock counts instructions, so that a slow or busy host trips no deadline in it.
boot() {
    local out=$root/build/platforms/$1 machine=(qemu-system-x86_64 -machine "q35,sata=off,smbus=off" -cpu "qemu64,-svm") console=ttyS0
    # Without norandmaps, qemu translates each program anew every time that it starts.
    local for_speed=(norandmaps mitigations=off cryptomgr.notests systemd.mask=systemd-{udev-trigger,binfmt}.service)
    if [ "$2" = arm64 ]; then
        need qemu-system-arm:qemu-system-aarch64
        machine=(qemu-system-aarch64 -machine virt -cpu cortex-a72) console=ttyAMA0
    else
        need qemu-system-x86:qemu-system-x86_64
    fi
    timeout --foreground $(($3 * slowness)) "${machine[@]}" -accel tcg -icount shift=0 -smp 1 -m 3G -nodefaults -nic none -display none -no-reboot \
        -kernel "$out/kernel" -initrd "$out/initrd" -serial "file:$out/console" \
        -append "root=/dev/vda rw console=$console quiet panic=-1 systemd.unit=tests.service ${for_speed[*]}" \
        -drive "file=$out/disk,format=raw,if=virtio,snapshot=on" -drive "file=$out/payload,format=raw,if=virtio,readonly=on" \
        -device virtio-rng-pci -device virtio-serial-pci -chardev file,id=out,path=/dev/stdout,append=on -device virtserialport,chardev=out </dev/null
}

# test_in_guest NAME SUITE ARCHITECTURE SECONDS [PYTEST ARGUMENT...]
test_in_guest() {
    local out=$root/build/platforms/$1
    need_image "$1" "$2" "$3"
    make_payload "$1" "$2" "$3"
    local platform=$1 arguments=("${@:5}") patience=$((120 * slowness))
    declare -p platform arguments patience >"$out/settings"
    tar rf "$out/payload" -C "$out" settings
    echo "Starting $1"
    boot "$1" "$3" "$4" | tee "$out/results" || echo "The guest did not finish; see $out/console"
    grep -qx 'guest: all passed' "$out/results"
}
