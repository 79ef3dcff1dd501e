# What check, conformance/build and bench/run share. They source it, and then run in the checkout's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
builds=$PWD/.tools/cpp

# need PROGRAM:PACKAGE... names every program that is missing, with its Debian package.
need() {
  local pair missing=0
  for pair in "$@"; do
    if ! command -v "${pair%%:*}" >/dev/null; then
      echo "${pair%%:*} is not on PATH; install it, as with Debian's ${pair#*:}" >&2
      missing=1
    fi
  done
  return "$missing"
}

# configure VARIANT prepares a build in $builds/VARIANT. The sanitizers' are not optimised, which would double their time.
configure() {
  local flags
  case $1 in
    address) flags="-O0 -g1 -fsanitize=address -D_GLIBCXX_ASSERTIONS" ;;
    thread) flags="-O0 -g1 -fsanitize=thread" ;;
    release) flags="-O2" ;;
    *) echo "there is no variant $1; use address or thread" >&2; return 1 ;;
  esac
  need cmake:cmake ninja:ninja-build c++:g++
  cmake -S bus/cpp -B "$builds/$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_FLAGS="$flags" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON -DCOPPICE_DEVELOP=ON -DCOPPICE_CURL=ON -DCOPPICE_NATS=ON >/dev/null
}

# build VARIANT TARGET...
build() {
  configure "$1"
  cmake --build "$builds/$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}" --target "${@:2}" >&2
}

# make_scratch sets $scratch to a new folder outside the checkout, which goes, with any service, when the script ends.
make_scratch() {
  scratch=$(mktemp -d)
  service=
  trap '[[ -z $service ]] || { kill "$service"; wait "$service"; }; rm -rf "$scratch"' EXIT
}

build_service() {
  need go:golang
  go build -o "$builds/" ./cmd/ingest ./cmd/coppice
}

# start_service FLAG... runs ingest on free loopback ports, and sets $nats and $http to its addresses.
start_service() {
  "$builds/ingest" --data "$scratch/data" --listen 127.0.0.1:0 --http 127.0.0.1:0 "$@" >"$scratch/service.log" 2>&1 &
  service=$!
  until grep -q 'msg=ready' "$scratch/service.log"; do
    kill -0 "$service" 2>/dev/null || { service=; cat "$scratch/service.log" >&2; return 1; }
    sleep 0.1
  done
  nats=$(sed -n 's/.*msg=ready.* nats=\([^ ]*\).*/\1/p' "$scratch/service.log")
  http=$(sed -n 's/.*msg=ready.* http=\([^ ]*\).*/\1/p' "$scratch/service.log")
}
