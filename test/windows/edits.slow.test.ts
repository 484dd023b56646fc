import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { needsWine, windowsMachine } from '../support/windows.js';

needsWine();

const crlf = (...lines) => `${lines.join('\r\n\r\n')}\r\n`;
const LONG = 'Give every migration a number, and never change one that has been applied. '.repeat(6).trim();

test('trim and scope edit a file under any spelling, and keep its name', { timeout: 200_000 }, () => {
  const files = {
    'CLAUDE.md': crlf('# Shop', '@docs/guide.md', '@DOCS/GUIDE.md', '@notes.md', '## Database', LONG),
    'docs/Guide.md': crlf('# Guide', LONG.replaceAll('migration', 'release')),
    'Notes.md': crlf('# Notes', 'Be brief.', '## Schema', LONG.replaceAll('migration', 'schema')),
    '.claude/rules/Style.md': crlf('Use capitals for keywords.'),
    'db/a.sql': '',
  };
  const commands = [
    ['scope', '.CLAUDE\\rules\\style.md', 'db/**'],
    ['trim', '--move', '.\\claude.md#Database', '--paths', 'db/**'],
    ['trim', '--move', 'NOTES.md#Schema', '--paths', 'db/**'],
    ['trim', '--move', 'DOCS\\guide.md', '--to', 'pointer'],
  ];
  const windows = windowsMachine();
  expect(windows.run(new URL('edits.mjs', import.meta.url), { files, commands })).toEqual(['', '', '', '']);

  const read = (name) => windows.read(`C:/My Work/Café/${name}`);
  expect(read('.claude/rules/Style.md')).toContain('paths:\r\n  - "db/**"\r\n');
  expect(read('.claude/rules/database.md')).toContain(LONG);
  expect(read('CLAUDE.md')).not.toMatch(/Database|@docs/i);
  expect(read('Notes.md')).not.toContain('Schema');
  expect(readdirSync(windows.path('C:/My Work/Café')).filter((name) => /notes/i.test(name))).toEqual(['Notes.md']);
});
