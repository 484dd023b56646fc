import { sep } from 'node:path';
import { expect, test } from 'vitest';
import { withSlashes } from '../../src/base/paths.js';
import { explanationView } from '../../src/cli/views/explain.js';
import { whyView } from '../../src/cli/views/why.js';
import { explain, why } from '../../src/index.js';
import { fixture } from '../support/fixture.js';

const definition = (name) => `---\nname: ${name}\ndescription: Does the work.\n---\nThe body.\n`;
const hook = (command) => ({ type: 'command', command });

const FILES = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': 'Run the tests before you commit.\n',
  '.claude/skills/release-web/SKILL.md': definition('release-web'),
  '.claude/skills/release-api/SKILL.md': definition('release-api'),
  '.claude/agents/security-reviewer.md': definition('security-reviewer'),
  '.claude/settings.json': JSON.stringify(
    { language: 'Dutch', hooks: { SessionStart: [{ hooks: [hook('cat a.md'), hook('cat b.md')] }] } },
    null,
    2,
  ),
};

function screenOf(cwd, columns) {
  return {
    columns,
    verbose: false,
    paint: (_, text) => text,
    showPath: (path) => withSlashes(path.replace(cwd + sep, '')),
  };
}

function explained(columns, files = {}, query = {}) {
  const explanation = explain({ ...fixture({ ...FILES, ...files }).options(), ...query });
  return explanationView(explanation, screenOf(explanation.cwd, columns)).join('\n');
}

function answered(path, files = {}) {
  const answer = why(path, fixture({ ...FILES, ...files }).options());
  return whyView(answer, screenOf(answer.cwd, 120)).join('\n');
}

test.each([80, 50])('skills and hooks can be told apart at %i columns', (columns) => {
  const output = explained(columns, {
    '.claude/settings.local.json': { json: { skillOverrides: { 'release-api': 'name-only' } } },
  });

  expect(output).toMatch(/release-api\S* \(name only\)/);
  expect(output).toContain('release-web');
  expect(new Set(output.match(/SessionStart \(\S*settings\.json:\d+\)/g)).size).toBe(2);
  expect(output).toContain('descriptions of 1 of 2 skills');
  expect(output.split('\n').filter((line) => line.length > columns)).toEqual([]);
});

test('the totals say that every description arrives', () => {
  expect(explained(80)).toMatch(/Skill listing +~\d+ +descriptions of all 2 skills/);
});

test("a subagent's name and file are shown whole", () => {
  const output = explained(60, {}, { agent: 'security-reviewer' });

  expect(output).toContain('It is defined in .claude/agents/security-reviewer.md.');
  expect(output).toMatch(/ security-reviewer +(Project )? *\d+/);
});

test('a Read that runs a hook is not said to add nothing, and the hook has one row', () => {
  const settings = { json: { hooks: { PreToolUse: [{ matcher: 'Read', hooks: [hook('cat a.md')] }] } } };
  const output = explained(
    80,
    { '.claude/settings.json': settings, 'a.ts': 'a', 'b.ts': 'b' },
    { touch: ['a.ts', 'b.ts'] },
  );

  expect(output).toContain('Read a.ts adds nothing, apart from the output of 1 hook');
  expect(output.match(/Hook output: PreToolUse/g)).toHaveLength(1);
});

test('figures that cover only instruction files say what they leave out', () => {
  const { total, launch } = explain(fixture(FILES).options()).tokens;

  expect(explained(120, {}, { afterCompact: true })).toContain(`leave out the other ~${total - launch} tokens`);
  expect(answered('a.ts')).toContain(`~${total} tokens, of which ~${total - launch} are not from instruction files`);
});

test('why does not claim that the description in invalid frontmatter is listed', () => {
  const path = '.claude/skills/broken/SKILL.md';

  expect(answered(path, { [path]: '---\ndescription: [a\n  b: "\n---\nBody\n' })).toMatch(
    /^\S+ is listed, with 1 problem\./,
  );
});

test('why does not claim that a settings file itself reaches the model', () => {
  expect(answered('.claude/settings.json')).toMatch(/^\S+ adds text at launch\./);
});
