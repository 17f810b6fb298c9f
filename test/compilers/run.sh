#!/usr/bin/env bash
# Installs Dart and Emscripten from conda-forge into COMPILERS_DIR, once, and builds with each. Needs micromamba.
set -euo pipefail
cd "$(dirname "$0")/../.."
folder="${COMPILERS_DIR:-$PWD/node_modules/.cache/compilers}"

install() {
  [ -d "$folder/$1" ] || micromamba create -y -q -p "$folder/$1" -c conda-forge "$1=$2"
}

install dart-sdk 3.12
install emscripten 4.0.9
# That package brings Binaryen 117, which refuses the flags that Emscripten gives it.
install binaryen 121

# Emscripten's folder also has a Node that can run Dart's output.
export PATH="$folder/emscripten/bin:$folder/dart-sdk/bin:$PATH" EM_BINARYEN_ROOT="$folder/binaryen"
npx tsx --test "$@" test/compilers/builds.test.ts
