#!/bin/sh
# Tells who signed each manifest of an evidence bundle. Fails unless there is one, and an allowed signer signed each.
# Run main.go first: it shows that these files are those that the log recorded.
set -eu
usage='usage: signatures.sh BUNDLE ALLOWED_SIGNERS [REVOKED_KEYS]'
bundle=${1:?$usage} signers=${2:?$usage} revoked=${3:-}
export TZ=UTC0

# A key counts if it was valid when the manifest was first seen, and is not revoked now.
signer_of() {
  time=$(tr -cd 0-9 <"$1/seen" | cut -c1-14)
  ssh-keygen -Y find-principals -s "$1/briefed.lock.sig" -f "$signers" -O "verify-time=$time" |
    while read -r signer; do
      ssh-keygen -Y verify -s "$1/briefed.lock.sig" -f "$signers" -O "verify-time=$time" -I "$signer" \
        -n "$(cat "$1/namespace")" ${revoked:+-r "$revoked"} <"$1/briefed.lock" >/dev/null && echo "$signer" && break
    done
}

[ -d "$bundle/manifests" ] || { echo "FAILED: the bundle holds no manifest"; exit 1; }
status=0
for folder in "$bundle"/manifests/*; do
  name="manifests/$(basename "$folder" | tr -cd 0-9) ($(tr -cd '[:graph:]' <"$folder/namespace"))"
  signer=$(signer_of "$folder" || true)
  if [ -n "$signer" ]; then
    printf '%s is signed by %s\n' "$name" "$signer"
  else
    printf 'FAILED: %s is not signed by an allowed signer\n' "$name"
    status=1
  fi
done
exit $status
