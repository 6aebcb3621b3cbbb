# Sourced by each step. They run in the checkout, and keep their files in $WORK, which is outside it.
set -euo pipefail

HOST_ARCH=$(uname -m)
if [[ $HOST_ARCH == x86_64 ]]; then FOREIGN_ARCH=aarch64; else FOREIGN_ARCH=x86_64; fi
TOOLS=$WORK/tools/bin
ZIG_CC=("$TOOLS/python" -m ziglang cc)
export ZIG_GLOBAL_CACHE_DIR=$WORK/zig-cache
QUICK_TESTS=(-m 'not slow and not huge')
SANITIZER_BUILD=(-C 'cmake.define.CMAKE_C_FLAGS_RELEASE=-O1 -g1' -C install.strip=false)
export SKBUILD_CMAKE_DEFINE=PYACL_WERROR=ON PYTEST_ADDOPTS='-q -p no:cacheprovider --durations=5'

# build_wheel FOLDER [OPTION...] builds the checkout with the tools that `setup` installed.
build_wheel() {
    PATH=$TOOLS:$PATH pip wheel -q --no-build-isolation --no-deps --wheel-dir "$1" "${@:2}" .
}

# new_venv FOLDER REQUIREMENT... makes an environment that holds nothing else, not even pip.
new_venv() {
    python3 -m venv --without-pip "$1"
    "$TOOLS/pip" --python "$1" install -q "${@:2}"
}

# readme_command TEXT runs the README's set-up command that holds TEXT.
readme_command() {
    local command
    command=$(grep -m 1 "^python3 -m venv .*$1" README.md)
    bash -c "$command"
}

# install_in_sysroot ARCH FOLDER REQUIREMENT... installs for the Python that .ci/sysroot made.
install_in_sysroot() {
    "$TOOLS/pip" install -q --target "$2/usr/local/lib/python3.11/dist-packages" --only-binary=:all: \
        --platform "linux_$1" --platform "manylinux_2_28_$1" --platform "manylinux2014_$1" "${@:3}"
}

# compile_with_zig TARGET FOLDER FLAGS [CMAKE_OPTION...] compiles csrc/ with the Clang and the headers in Zig.
# With -c, CMake's own probes link nothing either, for which Zig would first build a C library.
compile_with_zig() {
    CC="${ZIG_CC[*]} -target $1" PATH=$TOOLS:$PATH cmake -S . -B "$2" -G Ninja --log-level=WARNING \
        -DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY -DPYACL_BINDINGS=OFF -DPYACL_WERROR=ON \
        -DCMAKE_C_FLAGS="-c -g0 -fno-sanitize=all -Qunused-arguments $3" "${@:4}"
    "$TOOLS/ninja" -C "$2" --quiet
}

# audit_wheel WHEEL checks its size, its libraries and its use of the stable ABI.
audit_wheel() {
    (($(stat -c %s "$1") < 2500000))
    "$TOOLS/auditwheel" show "$1" | tr '\n' ' ' | grep -o 'consistent with the following platform tag: "manylinux[^"]*'
    "$TOOLS/abi3audit" --strict "$1"
}

set -x
