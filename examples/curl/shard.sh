#!/usr/bin/env bash
# A small shard in curl and jq: it designs a forest, loads it, fells a pine and hears it regrow.
set -euo pipefail
world="${COPPICE_URL:-http://127.0.0.1:8422}/v1/worlds/example-curl"

# A ULID is 48 bits of Unix milliseconds and 80 random ones, in Crockford's base 32.
ulid() {
  local digits=0123456789ABCDEFGHJKMNPQRSTVWXYZ now=$(($(date +%s) * 1000)) id='' i
  for ((i = 9; i >= 0; i--)); do id+=${digits:$((now >> 5 * i & 31)):1}; done
  for i in $(od -An -N16 -tu1 /dev/urandom); do id+=${digits:$((i & 31)):1}; done
  echo "$id"
}

batch() { echo "{\"id\": \"$(ulid)\", \"shard\": \"curl-1\", \"events\": [$1]}"; }

# curl retries after a time-out, a 429 or a 503, with the same id, so a batch is stored once.
call() { curl --silent --show-error --fail --max-time 10 --retry 5 --retry-connrefused "$world/$1" --data "$2"; }

# This is usually a step of the game's build, and not of its servers.
call control "$(batch '{"level": "Forest", "design_set": {"design": {"actors": [{"name": "Foliage", "components": [
    {"name": "Pines", "mesh": "SM_Pine", "instances": [{"at": [100, 200, 0]}, {"at": [300, 50, 0]}]}]}]}}},
  {"rules_set": {"instances": {"regrow_after": 60}}}')" >/dev/null

call append "$(batch '{"shard_started": {}}, {"level": "Forest", "level_entered": {}}')" >/dev/null
state=$(call state '{"level": "Forest"}')
echo "loaded Forest with $(jq '[.levels[0].components[]?.removed[]?] | length' <<<"$state") trees down"

felling=$(batch '{"level": "Forest", "player": "p7", "instance_removed": {"actor": "Foliage", "component": "Pines", "at": [100, 200, 0]}}')
call append "$felling" | jq -r 'if .issues then .issues[0].message else "felled the pine" end'
# As if that receipt had been lost.
call append "$felling" | jq -r 'select(.duplicate) | "sent it again: a duplicate"'

call append "$(batch "$(jq '{clock_advanced: {play_time: (.play_time + 60)}}' <<<"$state")")" >/dev/null

exec 3< <(exec curl --silent --no-buffer --max-time 60 "$world/watch?level=Forest&after=$(jq -r .seq <<<"$state")")
watcher=$!
grep -m1 '^data: .*"instances_regrown"' <&3 | cut -c7- |
  jq -r '.instances_regrown.instances[].at | "the pine at \(.[0]),\(.[1]) has regrown"'
kill "$watcher"
