import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { briefed, REPOSITORY, session, writeFiles } from '../../conformance/windows/session.mjs';

const ROOT = 'C:\\work\\Shop';
/** As an editor passes it to Claude Code. */
const START = 'c:\\work\\shop';

/** Gives a call to keep's installed hook, because Wine runs neither Git Bash nor PowerShell. Returns the refusal. */
function refusalOf([tool, command], index) {
  const { hooks } = JSON.parse(readFileSync(join(process.env.USERPROFILE, '.claude/settings.json'), 'utf8'));
  const [entry] = hooks.PreToolUse.find(({ matcher }) => matcher?.split('|').includes(tool)).hooks;
  const args = entry.args.map((arg) => arg.replace(/\$\{CLAUDE_PROJECT_DIR\}/, START));
  const input = JSON.stringify({
    session_id: `payload-${index}`,
    transcript_path: 'C:\\work\\empty.jsonl',
    cwd: START,
    hook_event_name: 'PreToolUse',
    tool_name: tool,
    tool_input: { command },
    tool_use_id: 'toolu_1',
  });
  const { stdout, stderr, status } = spawnSync(entry.command, args, { cwd: START, input, encoding: 'utf8' });
  if (status !== 0) throw new Error(stderr);
  return JSON.parse(stdout || '{}').hookSpecificOutput?.permissionDecisionReason ?? '';
}

function install(files, flags) {
  writeFiles(ROOT, { ...REPOSITORY, ...files, '../empty.jsonl': '' });
  // There is no ssh-keygen for Windows here.
  writeFiles(process.env.LOCALAPPDATA, { 'briefed/config.json': { json: { policy: { unsigned: 'allow' } } } });
  const { status, stdout, stderr } = briefed(ROOT, ['init', '--user', ...flags]);
  if (status !== 0) throw new Error(stdout + stderr);
}

/** Installs the hooks, and then either checks `shellCalls` or runs a session with `tools`. */
export default function run({ files, flags, shellCalls, tools }) {
  install(files, flags);
  if (shellCalls) return shellCalls.map(refusalOf);
  const { requests } = session({ cwd: START, steps: [{ tools }] });
  return {
    requests: requests
      .filter(({ body }) => body.tools?.length)
      .map(({ body }) => ({ body: { messages: body.messages } })),
    report: briefed(START, ['report', '--json']).json,
  };
}
