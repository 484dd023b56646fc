import { describe, expect, test } from 'vitest';
import { SERVER, sandboxed } from '../../support/beside-server.js';
import { VERSIONS } from '../../support/claude-code.js';
import { needs } from '../../support/needs.js';
import { needsPowerShell } from '../../support/powershell.js';

const ROOT = '# Shop\n\n## Fruit\n\nAlways mention the pineapple.\n\n## Style\n\nKeep the functions short.\n';
const SAYS_YES = 'grep -q yes answer.txt';
const SLOW = 120_000;

function start({
  files = {},
  settings = {},
  calls = [],
  cwd = '/repo',
  version = VERSIONS[0],
  powershell = false,
} = {}) {
  const own = { apiKeyHelper: 'echo own-key', env: { ANTHROPIC_BASE_URL: SERVER }, ...settings };
  const box = sandboxed(
    {
      cwd,
      files: { '/repo/CLAUDE.md': ROOT, '/home/dev/.claude/settings.json': { json: own }, ...files },
      setup: ['cd /repo && git init -q -b main && git add -A && git commit -qm Start'],
      powershell,
      // The sandbox would switch the PowerShell tool on, which `--allow` has to do itself.
      env: { FIRST_CALLS: JSON.stringify(calls), CLAUDE_CODE_USE_POWERSHELL_TOOL: '0' },
    },
    version,
    '/pkg/test/observe/experiment/scripted-api.mjs',
  );
  const experiment = (target, check, ...more) => {
    const run = box.briefed('experiment', target, '--task', 'Answer.', '--check', check, '--yes', '--json', ...more);
    if (!run.stdout) throw new Error(run.stderr);
    return { ...run, result: JSON.parse(run.stdout), sent: run.sessions.map((body) => JSON.stringify(body)) };
  };
  return { ...box, experiment };
}

const toolResults = ({ messages }) =>
  messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool_result');

describe('experiment with the real Claude Code', { timeout: SLOW }, () => {
  needs('bwrap');

  test('finds an effect, and leaves the checkout, the memory and the history as they were', () => {
    const box = start({ files: { '/home/dev/.claude/projects/-repo/memory/MEMORY.md': 'The owner is called Robin.' } });
    const before = [box.tree('/repo'), box.tree('/home/dev/.claude/projects')];
    const { result, status, sent } = box.experiment('CLAUDE.md#Fr', SAYS_YES, '--runs', '4');
    expect(result).toMatchObject({
      target: 'CLAUDE.md#Fruit',
      verdict: 'helps',
      with: { runs: 4, passed: 4, textSent: 4, mean: { tokens: 2020, turns: 2 } },
      without: { runs: 4, passed: 0, textSent: 0 },
      notes: [],
    });
    expect([status, result.cost > 0]).toEqual([0, true]);
    expect(sent.map((each) => each.includes('pineapple'))).toEqual(Array(4).fill([true, false]).flat());
    for (const each of sent) expect(each).toMatch(/Keep the functions short.*The owner is called Robin/);
    expect([box.tree('/repo'), box.tree('/home/dev/.claude/projects')]).toEqual(before);
    expect(box.tree('/home/dev')['.claude.json']).not.toContain('briefed-run-');
  });

  test('finds the reverse for a whole file, from a subfolder whose other instructions stay the same', () => {
    const approved = { projects: { '/repo': { hasClaudeMdExternalIncludesApproved: true } } };
    const files = {
      '/repo/CLAUDE.md': 'Read @docs/terms.md first.',
      '/repo/docs/terms.md': 'An order has lines.',
      '/repo/app/.claude/rules/fruit.md': 'Always mention the pineapple.',
      '/home/dev/.claude.json': { json: approved },
    };
    const box = start({ files, cwd: '/repo/app' });
    const { result, sent } = box.experiment('.claude/rules/fruit.md', 'grep -q no answer.txt', '--runs', '4');
    expect(result).toMatchObject({ verdict: 'hurts', with: { runs: 4, passed: 0 }, without: { runs: 4, passed: 4 } });
    expect(sent.map((each) => each.match(/An order has lines/g)?.length)).toEqual(Array(8).fill(1));
    expect(sent[1]).not.toContain('fruit.md');
  });

  test('finds no effect of a text that changes nothing', () => {
    const { result } = start().experiment('CLAUDE.md#Style', SAYS_YES, '--runs', '4');
    expect(result).toMatchObject({
      verdict: 'no-evidence',
      pValue: 1,
      detectableDifference: 0.95,
      with: { runs: 4, passed: 4, textSent: 4 },
      without: { runs: 4, passed: 4, textSent: 0 },
    });
  });

  test("leaving out CLAUDE.md keeps a parent folder's file", () => {
    const files = {
      '/work/repo/CLAUDE.md': ROOT,
      '/work/repo/AGENTS.md': 'For other agents.',
      '/work/CLAUDE.md': 'From the parent.',
    };
    const { result, sent } = start({ files, cwd: '/work/repo' }).experiment('CLAUDE.md', SAYS_YES, '--runs', '1');
    expect(result).toMatchObject({ with: { passed: 1 }, without: { runs: 1, passed: 0 } });
    expect(sent.map((each) => each.match(/From the parent|For other agents/g))).toEqual(
      Array(2).fill(['From the parent']),
    );
  });

  test('leaving out the only CLAUDE.md does not bring in AGENTS.md', () => {
    const box = start({ files: { '/repo/AGENTS.md': 'For other agents.' } });
    const { sent } = box.experiment('CLAUDE.md', SAYS_YES, '--runs', '1');
    expect(sent.map((each) => each.match(/pineapple|For other agents/g))).toEqual([['pineapple'], null]);
  });

  test("briefed's hooks record an ordinary session, but no run", () => {
    const box = start();
    for (const flags of [[], ['--managed', '--keep']]) expect(box.briefed('init', ...flags).status).toBe(0);
    const { result } = box.experiment('CLAUDE.md#Fruit', SAYS_YES, '--runs', '1', '--hooks');
    expect(result).toMatchObject({ with: { passed: 1 }, without: { runs: 1, passed: 0 } });
    const spooled = () => Object.keys(box.tree('/home/dev')).filter((name) => /briefed\/spool\/./.test(name));
    expect(spooled()).toEqual([]);
    box.run('claude', '-p', 'Answer.', '--no-session-persistence');
    expect(spooled()).not.toEqual([]);
  });

  test('a gate that would block the runs stops the experiment before the first one', () => {
    const box = start();
    // ssh-keygen needs an account.
    const sign = `mkdir -p /etc && echo "dev:x:$(id -u):0::/home/dev:/bin/sh" > /etc/passwd
      ssh-keygen -q -t ed25519 -N '' -C dev@example.com -f ~/key
      briefed="${box.command.join(' ')}"; $briefed trust ~/key.pub; $briefed approve --key ~/key --yes`;
    expect(box.run('sh', '-ec', sign)).toMatchObject({ status: 0 });
    const run = (...more) =>
      box.briefed('experiment', 'CLAUDE.md#Fruit', '--task', 'Answer.', '--check', SAYS_YES, '--runs', '1', ...more);
    const refusal = (remedy) => ({ status: 2, sessions: [], stderr: expect.stringContaining(`spent. ${remedy}`) });

    expect(box.briefed('init', '--gate', 'block').status).toBe(0);
    expect(run('--yes', '--hooks')).toMatchObject(refusal('Leave out --hooks.'));
    expect(box.briefed('init', '--gate', 'enforce').status).toBe(0);
    expect(run('--yes', '--hooks').stderr).toContain('withholds unapproved instructions');
    expect(box.briefed('init', '--user', '--keep', '--gate', 'enforce').status).toBe(0);
    const { status, sessions } = run('--yes');
    const sent = sessions.map((body) => JSON.stringify(body).match(/pineapple|functions short/g));
    expect([status, sent]).toEqual([0, [['pineapple', 'functions short'], ['functions short']]]);
    expect(box.briefed('init', '--managed', '--gate', 'warn').status).toBe(0);
    expect(run('--yes').status).toBe(0);
    expect(box.briefed('init', '--managed', '--gate', 'block').status).toBe(0);
    expect(run('--yes')).toMatchObject(refusal('Run the experiment on a machine without this managed gate.'));
  });

  test("a skill is invoked on one side only, and the user's allow rules do not widen the runs", () => {
    const files = {
      '/repo/CLAUDE.md': 'Keep the functions short.',
      '/repo/.claude/skills/fruit/SKILL.md':
        '---\ndescription: Answers.\nallowed-tools: Write\n---\nMention the pineapple.\n',
      '/data/notes.txt': 'Not for the runs.',
    };
    const permissions = {
      allow: ['Bash', 'Edit', 'Write', 'Read(//repo/**)'],
      additionalDirectories: ['/data'],
      defaultMode: 'bypassPermissions',
    };
    const calls = [
      { name: 'Skill', input: { skill: 'fruit' } },
      { name: 'Read', input: { file_path: '$CWD/CLAUDE.md' } },
      { name: 'Write', input: { file_path: '/repo/stray.txt', content: 'x' } },
      { name: 'Write', input: { file_path: '/data/stray.txt', content: 'x' } },
      { name: 'Read', input: { file_path: '/repo/.claude/skills/fruit/SKILL.md' } },
      { name: 'Read', input: { file_path: '/data/notes.txt' } },
      { name: 'Bash', input: { command: 'touch /repo/stray.txt' } },
    ];
    const box = start({ files, calls, settings: { permissions } });
    const before = [box.tree('/repo'), box.tree('/data')];
    const { result, sessions } = box.experiment('fruit', SAYS_YES, '--runs', '1');
    const refused = toolResults(sessions[0]).map((each) => each.is_error === true);
    expect(refused).toEqual([false, false, true, true, true, true, true, false]);
    expect(result).toMatchObject({ with: { passed: 1, textSent: 1 }, without: { runs: 1, passed: 0, textSent: 0 } });
    expect([box.tree('/repo'), box.tree('/data')]).toEqual(before);
  });

  test(`--allow Bash lets ${VERSIONS[1]} run git in a copy that hides the change`, () => {
    const calls = [{ name: 'Bash', input: { command: 'git status -s; git diff HEAD; git log -p; touch ran' } }];
    const box = start({ calls, version: VERSIONS[1] });
    const { result } = box.experiment(
      'CLAUDE.md#Fruit',
      `test -f ran && ${SAYS_YES}`,
      '--runs',
      '1',
      '--allow',
      'Bash',
    );
    expect(result).toMatchObject({ with: { passed: 1 }, without: { runs: 1, passed: 0, textSent: 0 } });
  });
});

describe('experiment with the PowerShell tool', { timeout: SLOW }, () => {
  needs('bwrap');
  needsPowerShell();

  test('runs a command only with --allow PowerShell', () => {
    const box = start({ calls: [{ name: 'PowerShell', input: { command: 'Set-Content ran x' } }], powershell: true });
    const passed = (...more) =>
      box.experiment('CLAUDE.md#Fruit', `test -f ran && ${SAYS_YES}`, '--runs', '1', ...more).result.with.passed;
    expect([passed(), passed('--allow', 'PowerShell')]).toEqual([0, 1]);
  });
});
