import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { fixture } from '../support/fixture.js';
import { CONFIG } from '../support/keeping.js';
import { needsWine, windowsMachine } from '../support/windows.js';

needsWine();

const MANIFEST = '.claude/briefed.lock';
const FILES = {
  [CONFIG]: { json: { forbid: [{ path: 'frozen/**', reason: 'PATH-BAN' }] } },
  'CLAUDE.md': 'ROOT-TEXT\n',
  'api/CLAUDE.md': 'API-RULE\n',
  'api/a.ts': 'old',
  'vendor/a.js': 'old',
};

test('the mod works in a session of claude.exe, and the standby hooks stay idle', { timeout: 300_000 }, () => {
  const linux = fixture(FILES);
  linux.git('init', '-q');
  linux.git('remote', 'add', 'origin', 'https://example.com/team/shop.git');
  linux.git('add', '.');
  expect(linux.run(['approve', '--yes']).status).toBe(0);
  const files = { ...FILES, [MANIFEST]: readFileSync(linux.path(MANIFEST), 'utf8'), 'vendor/CLAUDE.md': 'PLANTED' };
  const tools = [
    { tool: 'Write', input: { file_path: 'C:\\work\\Shop\\frozen\\b.txt', content: 'new' } },
    { tool: 'Read', input: { file_path: 'C:\\work\\Shop\\api\\a.ts' } },
    { tool: 'Read', input: { file_path: 'C:\\work\\Shop\\vendor\\a.js' } },
  ];

  const { messages, errors, notices, programs, left } = windowsMachine().run(new URL('mod.mjs', import.meta.url), {
    files,
    tools,
  });

  expect(errors).toEqual([]);
  expect(notices).toEqual([expect.stringContaining('vendor')]);
  const texts = ['ROOT-TEXT', 'PATH-BAN', 'API-RULE', 'PLANTED'];
  expect(texts.map((text) => messages.includes(text))).toEqual([true, true, true, false]);
  expect(programs.filter((name) => name !== 'capture-hook.cjs')).toEqual(['helper.cjs']);
  expect(left).toEqual([]);
});
