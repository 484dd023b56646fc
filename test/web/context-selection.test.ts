import { expect, test } from 'vitest';
import { readOnce } from '../../src/loader/hosts/read-once.js';
import { redactSettings } from '../../src/observe/sessions/privacy/credentials.js';

test('every reader of a file gets the text of the first reading', () => {
  const versions = ['old', 'new'];
  const host = readOnce({ read: () => versions.shift() });
  expect([host.read('/a.md'), host.read('/a.md'), ...host.texts]).toEqual(['old', 'old', ['/a.md', 'old']]);
});

test.each([
  ['a known key', '{ "env": { "name": "PRIVATE" } }'],
  ['a comment before the object', '// Ours\n{ "env": { "TOKEN": "PRIVATE" } }'],
  ['a line that is commented out', '{ "model": "opus" // "env": { "TOKEN": "PRIVATE" }\n}'],
  ['a mistyped key', '{ "Env": { "TOKEN": "PRIVATE" }, "apiKey": "PRIVATE" }'],
  ['single quotes', `{ "model": "opus", 'env': { 'TOKEN': 'PRIVATE' } }`],
  ['a brace that closes too early', '{ "env": { "A": "1" },\n"TOKEN": "PRIVATE" } }'],
  ['servers without their wrapper', '{ "db": { "args": [\n"--token",\n"PRIVATE"] } }'],
  ['a list that is never closed', '{ "deny": ["Read(a)",\n"TOKEN": "PRIVATE" }'],
])('settings with %s keep their lines and lose their credentials', (_, text) => {
  expect(redactSettings(text)).not.toContain('PRIVATE');
  expect(redactSettings(text).split('\n')).toHaveLength(text.split('\n').length);
});

test('settings keep the values that say what loads', () => {
  const text = '{ "model": "opus", "claudeMdExcludes": ["a.md", "b.md"], "cleanupPeriodDays": 30, "fastMode": true }';
  expect(redactSettings(text)).toBe(text);
});
