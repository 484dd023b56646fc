#!/usr/bin/env bash
# The step of action.yml that runs `briefed check`: annotations, a step summary and, if asked for, a SARIF log.
set -euo pipefail

command=(node "$ACTION_PATH/dist/cli.cjs" check)
[[ -z $INPUT_BASE ]] || command+=("--base=$INPUT_BASE")
[[ -z $INPUT_BUDGET ]] || command+=("--budget=$INPUT_BUDGET")
[[ -z $INPUT_READ_BUDGET ]] || command+=("--read-budget=$INPUT_READ_BUDGET")
[[ -z $INPUT_MAX_GROWTH ]] || command+=("--max-growth=$INPUT_MAX_GROWTH")
case $INPUT_STRICT in
  true | True | TRUE) command+=(--strict) ;;
  false | False | FALSE | '') ;;
  *)
    echo '::error title=briefed::The input "strict" must be true or false.'
    exit 2
    ;;
esac

# A pull request can put a link where the log goes, and so choose the file that is overwritten.
place=$INPUT_SARIF_FILE
while [[ -n $place && $place != "${GITHUB_WORKSPACE:-$PWD}" && $place != "$(dirname -- "$place")" ]]; do
  if [[ -L $place && ($place != /* || $place == "${GITHUB_WORKSPACE:-$PWD}"/*) ]]; then
    echo '::error title=briefed::The input "sarif-file" leads through a link in the repository. Give another path.'
    exit 2
  fi
  place=$(dirname -- "$place")
done

messages=$(mktemp)
trap 'rm -f "$messages"' EXIT

# Notes and errors quote the repository, so the runner must not take them for workflow commands.
show_messages() {
  [[ -s $messages ]] || return 0
  local token
  token=$(node -p 'crypto.randomUUID()')
  printf '::stop-commands::%s\n%s\n::%s::\n' "$token" "$(<"$messages")" "$token"
}

# Findings set `status`, and the other reports are still written. Any other failure ends the step.
report() {
  status=0
  "${command[@]}" "--format=$1" -- "${INPUT_DIRECTORY:-.}" 2>"$messages" || status=$?
  if ((status > 1)); then
    show_messages >&2
    exit "$status"
  fi
}

report github
show_messages
report markdown >>"$GITHUB_STEP_SUMMARY"
if [[ -n $INPUT_SARIF_FILE ]]; then
  mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
  report sarif >"$INPUT_SARIF_FILE"
fi
exit "$status"
