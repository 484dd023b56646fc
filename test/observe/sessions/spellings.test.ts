import { describe, expect, test } from 'vitest';
import { deriveSession } from '../../../src/observe/sessions/derive/session.js';
import { PathSpeller } from '../../../src/observe/sessions/path-speller.js';
import { classifyTexts } from '../../../src/observe/sessions/privacy/classify.js';
import { abbreviateHome, hideHome } from '../../../src/observe/sessions/privacy/home.js';
import { summariseSession } from '../../../src/observe/sessions/summary.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { judgeFile } from '../../../src/prove/approval/judge.js';
import { spellingDisk } from '../../support/spelling-disk.js';

const HOME = 'C:\\Users\\Dev';
const common = { session: 's', at: '2026-01-01T00:00:00.000Z' };
const place = (root, home = HOME) => ({ ...common, kind: 'place', project: 'example.com/shop', root, cwd: root, home });
const record = (offset, fields) => ({ ...common, offset, extractor: 2, uuid: `u${offset}`, ...fields });
const sent = (path, scope = 'Project') => ({ path, scope, sha256: sha256Of(path) });
const usage = { input: 1, cacheWrite: 0, cacheRead: 0, output: 1 };
const request = (offset, call) =>
  record(offset, { kind: 'request', message: `m${offset}`, model: 'm', usage, calls: [call] });

describe('recording', () => {
  test('on macOS, folders get their stored case, and the names that Claude Code asked for stay', () => {
    const disk = spellingDisk('darwin', ['/w/Shop/src/claude.md', '/w/Shop/src/a.ts', '/w/Shop/docs/style.md']);
    const speller = new PathSpeller('/w/Shop', '/Users/dev', disk);
    const written = ['/w/Shop/SRC/CLAUDE.md', '/w/Shop/SRC/Notes.md', '/w/Shop/Docs/STYLE.md', '<managed-settings>'];
    const { files } = speller.observation({ kind: 'lazy', files: written.map((path) => ({ path })) });
    expect(files.map(({ path }) => path)).toEqual([
      '/w/Shop/src/CLAUDE.md',
      '/w/Shop/src/Notes.md',
      ...written.slice(2),
    ]);
    expect(speller.file('/W/shop/SRC/A.TS')).toBe('/w/Shop/src/a.ts');
  });

  test('a session that started through a junction is recorded under the real folder', () => {
    const disk = spellingDisk('win32', ['C:\\Link', 'D:\\Shop\\src'], { links: { 'C:\\Link': 'D:\\Shop' } });
    const speller = new PathSpeller('c:\\link', HOME, disk);
    expect(speller.file('c:\\link')).toBe('D:\\Shop');
    expect(speller.instructionFile('c:\\link\\SRC\\CLAUDE.md')).toBe('D:\\Shop\\src\\CLAUDE.md');
  });

  test("only the session's own network share is looked at", () => {
    const disk = spellingDisk('win32', ['\\\\files\\team\\Shop']);
    const speller = new PathSpeller('\\\\files\\team\\shop', HOME, disk);
    for (const path of ['\\\\other\\x\\a', '//other/x/a', '\\\\?\\UNC\\other\\x\\a']) speller.file(path);
    expect(disk.asked).toEqual([]);
    expect(speller.file('\\\\files\\team\\SHOP')).toBe('\\\\files\\team\\Shop');
  });
});

describe('a Windows session that was stored in several spellings', () => {
  const root = 'c:\\Users\\Dev\\shop';
  const stored = [
    { ...place(root, '~'), homeSha256: sha256Of(HOME) },
    record(0, { kind: 'prompt', promptId: 'p' }),
    request(1, { id: 'a', tool: 'Read', reads: [`${root}\\SRC\\a.ts`] }),
    record(2, { kind: 'lazy', files: [sent(`${root}\\src\\CLAUDE.md`)] }),
    {
      ...{ ...common, kind: 'event', name: 'InstructionsLoaded', via: 'user', promptId: 'p', scope: 'Project' },
      ...{ reason: 'nested_traversal', path: '~\\Shop\\src\\CLAUDE.md', homeSha256: sha256Of(HOME) },
    },
    request(3, { id: 'b', tool: 'Edit', changes: ['c:/users/dev/SHOP/src/a.ts'] }),
  ];

  test('has each file once, in whatever order it is read, and also where its home folder is not stored', () => {
    const session = deriveSession('s', stored, (sha256) => (sha256 === sha256Of(HOME) ? HOME : undefined));
    expect(session.loads).toMatchObject([{ path: `${HOME}\\shop\\src\\CLAUDE.md`, witnesses: ['hook', 'transcript'] }]);
    expect([...session.activity[0].touched]).toHaveLength(1);
    expect(summariseSession(session).contexts).toEqual([['src/CLAUDE.md']]);
    expect(deriveSession('s', stored.toReversed(), () => undefined)).toEqual(session);
  });
});

describe('manifests', () => {
  const entry = { path: 'src/CLAUDE.md', sha256: 'a', routes: [{ scope: 'Project', reason: 'nested_traversal' }] };
  const approvals = [{ scope: 'project', standing: 'signed', files: [entry] }];

  test.each([
    [{ root: 'C:\\Shop' }, 'c:\\shop\\SRC\\CLAUDE.md', 'a', 'authorised'],
    [{ root: 'C:\\Shop' }, 'c:\\shop\\SRC\\CLAUDE.md', 'b', 'changed'],
    [{ root: '~/Shop', isWindows: true }, '~/Shop/SRC/CLAUDE.md', 'a', 'authorised'],
    [{ root: '/Shop' }, '/Shop/SRC/CLAUDE.md', 'a', 'unlisted'],
  ])('in %o, %s with the hash %s is %s', (bases, path, sourceSha256, verdict) => {
    const file = { path, scope: 'Project', reason: 'nested_traversal', sourceSha256 };
    expect(judgeFile(file, { approvals, policy: {}, bases }).verdict).toBe(verdict);
  });
});

describe('privacy', () => {
  test.each([
    ['C:\\', 'c:\\users\\dev\\notes.md', 'personal'],
    ['c:\\users\\dev', 'c:\\users\\dev\\notes.md', 'personal'],
    ['C:\\Shop', 'C:\\Shop\\claude.LOCAL.md', 'personal'],
    ['C:\\Shop', 'c:\\shop\\CLAUDE.md', 'shareable'],
  ])('in %s, the text of %s is %s', (root, path, textClass) => {
    const classes = classifyTexts([place(root), record(0, { kind: 'launch', files: [sent(path)] })], () => '');
    expect(classes.get(sha256Of(path))).toBe(textClass);
  });

  test('a local file that is imported under its short name is personal', () => {
    const path = 'C:\\Shop\\CLAUDE~1.MD';
    const realPath = (each) => (each === path ? 'C:\\Shop\\CLAUDE.local.md' : each);
    const observations = [place('C:\\Shop'), record(0, { kind: 'launch', files: [sent(path)] })];
    expect(classifyTexts(observations, () => '', { realPath }).get(sha256Of(path))).toBe('personal');
  });

  test.each(['c:\\users\\dev\\a.md', 'C:/Users/Dev/a.md', '\\\\?\\C:\\USERS\\DEV\\a.md'])(
    '%s is abbreviated',
    (path) => {
      expect(abbreviateHome(record(0, { kind: 'mention', path }), HOME).path).toBe('~\\a.md');
      expect(hideHome({ message: `Cannot read ${path}.` }, { home: HOME }).message).not.toMatch(/dev/i);
    },
  );
});
