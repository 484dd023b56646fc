import { expect, test } from 'vitest';
import { waiveCommand } from '../../web/views/audit-waive-command.js';

const load = (path) => ({ of: 'load', verdict: 'changed', path, project: 'example.com/app', sha256: 'ab'.repeat(32) });

test.each([
  ['docs/CLAUDE.md', 'docs/CLAUDE.md'],
  ['my docs/規則.md', '"my docs/規則.md"'],
  ['~/.claude/CLAUDE.md', '"~/.claude/CLAUDE.md"'],
  ['C:\\work\\.claude\\a.md', '"C:\\work\\.claude\\a.md"'],
  ...['$(id).md', '`id`.md', 'a"b.md', 'a”b.md', '%PATH%.md', 'a!b.md', 'a\nb.md', '--yes', 'a\\'].map((path) => [
    path,
    'PATH',
  ]),
])('the path %j is written as %s', (path, written) => {
  expect(waiveCommand(load(path), {})).toBe(
    `briefed waive ${written} --sha256 abababababababab --project example.com/app --reason REASON --key KEY`,
  );
});

test("a gap is named by its kind, and the view's filter limits the command", () => {
  expect(waiveCommand({ of: 'gap', kind: 'no-manifest', message: '' }, { machine: 'a b', since: '7d' })).toBe(
    'briefed waive --gap no-manifest --all --machine "a b" --since 7d --reason REASON --key KEY',
  );
});
