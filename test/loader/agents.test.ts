import { describe, expect, test } from 'vitest';
import { explain, why } from '../../src/index.js';
import { fixture } from '../support/fixture.js';
import { skipOnWindows } from '../support/needs.js';

const agent = (name, more = '', body = 'Review.') => `---\nname: ${name}\ndescription: Helps.\n${more}\n---\n${body}\n`;
const skill = (more = '') => `---\ndescription: Deploys.\n${more}\n---\nDeploy.\n`;
const settings = (json) => ({ '.claude/settings.json': { json } });
const labels = ({ context }) => context.map(({ kind, name }) => (name ? `${kind} ${name}` : kind));

/** The state and the words of each answer about a file. */
function answers(files, path, more) {
  const { options, path: absolute } = fixture(files);
  return why(absolute(path), options(more)).sources.map(({ state, explanation, remedy, problems = [] }) => [
    state,
    [explanation, remedy, ...problems.map((problem) => problem.explanation)].join(' '),
  ]);
}

describe('the launch', () => {
  test("counts every agent's whole description in the total", () => {
    const long = `---\nname: a\ndescription: ${'Use it for one kind of task. '.repeat(100)}\n---\nBody.`;
    const { options } = fixture({ '.claude/agents/a.md': long, '.claude/agents/b.md': agent('b') });
    const { context, tokens } = explain(options({ text: true }));
    expect(context.map(({ text }) => text.length)).toEqual([2923, 30]);
    expect([tokens.launch, tokens.total]).toEqual([0, context[0].tokens + context[1].tokens]);
  });

  test("has the main agent's initial prompt after the launch files, and its servers as not counted", () => {
    const { options } = fixture({
      'CLAUDE.md': 'Root.',
      '~/.claude/agents/a.md': agent(
        'a',
        'tools: Read\ninitialPrompt: Begin.\nmcpServers: [known, {own: {command: x}}]',
      ),
      ...settings({ agent: 'a' }),
    });
    expect(explain(options({ text: true })).context.map(({ kind, text }) => [kind, text])).toEqual([
      ['agent', 'Review.'],
      ['claude-md', 'Root.'],
      ['agent', 'Begin.'],
      ['mcp-instructions', undefined],
    ]);
  });

  test('has no skill listing, even after a Read, when the main agent lacks the Skill tool', () => {
    const { options } = fixture({
      '.claude/agents/a.md': agent('a', 'tools: Read'),
      '.claude/skills/plain/SKILL.md': skill(),
      '.claude/skills/scoped/SKILL.md': skill('paths: src/**'),
      'src/a.ts': '',
      ...settings({ agent: 'a' }),
    });
    const explanation = explain(options({ touch: ['src/a.ts'] }));
    expect([labels(explanation), explanation.skills.entries]).toEqual([['agent a'], []]);
  });

  test('gives a built-in style a size, and the sandbox none', () => {
    skipOnWindows('the sandbox is described only with the Bash tool, which needs Git Bash');
    const { options } = fixture(settings({ outputStyle: 'learning', sandbox: { enabled: true } }));
    expect(explain(options()).context.map(({ name, tokens }) => [name, tokens])).toEqual([
      ['sandbox', null],
      ['Learning', 1630],
    ]);
  });
});

describe('a subagent', () => {
  const FILES = {
    'CLAUDE.md': 'A rule for everyone. '.repeat(100),
    '%/CLAUDE.md': 'Managed.',
    '.claude/skills/deploy/SKILL.md': skill(),
    '.claude/agents/full.md': agent('full', 'memory: project\nskills: deploy, gone'),
    '.claude/agent-memory/full/MEMORY.md': 'A note.\n'.repeat(201),
    '.claude/agents/narrow.md': agent('narrow', 'tools: Read\nomitClaudeMd: true\nmodel: claude-haiku-4-5'),
    '.claude/agents/broken.md': '---\nname: broken\n---\n',
  };

  test('has its own context and total', () => {
    const { options, name } = fixture(FILES);
    const explanation = explain(options({ agent: 'full' }));
    const { context, tokens, agent, loaded } = explanation;
    expect(labels(explanation).join()).toBe(
      'agent full,agent full,claude-md,claude-md,skill deploy,skill-listing deploy',
    );
    expect(tokens.total).toBe(context.reduce((sum, entry) => sum + entry.tokens, 0));
    expect(agent.own.map(({ path, kind, cut }) => [name(path), kind, cut?.line])).toEqual([
      ['.claude/agents/full.md', 'definition', undefined],
      ['.claude/agent-memory/full/MEMORY.md', 'memory', 201],
      ['.claude/skills/deploy/SKILL.md', 'skill', undefined],
    ]);
    expect([agent.omitClaudeMdSaves, agent.missingSkills]).toEqual([
      loaded[1].tokens,
      [{ name: 'gone', cause: 'unknown' }],
    ]);
  });

  test("is counted with its own model's tokenizer", () => {
    const explanation = explain(fixture(FILES).options({ agent: 'narrow' }));
    expect([explanation.tokenizer, labels(explanation)]).toEqual(['v3', ['agent narrow', 'claude-md']]);
  });

  test("that is a fork has its parent's context", () => {
    const { options } = fixture(FILES);
    expect(explain(options({ agent: 'fork' })).context).toEqual(explain(options()).context);
  });

  test('whose file is not registered is an error that points to the file', () => {
    expect(() => explain(fixture(FILES).options({ agent: 'broken' }))).toThrow(/briefed why .*broken\.md/);
  });

  test('is described with the way to make it smaller', () => {
    const { run } = fixture(FILES);
    const said = (name) => run(['explain', '--agent', name]).stdout.replace(/\s+/g, ' ');
    expect(said('full')).toMatch(
      /"omitClaudeMd: true" in \S+full\.md would save ~\d+ tokens.*listing of 1 skill.*"gone"/,
    );
    expect(said('narrow')).toMatch(/^(?!.*would save).*gets no skill listing.*"tools"/);
  });
});

describe('why', () => {
  const A = '.claude/agents/a.md';
  const MEMORY = '.claude/agent-memory/a/MEMORY.md';
  const STYLE = '.claude/output-styles/terse.md';
  const SETTINGS = '.claude/settings.json';

  test.each([
    [A, { [A]: agent('a') }, 'listed', 'whole description is sent'],
    [A, { [A]: agent('a'), ...settings({ agent: 'a' }) }, 'sent', 'the main agent'],
    [A, { [A]: agent('a', 'tools: []') }, 'listed', 'gets no tool'],
    [A, { [A]: agent('a', 'skills: s'), '.claude/skills/s/SKILL.md': skill('paths: x') }, 'listed', 'has "paths"'],
    [A, { [A]: `\n${agent('a')}` }, 'not-registered', 'blank line'],
    [A, { [A]: `\r\n${agent('a').replaceAll('\n', '\r\n')}` }, 'not-registered', 'blank line'],
    [A, { [A]: '# Notes\n\n---\n\nText.' }, 'not-registered', 'has no frontmatter'],
    [A, { [A]: '---\nname: a\n' }, 'not-registered', 'no closing'],
    [A, { [A]: '---\nname: a\n---\n' }, 'not-registered', 'no "description"'],
    [A, { [A]: '---\ndescription: a\n---\n' }, 'not-registered', 'no "name"'],
    [A, { [A]: agent('a:b') }, 'not-registered', 'no ":"'],
    [A, { [A]: agent('a', '<example>\nuser: "go"') }, 'not-registered', 'invalid YAML at line 4'],
    [A, { [A]: agent('a', 'hooks: {PreToolUse: 3}') }, 'not-registered', 'PreToolUse must be a list'],
    [A, { [A]: agent('a'), ...settings({ permissions: { deny: ['Agent(a)'] } }) }, 'off', 'Agent(a) under'],
    [
      A,
      { [A]: agent('a'), '.claude/agents/b.md': agent('b', 'tools: Read'), ...settings({ agent: 'b' }) },
      'off',
      'b.md',
    ],
    [
      A,
      { [A]: agent('a'), '%/managed-settings.json': { json: { strictPluginOnlyCustomization: true } } },
      'off',
      'plugin',
    ],
    [`~/${A}`, { [A]: agent('a'), [`~/${A}`]: agent('a') }, 'hidden', 'takes precedence'],
    [`sub/${A}`, { [`sub/${A}`]: agent('a') }, 'not-registered', 'below the starting folder'],
    ['.claude/agent/a.md', { '.claude/agent/a.md': agent('a') }, 'not-registered', 'not "agent"'],
    ['.claude/agents/a.yaml', { '.claude/agents/a.yaml': agent('a') }, 'not-registered', 'end in ".md"'],
    [MEMORY, { [MEMORY]: 'x', [A]: agent('a', 'memory: project') }, 'on-request', 'each time that it starts'],
    [MEMORY, { [MEMORY]: 'x\n'.repeat(201), [A]: agent('a', 'memory: project') }, 'on-request', 'from line 201'],
    [
      MEMORY,
      { [MEMORY]: 'x', [A]: agent('a', 'memory: project'), ...settings({ agent: 'a' }) },
      'sent',
      'system prompt',
    ],
    [MEMORY, { [MEMORY]: 'x', [A]: agent('a', 'memory: user') }, 'not-registered', 'reads ~'],
    [MEMORY, { [MEMORY]: 'x', [A]: agent('a') }, 'not-registered', 'lacks a valid "memory"'],
    [MEMORY, { [MEMORY]: 'x' }, 'not-registered', 'no such agent'],
    [
      MEMORY,
      { [MEMORY]: 'x', [A]: agent('a', 'memory: project'), ...settings({ autoMemoryEnabled: false }) },
      'off',
      'autoMemoryEnabled',
    ],
    [STYLE, { [STYLE]: 'x', ...settings({ outputStyle: 'terse' }) }, 'sent', 'selects'],
    [
      '.claude/skills/s/SKILL.md',
      { '.claude/skills/s/SKILL.md': skill(), [A]: agent('a', 'tools: Read'), ...settings({ agent: 'a' }) },
      'off',
      'without the Skill tool',
    ],
    [STYLE, { [STYLE]: 'x' }, 'on-request', 'no setting selects it'],
    [
      STYLE,
      { [STYLE]: '---\nname: Terse\n---\nx', ...settings({ outputStyle: 'terse' }) },
      'on-request',
      'selects nothing',
    ],
    [`~/${STYLE}`, { [STYLE]: 'x', [`~/${STYLE}`]: 'x' }, 'hidden', 'takes precedence'],
    [SETTINGS, settings({ language: 'Dutch' }), 'sent', '"language"'],
    [SETTINGS, settings({ outputStyle: 'gone' }), 'not-registered', 'no output style has'],
    [SETTINGS, settings({ agent: 'gone' }), 'not-registered', 'no registered agent'],
    [SETTINGS, settings({ attribution: { pr: 'x' }, includeGitInstructions: false }), 'off', 'includeGitInstructions'],
    [
      `~/${SETTINGS}`,
      { ...settings({ language: 'a' }), [`~/${SETTINGS}`]: { json: { language: 'b' } } },
      'hidden',
      'overrides',
    ],
  ])('%s, case %#', (path, files, state, words) => {
    expect(answers(files, path)).toEqual([[state, expect.stringContaining(words)]]);
  });

  test.each([
    [{ settingSources: ['user'] }, '--setting-sources'],
    [{ safeMode: true }, '--safe-mode'],
  ])('names the flag in %o', (more, flag) => {
    expect(answers({ [A]: agent('a') }, A, more)).toEqual([['off', expect.stringContaining(flag)]]);
  });
});
