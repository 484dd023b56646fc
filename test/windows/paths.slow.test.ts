import { cpSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fixture, scoped } from '../support/fixture.js';
import { needsWine, windowsMachine } from '../support/windows.js';

needsWine();

const FILES = {
  'CLAUDE.md': 'Root text. @Notes/style.md\n',
  'Notes/style.md': 'Style text.\n',
  '.claude/rules/ts.md': scoped('src/**', 'Rule text.'),
  '.claude/settings.json': { json: { claudeMdExcludes: ['**/vendor/**'] } },
  'src/CLAUDE.md': 'Nested text.\n',
  'src/a.ts': 'old\n',
  'Documentation/CLAUDE.md': 'Long name text.\n',
  'Documentation/b.ts': 'b\n',
};
const UNAPPROVED = {
  'dependencies/CLAUDE.md': 'Planted text.\n',
  'dependencies/x.js': 'x\n',
  'vendor/CLAUDE.md': 'Planted text that only one spelling excludes.\n',
  'vendor/x.js': 'x\n',
};

test('the gate, the report and the audit do not depend on how Claude Code spells a path', { timeout: 600_000 }, () => {
  const linux = fixture(FILES);
  linux.git('init', '-q');
  linux.git('remote', 'add', 'origin', 'https://example.com/team/shop.git');
  linux.git('add', '.');
  expect(linux.run(['approve', '--yes']).status).toBe(0);
  const files = { ...FILES, '.claude/briefed.lock': readFileSync(linux.path('.claude/briefed.lock'), 'utf8') };

  const windows = windowsMachine();
  const input = { files, unapproved: UNAPPROVED };
  const seen = windows.run(new URL('paths.mjs', import.meta.url), input, { seconds: 500 });

  for (const text of ['Root text', 'Style text', 'Rule text', 'Nested text', 'Long name text'])
    expect(seen.approved).toContain(text);
  expect(seen.approved).not.toContain('briefed:');
  expect(windows.read('C:/work/Shop/src/a.ts')).toBe('new\n');
  expect(seen.report).toMatchObject({ sessions: 1, editsWithoutRule: [], disagreements: [], unsent: 0 });
  expect(seen.report.files.map(({ path }) => path)).toContain('C:\\work\\Shop\\src\\CLAUDE.md');

  expect(seen.refused).not.toContain('Planted');
  expect(seen.audit.gate.map(({ action, files: [{ path }] }) => `${action} ${path}`)).toEqual(
    ['dependencies', 'dependencies', 'vendor'].map((folder) => `refused C:\\work\\Shop\\${folder}\\CLAUDE.md`),
  );
  expect(seen.audit).toMatchObject({ passed: true, sessions: 2, violations: [] });

  cpSync(windows.path('C:/users/dev/AppData/Local/briefed'), linux.data, { recursive: true });
  const onLinux = linux.run(['audit', '--json']);
  expect(JSON.parse(onLinux.stdout || JSON.stringify(onLinux.stderr))).toEqual(seen.audit);
});
