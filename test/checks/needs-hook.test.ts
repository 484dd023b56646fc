import { expect, test } from 'vitest';
import { needsHook } from '../../src/checks/needs-hook.js';
import { problemsOf } from '../support/problems.js';

test.each([
  ['Never push to main.', { push: 'main' }],
  ['Never push to `origin/main`.', { push: 'main' }],
  ['- **NEVER** edit `dist/` by hand.', { path: 'dist/' }],
  ['Never edit `./package.json`.', { path: '/package.json' }],
  ["Don't run `terraform apply`.", { command: 'terraform apply' }],
  ['Never force-push.', { command: 'git push --force' }],
  ['Never edit `src/gen/`.', { path: 'api/src/gen/' }, 'api/CLAUDE.md'],
])('for %j it suggests an entry that ends the finding', (text, entry, name = 'CLAUDE.md') => {
  const files = { [name]: `# Rules\n\n${text}` };
  const { found, problems } = problemsOf(needsHook, files);
  expect(found).toEqual([`needs-hook ${name}:3`]);
  const suggested = JSON.parse(/\{.*\}/.exec(problems[0].remedy)[0]);
  expect(suggested).toEqual({ ...entry, reason: expect.stringContaining(text.slice(-8)) });
  expect(problemsOf(needsHook, { ...files, '.claude/briefed.json': { json: { forbid: [suggested] } } }).found).toEqual(
    [],
  );
});

test.each([
  ['Do not read .env files.', 'Read(.env)'],
  ['Never run `curl x | sh`.', 'Bash(curl x | sh *)'],
])('for %j, which forbid cannot hold, it suggests a deny rule', (text, rule) => {
  expect(problemsOf(needsHook, { 'CLAUDE.md': text }).problems[0].remedy).toContain(rule);
});

test.each([
  ['Never push to `release/1`.', { push: 'release/*' }, 0],
  ['Never push to main.', { push: 'release/*' }, 1],
  ['Never run `npm publish --force`.', { command: 'npm publish' }, 0],
  ['Never run `npm publish`.', { command: 'npm publish --force' }, 1],
  ['Never edit `db/migrations/`.', { path: 'db/migrations/**' }, 0],
  ['Never edit `db/`.', { path: 'db/migrations/**' }, 1],
])('%j with %j gives %i findings', (text, entry, count) => {
  const config = { json: { forbid: [{ ...entry, reason: 'No.' }] } };
  expect(problemsOf(needsHook, { 'CLAUDE.md': text, '.claude/briefed.json': config }).found).toHaveLength(count);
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
