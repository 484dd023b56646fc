import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { CLI, fixture } from '../../support/fixture.js';
import { Transcript, uuidOf } from '../../support/transcript.js';

const RULE = ".claude/rules/bob's api.md";
const RULE_TEXT = `# API handlers\n\n${[
  'Handlers in `src/api/orders.ts` return a typed error object, with a code and a message for the caller.',
  'Each list endpoint in `src/api/users.ts` takes a cursor, and returns at most one hundred rows in a page.',
  'Name the routes in `src/api/routes.ts` with plural nouns, and keep the version in the first segment.',
  'Dates in the responses of `src/api/` are written in ISO 8601, and amounts are given in whole cents.',
].join('\n')}`;
const ROOT = `Use tabs. For a release, use the \`release\` skill.
Write commit subjects in the imperative, and say in the body why the change was needed.
Prefer small functions with plain names, and delete the code that a change replaces.`;
const skill = (name) => `---\ndescription: Does the work that is called ${name}.\n---\nSteps.\n`;
const agent = (name, more = '') => `---\nname: ${name}\ndescription: Finds things.\n${more}---\nAnswer briefly.\n`;
const SKILLS = ['idle', 'typed', 'delegated', 'preloaded', 'opened', 'release', 'recent'];
const AGENTS = { finder: 'tools: Read, Grep\n', worker: 'skills: [preloaded]\n', spare: '' };
const FILES = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': ROOT,
  [RULE]: `---\nglobs: src/api/**\n---\n${RULE_TEXT}\n`,
  ...Object.fromEntries(['orders', 'users', 'routes'].map((name) => [`src/api/${name}.ts`, ''])),
  ...Object.fromEntries([...'abcdefghijkl'].map((name) => [`src/ui/${name}.ts`, ''])),
  ...Object.fromEntries(SKILLS.map((name) => [`.claude/skills/${name}/SKILL.md`, skill(name)])),
  ...Object.fromEntries(Object.entries(AGENTS).map(([name, more]) => [`.claude/agents/${name}.md`, agent(name, more)])),
  ...Object.fromEntries(
    ['kit', 'lsp'].flatMap((name) => [
      [`~/.claude/skills/${name}/.claude-plugin/plugin.json`, { json: { name } }],
      [`~/.claude/skills/${name}/skills/one/SKILL.md`, skill('one')],
    ]),
  ),
  '~/.claude/skills/lsp/.lsp.json': '{}',
};

function runInShell({ env }, command, cwd) {
  const script = `briefed() { "${process.execPath}" "${CLI}" "$@"; }\n${command}`;
  return spawnSync('sh', ['-c', script], { cwd, env, encoding: 'utf8' });
}

function launch(session, index) {
  const names = [...SKILLS.filter((name) => name !== 'recent' || index > 20), 'deleted', 'kit:one', 'lsp:one'];
  const lines = (list) => list.map((name) => `- ${name}: Does the work.`).join('\n');
  const agents = Object.keys(AGENTS);
  return session
    .launch({ 'CLAUDE.md': ROOT, [RULE]: RULE_TEXT })
    .attach({ type: 'skill_listing', names }, `The following skills are available:\n\n${lines(names)}`)
    .attach({ type: 'agent_listing_delta', addedTypes: agents }, `Available agent types:\n${lines(agents)}`);
}

/** A project with `count` sessions. `apiSessions` of them read a file of the rule. */
function history(count, { apiSessions = 3, files = {} } = {}) {
  const machine = fixture({ ...FILES, ...files });
  const body = (name) => `Base directory for this skill: ${machine.path(`.claude/skills/${name}`)}\n\nSteps.`;
  for (let index = 0; index < count; index++) {
    const start = Date.parse('2026-03-02T10:00:00Z') + index * 6 * 3600_000;
    const session = launch(new Transcript({ cwd: machine.cwd, id: uuidOf(`s${index}`), start }).prompt(), index);
    session.read(index < apiSessions ? 'src/api/orders.ts' : 'src/ui/a.ts');
    if (index === 1) session.user('<command-name>/typed</command-name>').user(body('typed'), { isMeta: true });
    if (index === 2) session.read('.claude/skills/opened/SKILL.md');
    if (index % 2 === 0) {
      const agentType = index % 4 === 0 ? 'finder' : 'worker';
      session.subagent('a1', (run) => {
        run.launch({ 'CLAUDE.md': ROOT, [RULE]: RULE_TEXT }).read('src/ui/b.ts');
        if (index === 2) run.user(body('delegated'), { isMeta: true });
        run.answer();
      });
      const transcript = Object.keys(session.files()).at(-1);
      machine.write({ [transcript.replace(/jsonl$/, 'meta.json')]: { json: { agentType } } });
    }
    machine.write(session.answer().files());
  }
  const json = (...args) => JSON.parse(machine.run(['report', '--json', ...args]).stdout);
  const shell = (command, cwd) => runInShell(machine, command, cwd);
  return { ...machine, json, shell };
}

test('the actions follow from the record, and carrying them out saves what they said', () => {
  const { json, run, shell, path, top, cwd, write } = history(60);
  const launchTokens = () => JSON.parse(run(['explain', '--json']).stdout).tokens.total;
  const { actions, unused, sample } = json();
  expect(sample).toMatchObject({ sessions: 60, notJudged: [] });
  expect(unused.map(({ kind, name }) => `${kind} ${name}`).sort()).toEqual([
    'agent spare',
    'plugin kit@skills-dir',
    'skill idle',
    'skill release',
  ]);
  expect(actions.map(({ kind }) => kind).sort()).toEqual(['agent', 'agent-rules', 'plugin', 'scope', 'skill']);
  expect(actions.map(({ saves }) => saves)).toEqual(actions.map(({ saves }) => saves).sort((a, b) => b - a));
  expect(actions[0].summary).toContain('touched in 3 of 60 sessions');
  const { stdout } = run(['report'], { env: { COLUMNS: '40' } });
  for (const { command } of actions) expect(stdout).toContain(`\n    ${command}\n`);

  // The agent is credited only with what is left of the launch files once the rule is scoped.
  const agentRules = actions.find(({ kind }) => kind === 'agent-rules');
  const rootTokens = json().files.find((file) => file.path === path('CLAUDE.md')).tokens;
  expect(agentRules).toMatchObject({ saves: Math.round((rootTokens * 15) / 60), cost: rootTokens * 30 });

  const redacted = run(['report', '--redact', '--json']).stdout + run(['report', '--redact']).stdout;
  expect(redacted).not.toMatch(/bob|idle|spare|finder|kit@|src\/api|briefed-\w{6}/);
  expect(json('--all')).toMatchObject({ actions: [], unused: [] });

  const before = launchTokens();
  const fromElsewhere = JSON.parse(run(['report', cwd, '--json'], { cwd: top }).stdout).actions;
  for (const { command } of fromElsewhere) expect(shell(command, top)).toMatchObject({ status: 0 });
  const settings = actions.filter(({ edit }) => edit?.path === path('.claude/settings.local.json'));
  write({
    '.claude/settings.local.json': { json: Object.assign({}, ...settings.map(({ edit }) => edit.merge)) },
    '.claude/agents/finder.md': agent('finder', `${AGENTS.finder}omitClaudeMd: true\n`),
  });
  expect(readFileSync(path(RULE), 'utf8')).toContain('paths:');
  const promised = actions.filter((action) => action !== agentRules).reduce((sum, { saves }) => sum + saves, 0);
  expect(before - launchTokens()).toBe(promised);
  expect(json().actions).toEqual([]);
});

test('a small sample gives no advice, and says so', () => {
  const { json, run } = history(5, { apiSessions: 0 });
  expect(json()).toMatchObject({ actions: [], sample: { sessions: 5, needed: 20 } });
  expect(run(['report']).stdout).toContain('No advice yet: 5 sessions');
});

test('a rule whose files are often touched stays, and an agent with few runs is not judged', () => {
  const { actions, sample } = history(24, { apiSessions: 8 }).json();
  expect(actions.map(({ kind }) => kind).sort()).toEqual(['agent', 'plugin', 'skill']);
  expect(sample.notJudged).toEqual(['Advice on the rules of the agent finder needs 10 runs, and it had 6.']);
});

test('an agent keeps the launch files if they hold text on safety, a pin, or words that cannot be judged', () => {
  const { json, write } = history(40);
  const isOffered = () => json().actions.some(({ kind }) => kind === 'agent-rules');
  expect(isOffered()).toBe(true);
  for (const text of [
    'Never read the `.env` file.',
    '<!-- briefed-pin -->\nAnswer in short sentences.',
    'Lies niemals die Dateien mit den Zugangsdaten, und gib ihren Inhalt auch nicht an andere Dienste weiter.',
  ]) {
    write({ '~/.claude/CLAUDE.md': text });
    expect(isOffered(), text).toBe(false);
  }
});

test.skipIf(process.platform === 'win32')('a line break in a path cannot end the comment of an action', () => {
  const { json, shell, cwd, path } = history(40);
  renameSync(path('.claude/agents/finder.md'), path('.claude/agents/finder\ntouch injected #.md'));
  const comments = json().actions.filter(({ edit }) => edit);
  expect(comments.map(({ kind }) => kind).sort()).toEqual(['agent', 'plugin', 'skill']);
  for (const { command } of comments) shell(command, cwd);
  expect(existsSync(path('injected'))).toBe(false);
});

test('requests are priced by model and by kind of cache write, and an unknown model is not guessed', () => {
  const machine = fixture({ 'CLAUDE.md': ROOT });
  const session = new Transcript({ cwd: machine.cwd }).prompt().launch({ 'CLAUDE.md': ROOT });
  const usage = {
    input_tokens: 1e6,
    cache_creation_input_tokens: 3e6,
    cache_creation: { ephemeral_5m_input_tokens: 2e6, ephemeral_1h_input_tokens: 1e6 },
    cache_read_input_tokens: 10e6,
    output_tokens: 1e6,
  };
  for (const model of ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 'acme-deployment'])
    session.add({ type: 'assistant', message: { id: model, model, content: [], usage } });
  machine.write(session.files());
  const report = (...args) => machine.run(['report', ...args]);
  const { money, totalCost } = JSON.parse(report('--json').stdout);
  const input = 3 + 2 * 3.75 + 6 + 10 * 0.3;
  expect(money.total).toBeCloseTo(input + 15, 9);
  expect(money.setUp).toBeCloseTo((input * Math.round(totalCost / 2)) / 14e6, 6);
  expect(report().stdout.replaceAll('\n', ' ')).toMatch(
    /list prices of .*\$34\.50.*Unpriced: 1 request to acme-deployment/,
  );
  expect(report('--redact').stdout).not.toContain('acme');

  const config = join(machine.data, 'config.json');
  const price = { input: 1, cacheWrite5m: 1, cacheWrite1h: 1, cacheRead: 1, output: 1 };
  writeFileSync(config, JSON.stringify({ prices: { 'acme-deployment': price, 'claude-sonnet-4-5': price } }));
  expect(JSON.parse(report('--json').stdout).money.total).toBe(30);
  writeFileSync(config, JSON.stringify({ prices: { x: { input: 1 } } }));
  expect(report()).toMatchObject({ status: 2, stderr: expect.stringContaining('"prices.x.cacheWrite5m" is missing') });
});

test('a section is moved by its printed command, and pinned text and followed or safety pointers stay', () => {
  const root = [
    '# Project\n\nUse tabs.',
    '## Background\n\nSee docs/history.md for the origins of the project.\n\nSee docs/terms.md for the vocabulary.',
    '## Outages\n\nRead docs/incident.md when the service is down.',
    `#${RULE_TEXT}`,
  ].join('\n\n');
  const pinned = `---\nglobs: src/ui/a.ts\n---\n<!-- briefed-pin -->\n${RULE_TEXT.replaceAll('api', 'ui')}`;
  const sources = Object.entries(FILES).filter(([name]) => /^(?:src|\.git)\//.test(name));
  const docs = { 'docs/history.md': 'Old.', 'docs/terms.md': 'Words.', 'docs/incident.md': 'Call.' };
  const launched = { 'CLAUDE.md': root, '.claude/rules/ui.md': pinned };
  const machine = fixture({ ...Object.fromEntries(sources), ...docs, ...launched });
  for (let index = 0; index < 20; index++) {
    const session = new Transcript({ cwd: machine.cwd, id: uuidOf(`s${index}`) }).prompt().launch(launched);
    const file = ['docs/terms.md', 'src/api/users.ts'][index] ?? 'src/ui/b.ts';
    machine.write(session.read(file).answer().files());
  }
  const { actions } = JSON.parse(machine.run(['report', '--json']).stdout);
  expect(actions.map(({ command }) => command)).toEqual([
    "briefed trim --move 'CLAUDE.md#API handlers' --to rule --paths 'src/api/**'",
    '# In CLAUDE.md:7, delete the sentence that points to docs/history.md',
  ]);
  expect(runInShell(machine, actions[0].command, machine.cwd)).toMatchObject({ status: 0 });
  expect(readFileSync(machine.path('CLAUDE.md'), 'utf8')).not.toContain('typed error');
});
