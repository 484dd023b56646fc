import { expect, test } from 'vitest';
import { needsHook } from '../../src/checks/needs-hook.js';
import { problemsOf } from '../support/problems.js';

test.each([
  ['Never push to main.', 'Bash(git push *main)'],
  ['- **NEVER** edit `dist/` by hand.', 'Edit(dist/**)'],
  ["Don't run `terraform apply`.", 'Bash(terraform apply *)'],
  ['Do not read .env files.', 'Read(.env)'],
  ['Never force-push.', 'Bash(git push --force *)'],
])('reports %j', (text, rule) => {
  const { found, problems } = problemsOf(needsHook, { 'CLAUDE.md': `# Rules\n\n${text}` });
  expect(found).toEqual(['needs-hook CLAUDE.md:3']);
  expect(problems[0].remedy).toContain(rule);
});

test.each([
  'Never use `any`.',
  'Never edit generated code.',
  'Never push to main without a review.',
  'Never use `npx` to run tests.',
  '```\nNever push to main.\n```',
])('passes %j', (text) => {
  expect(problemsOf(needsHook, { 'CLAUDE.md': text }).found).toEqual([]);
});

test('passes a ban that a deny rule backs', () => {
  const settings = { json: { permissions: { deny: ['Edit(/dist/**)'] } } };
  expect(
    problemsOf(needsHook, { 'CLAUDE.md': 'Never edit `dist/`.', '.claude/settings.json': settings }).found,
  ).toEqual([]);
});
