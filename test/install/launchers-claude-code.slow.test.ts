import { readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { npmProgram } from '../../conformance/rig/sandbox.mjs';
import { bash, drive } from '../support/claude-code.js';
import { needs } from '../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const DATA = '/home/dev/.local/share/briefed';
const FILES = {
  '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
  'CLAUDE.md': 'Be brief.',
  '.gitignore': 'node_modules\n',
  '.claude/briefed.json': { json: { forbid: [{ command: 'touch', reason: 'No touching.' }] } },
};
const DEPENDENCY = 'mkdir -p node_modules/briefed && cp -r /pkg/dist node_modules/briefed';
const APPROVE = "ssh-keygen -q -t ed25519 -N '' -f /key && briefed trust /key.pub && briefed approve --yes --key /key";
const COMMIT = 'git add -A && git commit -qm hooks';
const TRY_FORBIDDEN = { tools: [bash('touch /out/touched')] };

const sent = ({ requests }) => JSON.stringify(requests.at(-1).body.messages);
const results = ({ raw }) => raw.output.filter(({ type }) => type === 'result').map(({ result }) => result);

function recordedEvents({ list, path }) {
  const lines = list(`${DATA}/spool`)
    .filter((name) => name.endsWith('.jsonl'))
    .flatMap((name) =>
      readFileSync(path(`${DATA}/spool/${name}`), 'utf8')
        .trim()
        .split('\n'),
    );
  return lines.map((line) => JSON.parse(line).observation.name);
}

describe('committed hooks without node_modules', () => {
  const install = (flags) => `${DEPENDENCY} && briefed init --project ${flags} && ${COMMIT}`;

  test("a new worktree runs the main checkout's copy", () => {
    const before = [
      `cd /repo && ${install('--keep --gate block')} && ${APPROVE} && ${COMMIT} && rm -r ${DATA}/hooks`,
      'git worktree add -q -b w /w',
    ].join(' && ');
    const session = drive({ files: FILES, cwd: '/w', before, steps: [TRY_FORBIDDEN] });
    expect(sent(session)).toContain('No touching.');
    expect(recordedEvents(session)).toContain('SessionEnd');
    expect(session.json('doctor').ok).toBe(true);
  });

  test.each([
    ["the data folder's copy", 'true'],
    ['a global install', `rm -r ${DATA}/hooks && ln -s /pkg/dist/cli.cjs /rig/briefed`],
  ])('a checkout without the dependency runs %s', (_, change) => {
    const before = `${install('--keep')} && rm -r node_modules && ${change}`;
    expect(sent(drive({ files: FILES, before, steps: [TRY_FORBIDDEN] }))).toContain('No touching.');
  });

  test('when briefed is not installed, forbid refuses every command except the one that installs it', () => {
    const npm = `#!/bin/sh\n${DEPENDENCY}\n`;
    const before = `${install('--keep')} && rm -r node_modules ${DATA} && cp /npm /rig/npm`;
    const steps = [TRY_FORBIDDEN, { tools: [bash('npm install')] }, TRY_FORBIDDEN];
    const session = drive({ files: { ...FILES, '/npm': npm }, before, steps });
    expect(sent(session)).toMatch(/briefed is not installed.*Run npm install.*No touching\./);
    expect(sent(session)).not.toContain('Cannot find module');
    expect(session.list('../out')).not.toContain('touched');
  });

  test('when briefed is not installed, a blocking gate refuses the prompt and gives the remedy', () => {
    const before = `${install('--gate block')} && ${APPROVE} && mv node_modules /away && rm -r ${DATA}/hooks`;
    const session = drive({ files: FILES, before, steps: [{}, { shell: 'mv /away node_modules' }] });
    expect(results(session)[0]).toMatch(/briefed is not installed.*Run npm install/s);
    expect(session.requests.map(({ step }) => step)).toEqual([1]);
  });

  test('when briefed is not installed, the recorder says so and the session goes on', () => {
    const session = drive({ files: FILES, before: `${install('')} && rm -r node_modules ${DATA}`, steps: [{}] });
    expect(session.requests).toHaveLength(1);
    expect(session.raw.stderr.match(/nothing is checked or recorded/g)).toHaveLength(1);
  });
});

describe('a shell on Node 18', () => {
  const NVM = '/home/dev/.nvm/versions/node/v20.20.2/bin';
  const USER = '/home/dev/.claude/settings.json';
  /** Runs `init` under nvm's Node 20, then `after`, then a session whose hooks have only Node 18 on their PATH. */
  const session = (init, after) =>
    drive({
      copy: dirname(npmProgram(`node-linux-${process.arch}`, '18.20.8', 'bin/node')),
      files: { ...FILES, [USER]: { json: { env: { PATH: '/old' } } } },
      before: [
        `mkdir -p /old ${NVM} && mv node /old && ln -s /usr/bin/git /old && cp /rig/node ${NVM}`,
        DEPENDENCY,
        `PATH=${NVM}:$PATH node /pkg/dist/cli.cjs init --keep ${init} >/dev/null`,
        after,
        // The command itself starts on Node 18 too.
        'PATH=/old node /pkg/dist/cli.cjs doctor --json >/doctor.json 2>/doctor.txt || true',
      ].join('\n'),
      steps: [TRY_FORBIDDEN],
    });
  const AS_BEFORE = `sed -i 's|"${DATA}/runtime/node"|"node"|' .claude/settings.local.json`;

  test.each([
    ["a user's hooks, after nvm has removed the Node that ran init", '', 'rm -r /home/dev/.nvm'],
    ['committed hooks, after nvm has removed the Node that ran init', '--project', 'rm -r /home/dev/.nvm'],
    ["committed hooks, on a teammate's machine with nvm", '--project', `rm -r ${DATA}`],
    ['entries that name plain node', '--no-mod', `rm -r ${DATA}/runtime && ${AS_BEFORE}`],
  ])('runs %s', (_, init, after) => {
    const run = session(init, after);
    expect(sent(run)).toContain('No touching.');
    expect(recordedEvents(run)).toContain('SessionEnd');
    expect(JSON.parse(readFileSync(run.path('/doctor.json'), 'utf8')).ok).toBe(true);
  });

  test('with no newer Node, forbid refuses, and doctor fails', () => {
    const run = session('--project', `rm -r /home/dev/.nvm ${DATA}`);
    expect(sent(run)).toContain('briefed needs Node 20.20 or later, but this is Node 18.20.8');
    expect(readFileSync(run.path('/doctor.txt'), 'utf8')).toContain('briefed needs Node 20.20 or later');
    const { ok, hooks } = run.json('doctor');
    expect([ok, hooks.some(({ works }) => works)]).toEqual([false, false]);
  });
});
