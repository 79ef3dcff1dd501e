# Sourced by the scripts of bus/csharp.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
built=$root/.tools/csharp
export DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_SKIP_FIRST_TIME_EXPERIENCE=1

# need PROGRAM WHAT ends the script unless the program is on PATH.
need() {
  command -v "$1" >/dev/null && return
  echo "$1 is not on PATH; install $2" >&2
  exit 1
}

need dotnet "the .NET SDK 8, which builds netstandard2.1 without NuGet"

# build PROJECT leaves no server behind, and keeps stdout free.
build() {
  dotnet build "$1" --configuration Release --disable-build-servers --verbosity quiet -maxcpucount:1 >&2
}

# program NAME prints where a project's DLL is.
program() { echo "$built/bin/$1/release/$1.dll"; }

# serve builds and starts an ingest that ends with the script. It sets scratch to a folder, and server to the address.
serve() {
  need go "Go, which builds the service"
  local service=$root/.tools/conformance/ingest # Whichever of the two checks comes second has nothing to link.
  go -C "$root" build -o "$service" ./cmd/ingest
  scratch=$(mktemp -d)
  "$service" --data "$scratch/data" --listen 127.0.0.1:0 --http 127.0.0.1:0 2>"$scratch/ingest.log" &
  ingest=$!
  trap 'kill "$ingest"; wait "$ingest"; rm -rf "$scratch"' EXIT
  server=
  while [[ -z $server ]]; do
    kill -0 "$ingest" || { cat "$scratch/ingest.log" >&2; exit 1; }
    sleep 0.05
    server=$(sed -n 's/.*msg=ready .* http=\([^ ]*\) .*/\1/p' "$scratch/ingest.log")
  done
}
