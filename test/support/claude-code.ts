import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { observe } from '../../conformance/rig/observation.mjs';
import { briefed, product } from '../../conformance/rig/product.mjs';
import { PACKAGE } from './fixture.js';

export const VERSIONS = ['2.1.358', '2.1.300'];
export const PROJECTS = '/home/dev/.claude/projects';

export const read = (name) => ({ tool: 'Read', input: { file_path: `/repo/${name}` } });
export const write = (name, content = 'new') => ({ tool: 'Write', input: { file_path: `/repo/${name}`, content } });
export const bash = (command) => ({ tool: 'Bash', input: { command } });
export const agent = (type) => ({
  tool: 'Agent',
  input: { description: 'task', prompt: `task for ${type}`, subagent_type: type, run_in_background: false },
});
/** Step options that report a nearly full context, so that Claude Code compacts after each response. */
export const FULL = { inputTokens: 990_000 };

/**
 * Drives the published Claude Code through a case in the sandbox. The paths of `files` are relative to /repo unless they are
 * absolute. `before` is a shell script that runs first. In that script and in each step's `shell`, `briefed` runs the built command.
 */
export function drive({ files, steps, before, ...more }, version = VERSIONS[0], onDone = onTestFinished) {
  const { mounts, command } = product(PACKAGE);
  const prelude = `briefed() { ${command.join(' ')} "$@" >>/out/shell.log 2>&1; }`;
  // Linux rounds a process's start time down to 10 ms. Without a pause, the script's edits could seem to follow it.
  const shell = (script) => script && `${prelude}\n${script}\nstatus=$?; sleep 0.05; exit $status`;
  const [first, ...rest] = steps;
  const testCase = {
    setup: ['git init -q -b main /repo'],
    ...more,
    files: Object.fromEntries(Object.entries(files).map(([name, text]) => [name.replace(/^(?!\/)/, '/repo/'), text])),
    steps: [{ ...first, ...(before && { shell: before, restart: [] }) }, ...rest].map((step) => ({
      ...step,
      shell: shell(step.shell),
    })),
  };
  const { dir } = observe(testCase, { version, keep: true, mounts });
  onDone(() => rmSync(dir, { recursive: true, force: true }));
  const raw = JSON.parse(readFileSync(join(dir, 'out/raw.json'), 'utf8'));
  const run = (...args) => briefed(PACKAGE, dir, testCase, args);
  const path = (inside) => join(dir, 'root', inside);
  return {
    raw,
    path,
    run,
    json(...args) {
      const { stdout, stderr } = run(...args, '--json');
      if (!stdout) throw new Error(`briefed ${args.join(' ')} printed nothing: ${stderr}`);
      return JSON.parse(stdout);
    },
    /** The sessions in the order in which they were prompted. */
    sessionIds: [...new Set(raw.output.flatMap(({ type, session_id }) => (type === 'result' ? [session_id] : [])))],
    /** What the model was sent, without Claude Code's own requests for a summary. */
    requests: raw.requests.filter(({ path: route, body }) => route === '/v1/messages' && isTurn(body)),
    remove: (inside) => rmSync(path(inside), { recursive: true }),
    list: (inside) => readdirSync(path(inside)),
  };
}

function isTurn({ tools, messages }) {
  return tools?.length > 0 && !/create a detailed summary/.test(JSON.stringify(messages.slice(-2)));
}
