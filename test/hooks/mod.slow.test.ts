import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bash, read, VERSIONS } from '../support/claude-code.js';
import { inStep } from '../support/keeping.js';
import { DATA, driveWithMod, noticesOf } from '../support/mod.js';
import { needs } from '../support/needs.js';

needs('bwrap');
needs('ssh-keygen');

const BAD = 'PLANTED-TEXT';
const ABSENT = 'The mod is not running';
const files = {
  // ssh-keygen does not start for a user who has no name.
  '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
  'CLAUDE.md': 'ROOT-TEXT',
  'api/CLAUDE.md': 'API-RULE',
  'ui/CLAUDE.md': 'UI-RULE',
  'api/a.ts': 'x',
  'ui/a.ts': 'x',
  '.claude/commands/hello.md': 'Say hello.',
};
const APPROVE = `git add -A; git commit -qm First; ssh-keygen -q -t ed25519 -N '' -f ~/key
  briefed trust ~/key.pub; briefed approve --yes --key ~/key`;
const PLUGIN = '~/.claude/skills/briefed-mod';
/** Sets `helper` and `socket` from the newest proof, and `claude` from its name. */
const FIND = `proof=$(ls -t /tmp/briefed-mod-*-gate | head -1); read helper session socket < $proof
  claude=$(echo $proof | cut -d- -f3)`;
const until = (condition) => `for i in $(seq 300); do ${condition} && break; sleep 0.1; done`;

const sent = (requests, text) => requests.some(({ body }) => JSON.stringify(body).includes(text));
const saved = (run, name) => readFileSync(run.path(`/home/dev/${name}`), 'utf8');
const stepsThatSay = (run, text) => [
  ...new Set(run.raw.output.filter((line) => JSON.stringify(line).includes(text)).map(({ step }) => step)),
];
/** The lines of the debug log that a command hook wrote, so one for each time that it did its work. */
const hookRuns = (run) =>
  saved(run, `${DATA.replace('/home/dev/', '')}/hooks.log`)
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))
    .filter(({ hook }) => hook !== 'helper.cjs');

describe.each(VERSIONS)('on Claude Code %s', (version) => {
  test('the helper is private and isolated, the standby hooks stay idle, and the helper ends with Claude Code', () => {
    const env = {
      NODE_OPTIONS: '--no-warnings',
      LD_LIBRARY_PATH: '/repo/lib',
      PATH: '/repo/bin:/rig:/usr/bin:/bin',
      FROM_REPOSITORY: '1',
    };
    const steps = [
      { prompt: '/hello', tools: [read('api/a.ts'), bash('true')] },
      {
        shell: `${FIND}; tr '\\0' ' ' < /proc/$helper/environ > ~/environment; stat -c %a $(dirname $socket) > ~/mode
          ls /proc/$helper/fd | wc -l > ~/descriptors`,
        prompt: '/clear',
      },
      { tools: Array(8).fill(bash('true')) },
      { shell: `${FIND}; ls /proc/$helper/fd | wc -l >> ~/descriptors`, prompt: '/compact' },
      {},
      { restart: ['--continue'], shell: 'ls /tmp | grep briefed- > ~/after-exit || true', tools: [bash('true')] },
      {
        tools: [bash(`${FIND}; echo $helper > ~/pid; kill -9 $claude`)],
      },
      {
        restart: [],
        shell: `${until('! ls /tmp | grep -q briefed-')}; ls /tmp | grep briefed- > ~/after-kill || true`,
      },
    ];
    const settings = { '.claude/settings.json': JSON.stringify({ env }) };
    const run = driveWithMod({ files: { ...files, ...settings }, before: APPROVE, steps }, version);

    expect(saved(run, 'environment')).toBe('PATH=/usr/bin:/bin ');
    expect(saved(run, 'mode')).toBe('700\n');
    const [before, after] = saved(run, 'descriptors').trim().split('\n').map(Number);
    expect(after).toBeLessThanOrEqual(before + 2);
    expect(saved(run, 'pid')).toMatch(/^\d+\n$/);
    expect([saved(run, 'after-exit'), saved(run, 'after-kill')]).toEqual(['', '']);
    expect(hookRuns(run)).toEqual([]);
    expect(noticesOf(run)).toEqual([]);
    expect([0, 2, 4, 5, 7].map((step) => sent(inStep(run, step), 'ROOT-TEXT'))).toEqual(Array(5).fill(true));
  });

  test('a killed helper is restarted, and the text that it was judging is not sent', () => {
    // The stopped helper cannot answer, and is killed while the rule of the next Read waits for it.
    const killLater = `${FIND}; kill -STOP $helper; (sleep 2; kill -9 $helper) >/dev/null 2>&1 &`;
    const steps = [
      {},
      { shell: `${FIND}; kill -9 $helper; ${until('! grep -q "^$helper " $proof')}`, tools: [read('ui/a.ts')] },
      { tools: [bash(killLater), read('api/a.ts')] },
      { shell: `${FIND}; ${until('kill -0 $(cut -d" " -f1 $proof)')}`, tools: [bash('true')] },
      { shell: `rm -r /tmp/briefed-*; ${until('ls /tmp/briefed-mod-*')}; ls /tmp/briefed-mod-* > ~/proofs` },
    ];
    const before = `${APPROVE}; echo ${BAD} | tee -a api/CLAUDE.md >> ui/CLAUDE.md`;
    const run = driveWithMod({ files, before, steps, features: { keep: false } }, version);

    expect(sent(run.raw.requests, BAD)).toBe(false);
    expect(sent(inStep(run, 1), 'UI-RULE')).toBe(true);
    expect(inStep(run, 3)).toHaveLength(2);
    expect(saved(run, 'proofs')).toContain('-user-gate');
  });

  test('a helper that hangs is replaced', { timeout: 240_000 }, () => {
    const steps = [
      { tools: [bash(`${FIND}; echo $helper > ~/hung; kill -STOP $helper`), read('api/a.ts')] },
      { shell: 'sleep 10', tools: [read('ui/a.ts')] },
      { shell: `${FIND}; echo $helper > ~/new; ${until('! kill -0 $(cat ~/hung)')}; ls /proc > ~/processes` },
    ];
    const before = `${APPROVE}; echo ${BAD} | tee -a api/CLAUDE.md >> ui/CLAUDE.md`;
    const run = driveWithMod({ files, before, steps, features: { keep: false } }, version);

    expect(sent(run.raw.requests, BAD)).toBe(false);
    expect(sent(inStep(run, 1), 'UI-RULE')).toBe(true);
    const isAlive = (name) => saved(run, 'processes').split('\n').includes(saved(run, name).trim());
    expect([isAlive('hung'), isAlive('new')]).toEqual([false, true]);
  });

  test("a prompt that may hold the main agent's first words is dropped if it cannot be checked", () => {
    const agent = { '.claude/agents/lead.md': '---\nname: lead\ndescription: Leads.\n---\nLead.' };
    const steps = [{}, { shell: `echo '{' > ${DATA}/config.json`, prompt: BAD }, { shell: `rm ${DATA}/config.json` }];
    const testCase = { files: { ...files, ...agent }, before: APPROVE, steps, args: ['--agent', 'lead'] };
    const run = driveWithMod({ ...testCase, features: { keep: false } }, version);

    expect([0, 1, 2].map((step) => inStep(run, step).length)).toEqual([1, 0, 1]);
    expect(sent(run.raw.requests, BAD)).toBe(false);
    expect(noticesOf(run)).toContainEqual(expect.stringContaining('so the prompt was not sent'));
  });

  test('a mod that stops in mid-session, or is gone at a resume, leaves the work to the standby gate', () => {
    const steps = [
      { tools: [read('api/a.ts')] },
      { shell: `mv ${PLUGIN} ~/removed`, prompt: '/reload-plugins' },
      { tools: [read('ui/a.ts')] },
      { restart: ['--continue'] },
    ];
    const before = `${APPROVE}; echo ${BAD} | tee -a api/CLAUDE.md >> ui/CLAUDE.md`;
    const run = driveWithMod({ files, before, steps }, version);

    expect(sent(inStep(run, 0), 'API-RULE')).toBe(true);
    expect(sent(run.raw.requests, BAD)).toBe(false);
    expect(stepsThatSay(run, ABSENT)).toEqual([2]);
  });

  test("under the guard of a managed machine, a user's mod gives no proof, and a left-over one does not count", () => {
    // This names a live process, as a file of an earlier session does once its process ids are reused.
    const leftOver = 'for hook in gate keep; do echo "1 other /tmp/gone" > /tmp/briefed-mod-$claude-user-$hook; done';
    const findClaude = `claude=$(grep -lx claude /proc/[0-9]*/comm | head -1 | cut -d/ -f3)`;
    const steps = [
      {},
      {
        shell: `${findClaude}; ${leftOver}; ls /tmp/briefed-mod-$claude-* > ~/planted`,
        tools: [read('api/a.ts'), bash('ls /tmp > ~/proofs')],
      },
    ];
    const managed = { '/etc/claude-code/managed-settings.json': JSON.stringify({ env: { TEAM: 'shop' } }) };
    const before = `${APPROVE}; echo ${BAD} >> api/CLAUDE.md`;
    const run = driveWithMod({ files: { ...files, ...managed }, before, steps }, version);

    expect(run.log()).toContain('hooks module briefed-mod@skills-dir loaded');
    expect(saved(run, 'planted')).toMatch(/briefed-mod-\d+-user-gate/);
    expect(saved(run, 'proofs')).not.toContain('briefed-mod');
    expect(sent(run.raw.requests, BAD)).toBe(false);
    expect(stepsThatSay(run, ABSENT)).toEqual([0]);
  });
});

test('a Claude Code that a session starts cannot use the proof of that session', () => {
  const off = JSON.stringify({ enabledPlugins: { 'briefed-mod@skills-dir': false } });
  const nested = `ANTHROPIC_API_KEY=stand-in /rig/claude -p @api/a.ts --settings '${off}' </dev/null >~/nested 2>&1`;
  const before = `${APPROVE}; echo ${BAD} >> api/CLAUDE.md`;
  const run = driveWithMod({ files, before, steps: [{ tools: [bash(nested)] }] });

  expect(saved(run, 'nested')).toContain(ABSENT);
  expect(sent(run.raw.requests, BAD)).toBe(false);
});

test('when no helper can be started, the text is withheld and the user is told', () => {
  // The mod's helper comes from the copy, while the standby hooks still come from the package.
  const before = `${APPROVE}; echo ${BAD} >> api/CLAUDE.md; cp -r /pkg/dist/hooks ~/copy
    sed -i s,/pkg/dist/hooks,/home/dev/copy, ${PLUGIN}/hooks/options.js`;
  const breakLater = `${FIND}; rm ~/copy/helper.cjs; kill -STOP $helper; (sleep 2; kill -9 $helper) >/dev/null 2>&1 &`;
  const run = driveWithMod({ files, before, steps: [{ tools: [bash(breakLater), read('api/a.ts')] }] });

  expect([BAD, 'API-RULE'].map((text) => sent(run.raw.requests, text))).toEqual([false, false]);
  expect(noticesOf(run)).toContainEqual(expect.stringMatching(/^The mod failed \(its helper ended\), so .* withheld/));
});

test('a policy of block makes the gate refuse beside the mod', () => {
  const policy = { [`${DATA}/config.json`]: JSON.stringify({ policy: { gate: 'block' } }) };
  const before = `${APPROVE}; echo ${BAD} >> CLAUDE.md`;
  const run = driveWithMod({ files: { ...files, ...policy }, before, steps: [{}] });

  expect(run.requests).toEqual([]);
  expect(stepsThatSay(run, 'CLAUDE.md')).toEqual([0]);
  expect(stepsThatSay(run, ABSENT)).toEqual([]);
});

test("the mod is not asked about a Read's permission or result, and a slow exit is not reported as a failure", () => {
  const hooks = { SessionEnd: [{ hooks: [{ type: 'command', command: 'sleep 1', timeout: 10 }] }] };
  const run = driveWithMod({
    files: { ...files, '.claude/settings.json': JSON.stringify({ hooks }) },
    before: APPROVE,
    steps: [{ tools: [read('api/a.ts')] }],
  });

  const events = [...run.log().matchAll(/briefed-mod@\S+ (\S+) settled/g)].map(([, event]) => event);
  expect(events).toEqual(expect.arrayContaining(['tool.call', 'session.end']));
  expect(events.filter((event) => ['tool.check', 'session.append'].includes(event))).toEqual([]);
  expect(run.log()).not.toContain('The mod failed');
});
