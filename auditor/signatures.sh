#!/bin/sh
# Prints who signed each manifest and waiver of an evidence bundle, and fails if an allowed signer did not sign one that needs it.
# If the bundle passed its audit, the manifests that verdicts.json calls signed need a signature. Otherwise all do.
# Each waiver that the verdicts rely on needs a signature too, and must not have expired.
# Run main.go first: it shows that these files are those that the log recorded.
set -eu
usage='usage: signatures.sh BUNDLE ALLOWED_SIGNERS [REVOKED_KEYS]'
bundle=${1:?$usage} signers=${2:?$usage} revoked=${3:-}
export TZ=UTC0

fail() {
  printf 'FAILED: %s\n' "$1"
  status=1
}

# Prints "LOCK SIGNATURE STATUS" for each manifest that decided a verdict. The first two are file names under texts/.
deciding_manifests() {
  awk -F '"' '
    /^  "/ { inside = $2 == "manifests"; found = found || inside }
    inside && /^    [{]/ { field["sha256"] = field["signature"] = field["standing"] = "none" }
    inside && /^      "/ { field[$2] = $4 }
    inside && /^    [}]/ { print field["sha256"], field["signature"], field["standing"] }
    END { exit !found }
  ' "$bundle/verdicts.json"
}

# Prints the times at which a key may have been valid: when the manifest was first seen, and when files were loaded.
# For a waiver, only the time at which the log got it counts.
times_of() {
  {
    cat "$1/seen"
    if [ ! -f "$1/waiver.json" ] && grep -qiE 'valid-(after|before)|cert-authority' "$signers"; then
      grep -E '"kind":"(launch|lazy|event|governed)"' "$bundle/entries.jsonl" | grep -oE '"at":"[^"]*"' || true
    fi
  } | tr -cd '0-9\n' | cut -c1-14 | sort -u
}

# Prints the hash of the signature that the entry of the manifest in folder $1 recorded.
signature_hash_of() {
  line=$(grep -n "^{\"at\":$(basename "$1" | tr -cd 0-9)," "$bundle/inclusion.jsonl" | cut -d : -f 1 | head -n 1)
  [ -z "$line" ] || sed -n "${line}s/.*\"signature\":\"\([0-9a-f]*\)\".*/\1/p" "$bundle/entries.jsonl"
}

# Prints when the log first had the signature with hash $1. What another machine sent is dated by its arrival.
first_seen() {
  grep '^{"id":"-:' "$bundle/entries.jsonl" | grep -F "\"signature\":\"$1\"" |
    sed -e '/"token":"/s/.*"receivedAt":"\([^"]*\)".*/\1/' -e 's/.*"at":"\([^"]*\)".*/\1/' | sort | head -n 1
}

# Prints the lines of the revoked keys that apply to the signature with hash $1. A line that ends in since=TIME
# spares a signature that the log had before that time.
revoked_keys_for() {
  [ -n "$revoked" ] || return 0
  # Any other list is passed on as it is, since it may be a binary KRL.
  grep -q 'since=' "$revoked" || { cat "$revoked"; return 0; }
  tr -d '\r' <"$revoked" | awk -v seen="$(first_seen "$1")" '
    function digits(time) { gsub(/[^0-9]/, "", time); return substr(time "000000000", 1, 17) }
    BEGIN {
      day = "[0-9][0-9][0-9][0-9]-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"
      clock = "T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9][0-9][0-9])?Z"
    }
    seen == "" || $NF !~ ("^since=" day "(" clock ")?$") || digits($NF) <= digits(seen)
  '
}

# Prints who signed file $3 in folder $1 for namespace $2, if that is an allowed signer whose key is not revoked.
signer_of() {
  [ -f "$1/$3" ] && [ -f "$1/$3.sig" ] || return 0
  revoked_keys_for "$(signature_hash_of "$1")" >"$revoked_copy"
  for time in $(times_of "$1"); do
    ssh-keygen -Y find-principals -s "$1/$3.sig" -f "$signers" -O "verify-time=$time" 2>/dev/null |
      while read -r signer; do
        ssh-keygen -Y verify -s "$1/$3.sig" -f "$signers" -O "verify-time=$time" -I "$signer" \
          -n "$2" ${revoked:+-r "$revoked_copy"} <"$1/$3" >/dev/null 2>&1 &&
          printf '%s\n' "$signer" && break
      done | grep . && break
  done
  return 0
}

# Succeeds if folder $1 holds the manifest with hash $2 and the signature with hash $3.
holds() {
  cmp -s "$1/briefed.lock" "$bundle/texts/$2" || return 1
  if [ "$3" = none ]; then [ ! -e "$1/briefed.lock.sig" ]; else cmp -s "$1/briefed.lock.sig" "$bundle/texts/$3"; fi
}

# Prints each status that verdicts.json gives to the manifest in folder $1.
statuses_of() {
  printf '%s\n' "$deciding" | while read -r lock signature manifest_status; do
    if holds "$1" "$lock" "$signature"; then echo "$manifest_status"; fi
  done
}

is_in_bundle() {
  for folder in "$bundle"/manifests/*; do holds "$folder" "$1" "$2" && return 0; done
  return 1
}

# Prints who signed the waiver whose statement has hash $1. The log may hold it with several signatures.
waiver_signer() {
  sed -n "s|^$1  \(waivers/[0-9]*\)/waiver.json\$|\1|p" "$bundle/SHA256SUMS" | while read -r folder; do
    signer_of "$bundle/$folder" "$(cat "$bundle/$folder/namespace")" waiver.json | grep . && break
  done || true
}

check_waivers() {
  # A key may waive in the projects whose manifests it may sign.
  for_manifests=$signers signers=$(mktemp)
  sed 's/\([",!]\)briefed:/\1briefed-waiver:/g' "$for_manifests" >"$signers"
  for hash in $(sed -n 's|^\([0-9a-f]*\)  waivers/[0-9]*/waiver.json$|\1|p' "$bundle/SHA256SUMS" | sort -u); do
    name="waiver $(printf %.12s "$hash")"
    grep -q "$hash" "$bundle/verdicts.json" || { printf 'NOTE: %s accepts no finding of the bundle\n' "$name"; continue; }
    file=$bundle/$(grep -m 1 "^$hash  waivers/" "$bundle/SHA256SUMS" | cut -c67-)
    expiry=$(tr -d ' \t\r\n' <"$file" | grep -o '"until":"[^"]*"' | tail -n 1 | tr -cd 0-9 | cut -c1-14)
    signer=$(waiver_signer "$hash")
    if [ -z "$signer" ]; then
      fail "$name is not signed by an allowed signer"
    elif [ -n "$expiry" ] && [ "$expiry" -le "$(date +%Y%m%d%H%M%S)" ]; then
      fail "$name has expired"
    else
      printf '%s is signed by %s\n' "$name" "$signer"
    fi
  done
  rm -f "$signers"
  signers=$for_manifests
}

status=0
revoked_copy=$(mktemp)
trap 'rm -f "$revoked_copy"' EXIT
[ -r "$signers" ] && [ -r "${revoked:-$signers}" ] || { fail 'the signers or the revoked keys cannot be read'; exit 1; }
command -v ssh-keygen >/dev/null || { fail 'ssh-keygen is not installed'; exit 1; }
deciding=$(deciding_manifests) || { fail 'verdicts.json has no list of manifests'; exit 1; }
if grep -q '^  "passed": true,$' "$bundle/verdicts.json"; then passed=true; else passed=false; fi

if [ ! -d "$bundle/manifests" ]; then
  if $passed; then echo 'The bundle holds no manifest, and its verdicts say that nothing needed approval.'; fi
  $passed || fail 'the bundle holds no manifest'
fi

for folder in "$bundle"/manifests/*; do
  [ -d "$folder" ] || continue
  statuses=$(statuses_of "$folder")
  if printf '%s\n' "$statuses" | grep -qx signed; then called_signed=true; else called_signed=false; fi
  namespace=$(cat "$folder/namespace")
  # The log can have a project under another spelling of its remote than the one that the manifest was signed for.
  if $called_signed; then
    project=$(sed -n 's/^  "project": "\([^"]*\)",$/\1/p' "$folder/briefed.lock" | head -n 1)
    [ "${project:-local}" = local ] || namespace=briefed:$project
  fi
  name="manifests/$(basename "$folder" | tr -cd 0-9) ($(printf %s "$namespace" | tr -cd '[:graph:]'))"
  signer=$(signer_of "$folder" "$namespace" briefed.lock)
  if [ -n "$signer" ]; then
    printf '%s is signed by %s\n' "$name" "$signer"
  elif ! $passed || $called_signed; then
    fail "$name is not signed by an allowed signer"
  elif [ -n "$statuses" ]; then
    printf "NOTE: %s has no allowed signer. The exporter's policy accepts it as pending or unsigned\n" "$name"
  else
    printf 'NOTE: %s has no allowed signer, and decided no verdict\n' "$name"
  fi
done

while read -r lock signature manifest_status; do
  [ "$manifest_status" != signed ] || is_in_bundle "$lock" "$signature" || fail 'the verdicts depend on a manifest that is absent'
done <<END
$deciding
END
if [ -d "$bundle/waivers" ]; then check_waivers; fi
exit $status
