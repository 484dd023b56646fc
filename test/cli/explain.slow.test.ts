import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { displayWidth } from '../../src/base/text-width.js';
import { fixture, PACKAGE, scoped } from '../support/fixture.js';
import { needsPosixFiles } from '../support/needs.js';

const ESCAPE = '\x1b';

test('the README shows what the example really prints', () => {
  const { cwd, run } = fixture();
  cpSync(join(PACKAGE, 'example'), cwd, { recursive: true });
  const { stdout, stderr, status } = run([]);
  expect([status, stderr]).toEqual([0, '']);
  // The headings name each file by its absolute path, so their size depends on where the project is.
  const anywhere = (text) => text.replace(/(Headings +~)\d{3}/, '$1NNN');
  expect(anywhere(readFileSync(join(PACKAGE, 'README.md'), 'utf8'))).toContain(`\n${anywhere(stdout)}\`\`\``);
});

describe('a project with many long file names', () => {
  const rules = Array.from({ length: 40 }, (_, n) => [
    `.claude/rules/a-rather-long-folder/日本語のとても長い規則の名前-${n}.md`,
    n % 2 ? 'Rule. '.repeat(n * 100) : scoped(`packages/some/deep/folder/number-${n}/**/*.ts`),
  ]);
  const files = {
    ...Object.fromEntries(rules),
    '~/.claude/CLAUDE.md': 'Mine.',
    'CLAUDE.md': `@${'long/'.repeat(30)}gone.md`,
  };
  const commands = [
    [],
    ['--after-compact'],
    ['--touch', 'packages/some/deep/folder/number-2/a.ts'],
    ['why', 'packages/some/deep/folder/number-2/a.ts'],
  ];

  test.each([40, 60, 80])('fits %d columns', (columns) => {
    const { run } = fixture(files);
    for (const args of commands) {
      const lines = run(args, { env: columns === 80 ? {} : { COLUMNS: String(columns) } }).stdout.split('\n');
      expect(lines.length).toBeGreaterThan(5);
      expect(lines.filter((line) => displayWidth(line) > columns)).toEqual([]);
    }
  });

  test('is grouped unless --all is given, and marks what comes from outside', () => {
    const { run } = fixture(files);
    const { stdout } = run([]);
    expect(stdout).toContain('… 12 smaller files (--all)');
    expect(stdout).toContain('~/.claude/CLAUDE.md ↑');
    expect(run(['--all']).stdout.match(/名前-\d+\.md/g)).toHaveLength(40);
  });
});

test.each([
  [{}, false],
  [{ FORCE_COLOR: '1' }, true],
  [{ FORCE_COLOR: '1', NO_COLOR: '1' }, false],
])('in a pipe with %j, colour is %s', (env, coloured) => {
  expect(fixture({ 'CLAUDE.md': 'a' }).run([], { env }).stdout.includes(ESCAPE)).toBe(coloured);
});

describe('control characters in a name', () => {
  needsPosixFiles();
  test('are printed as escapes', () => {
    const name = `.claude/rules/a${ESCAPE}[2J\n\u009b\u202e.md`;
    const { run, path } = fixture({ [name]: '---\n- : [\n---\nRule.' });
    const { stdout, stderr } = run([]);
    for (const output of [stdout, stderr]) expect(output).toContain('a\\x1b[2J\\x0a\\x9b\\u202e.md');
    expect(JSON.parse(run(['--json']).stdout).loaded[0].path).toBe(path(name));
  });
});

test('--text prints what the model gets', () => {
  const { run, path } = fixture({ 'CLAUDE.md': '<!-- gone -->\nRoot.\n', 'a/CLAUDE.md': '---\nx: y\n---\nNested.' });
  expect(run(['--text', '--touch', 'a/x']).stdout).toBe(
    `Contents of ${path('CLAUDE.md')}:\n\nRoot.\n\nContents of ${path('a/CLAUDE.md')}:\n\nNested.\n`,
  );
});

test('a touched file may be named from the shell or from DIR', () => {
  const { run, path } = fixture({ 'app/src/a.ts': '' });
  const { touches } = JSON.parse(run(['explain', 'app', '--json', '--touch', 'src/a.ts', 'app/src/a.ts']).stdout);
  expect(touches.map((touch) => touch.path)).toEqual([path('app/src/a.ts'), path('app/src/a.ts')]);
});

test.each([
  [['explain', 'gone'], 'does not exist'],
  [['explain', 'CLAUDE.md'], 'is not a folder'],
  [['--agent', 'nobody'], 'Use one of: general-purpose'],
  [['--setting-sources', 'all'], 'Use user, project or local'],
  [['--nonsense'], 'unknown option'],
  [['why'], 'missing required argument'],
])('%j exits 2 and says why', (args, message) => {
  const { status, stdout, stderr } = fixture({ 'CLAUDE.md': 'a' }).run(args);
  expect([status, stdout]).toEqual([2, '']);
  expect(stderr).toContain(message);
});
