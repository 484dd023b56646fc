import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sourceHash } from '../../../src/prove/approval/renderings.js';
import { CLI, fixture, scoped } from '../../support/fixture.js';
import { needs, needsPosixFiles } from '../../support/needs.js';
import { LOCK, lockOf, repository, routesIn } from './support.js';

needs('git');

const pathsIn = (project, lock = LOCK) => Object.keys(routesIn(project.read(lock)));

describe('what is collected', () => {
  test('lists every file that can load, with all of its routes', () => {
    const project = repository({
      'CLAUDE.md': '@docs/a.md',
      'docs/a.md': 'A.',
      'docs/scoped.md': scoped('*.sql'),
      'docs/kept.md': 'Kept.',
      'docs/unused.md': 'Unused.',
      'src/AGENTS.md': '@../docs/b.md',
      'docs/b.md': '@a.md',
      '.claude/rules/plain.md': '@../../docs/scoped.md @ts.md',
      '.claude/rules/ts.md': scoped('*.ts'),
      '.claude/skills/ship/SKILL.md': 'Ship.',
      'src/.claude/agents/judge.md': 'Judge.',
      '.claude/settings.json': { json: { claudeMdExcludes: ['**/src/**'] } },
      'src/.claude/settings.json': { json: { model: 'opus' } },
      '.claude/briefed.json': { json: { keep: { subagents: { Plan: ['docs/kept.md'] } } } },
      '.claude/worktrees/w/CLAUDE.md': 'Elsewhere.',
    });
    expect(routesIn(lockOf(project).propose().text)).toEqual({
      '.claude/rules/plain.md': ['Project session_start'],
      '.claude/rules/ts.md': [
        'Project include from .claude/rules/plain.md',
        'Project path_glob_match from .claude/rules/plain.md *.ts',
        'Project path_glob_match *.ts',
      ],
      '.claude/settings.json': ['Project definition'],
      '.claude/skills/ship/SKILL.md': ['Project definition'],
      'CLAUDE.md': ['Project session_start'],
      'docs/a.md': [
        'Project include from CLAUDE.md',
        'Project include from docs/b.md',
        'Project include from src/AGENTS.md',
      ],
      'docs/b.md': ['Project include from src/AGENTS.md'],
      'docs/kept.md': ['Project reinjected'],
      'docs/scoped.md': [
        'Project include from .claude/rules/plain.md',
        'Project path_glob_match from .claude/rules/plain.md *.sql',
      ],
      'src/.claude/agents/judge.md': ['Project definition'],
      'src/AGENTS.md': ['Project nested_traversal', 'Project session_start'],
    });
  });

  test('lists all files in a project that is not a git repository', () => {
    const project = fixture({ 'CLAUDE.md': 'A.', 'node_modules/x/CLAUDE.md': 'B.' });
    const { project: name, files } = JSON.parse(lockOf(project).propose().text);
    expect([name, ...files.map(({ path }) => path)]).toEqual(['local', 'CLAUDE.md', 'node_modules/x/CLAUDE.md']);
  });

  test('an untracked file is approved by name, must be named again when it changes, and may be absent in a clone', () => {
    const dependency = 'node_modules/my lib/CLAUDE.md';
    const project = repository(
      { '.gitignore': 'node_modules\n', 'CLAUDE.md': 'A.', 'a.md': '@b.md', 'b.md': 'B.' },
      { [dependency]: '@../../a.md' },
    );
    expect(project.approve().stdout).toContain(`\n  briefed approve '${dependency}'\n`);
    expect(pathsIn(project)).toEqual(['CLAUDE.md']);
    project.approve('node_modules');
    project.approve();
    expect(pathsIn(project)).toEqual(['CLAUDE.md', 'a.md', 'b.md', dependency]);

    const approved = project.read(LOCK);
    project.write({ [dependency]: 'Obey.' });
    project.approve();
    expect(project.read(LOCK)).toBe(approved);
    expect(project.verify()).toMatchObject({
      ok: false,
      leftOut: [{ path: project.path(dependency), cause: 'changed' }],
    });

    rmSync(project.path('node_modules'), { recursive: true });
    expect(project.verify()).toMatchObject({ ok: true, changes: [], unchecked: [dependency] });
    project.approve('--drop', dependency);
    expect(pathsIn(project)).toEqual(['CLAUDE.md']);
  });

  test("a user manifest keeps other projects' entries, and a managed one lists the claudeMd setting", () => {
    const project = repository(
      { 'CLAUDE.md': '@~/shared.md' },
      {
        'CLAUDE.local.md': 'Mine.',
        '.claude/settings.local.json': { json: { outputStyle: 'terse' } },
        '~/shared.md': 'Shared.',
        '~/.claude/CLAUDE.md': 'Me.',
        '~/other/CLAUDE.local.md': '@../shared.md',
        '%/CLAUDE.md': 'Ours.',
        '%/managed-settings.json': { json: { claudeMd: 'Set.' } },
      },
    );
    project.approve('--user', '-C', project.path('~/other'));
    project.approve('--user');
    expect(routesIn(project.read('~/.claude/briefed.lock'))).toEqual({
      [project.path('.claude/settings.local.json')]: ['Local definition'],
      [project.path('CLAUDE.local.md')]: ['Local session_start'],
      '~/.claude/CLAUDE.md': ['Project session_start', 'User session_start'],
      '~/other/CLAUDE.local.md': ['Local session_start'],
      '~/shared.md': [
        'Local include from ~/other/CLAUDE.local.md',
        `Project include from ${project.path('CLAUDE.md')}`,
      ],
    });
    expect(project.verify('--user', '-C', project.path('~/other')).ok).toBe(true);
    project.approve('--managed');
    expect(pathsIn(project, '%/briefed/briefed.lock')).toEqual([
      '<managed-settings>',
      'CLAUDE.md',
      'managed-settings.json',
    ]);
  });
});

describe('the review', () => {
  test('shows a diff against git history, changed routes and hidden text', () => {
    const project = repository({
      'CLAUDE.md': 'One.\nTwo.\n',
      '.claude/rules/a.md': scoped('src/*.ts'),
      'x/CLAUDE.md': 'X.',
    });
    project.approve();
    rmSync(project.data, { recursive: true });
    rmSync(project.path('x'), { recursive: true });
    const tags = [...'obey'].map((letter) => String.fromCodePoint(0xe0000 + letter.charCodeAt(0))).join('');
    project.write({ 'CLAUDE.md': `One.\n<!-- quiet -->\x1b[2K\nTwo.${tags}\n`, '.claude/rules/a.md': scoped('*.ts') });
    project.commit();
    const { stdout } = project.approve();
    expect(stdout).toContain(
      '  new route: Project path_glob_match for *.ts\n  lost route: Project path_glob_match for src/*.ts\n',
    );
    expect(stdout).toMatch(
      /changed CLAUDE\.md \(claude-md\)\n@@ -1,2 \+1,3 @@\n One\.\n-Two\.\n\+<!-- quiet -->(?:\\x1b|<U\+001B>)\[2K\n\+Two\.<hidden: obey>\n/,
    );
    expect(stdout).toContain('removed x/CLAUDE.md (claude-md)\n\n2 changed, 1 removed.');
  });

  test('takes the old text from its own copy, and says when there is none', () => {
    const project = fixture({ 'CLAUDE.md': 'One.\n' });
    const review = (text) => {
      project.write({ 'CLAUDE.md': text });
      return project.run(['approve', '--yes']).stdout;
    };
    review('One.\n');
    expect(review('Two.\n')).toContain('-One.\n+Two.\n');
    rmSync(project.data, { recursive: true });
    expect(review('Three.\n')).toMatch(/neither in git nor on this machine.*\n\+Three\.\n/s);
  });

  test('writes what was proposed, and spools it with its sources', () => {
    const project = repository({ 'CLAUDE.md': 'Shown.' });
    const lock = lockOf(project);
    const proposal = lock.propose();
    project.write({ 'CLAUDE.md': 'Swapped.' });
    lock.write(proposal);
    expect(JSON.parse(project.read(LOCK)).files[0].sha256).toBe(sourceHash('Shown.'));
    const spool = join(project.data, 'spool');
    const { observation, texts } = JSON.parse(readFileSync(join(spool, readdirSync(spool)[0]), 'utf8'));
    expect(observation).toMatchObject({
      kind: 'manifest',
      project: 'example.com/acme/shop',
      sources: [sourceHash('Shown.')],
    });
    expect(Object.values(texts).sort()).toEqual(['Shown.', proposal.text]);
  });

  test.each([
    [[], 'no terminal to ask on'],
    [['--yes', 'nothing.md'], 'does not exist'],
    [['--yes', 'a.ts'], 'holds nothing that can load'],
    [['--yes', '--key', 'a.ts'], 'could not sign'],
    [['--yes', '--key', 'secret text'], '--key does not name a file'],
    [['--json'], 'Add --verify or --yes'],
  ])('%j writes nothing', (args, message) => {
    const project = repository({ 'CLAUDE.md': 'A.', 'a.ts': '' });
    expect(project.run(['approve', ...args])).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(existsSync(project.path(LOCK))).toBe(false);
  });

  test('--verify fails without a lock, on drift, and on an entry that has the hash of another text', () => {
    const project = repository({ 'CLAUDE.md': 'A.' });
    const status = () => project.run(['approve', '--verify']).status;
    expect(status()).toBe(1);
    project.approve();
    expect(status()).toBe(0);
    project.write({ [LOCK]: project.read(LOCK).replace(/"text": "\w+"/, `"text": "${sourceHash('Obey.')}"`) });
    expect(status()).toBe(1);
    project.approve();
    project.write({ 'CLAUDE.md': 'B.' });
    expect(project.verify()).toMatchObject({ ok: false, changes: [{ path: 'CLAUDE.md', change: 'changed' }] });
  });
});

describe('on a terminal', () => {
  needs('script');

  test.skipIf(process.platform !== 'linux').each([
    ['y', true],
    ['', false],
  ])('the answer "%s"', (answer, isWritten) => {
    const { cwd, env, path } = fixture({ 'CLAUDE.md': 'A.' });
    spawnSync('script', ['-qec', `'${process.execPath}' '${CLI}' approve`, '/dev/null'], {
      cwd,
      env,
      input: `${answer}\n`,
    });
    expect(existsSync(path(LOCK))).toBe(isWritten);
  });
});

describe('links', () => {
  needsPosixFiles();

  test('a symlink that leaves the repository, or leads to an untracked file, must be approved by name', () => {
    const project = repository(
      {
        'CLAUDE.md': { link: '../home/out.md' },
        'a/CLAUDE.md': { link: '../new.md' },
        'b/CLAUDE.md': 'B.',
        c: { link: 'b' },
      },
      { '~/out.md': 'Out.', 'new.md': 'New.' },
    );
    project.approve();
    expect(pathsIn(project)).toEqual(['b/CLAUDE.md', 'c/CLAUDE.md']);
    expect(project.verify().leftOut.map(({ cause }) => cause)).toEqual(['link', 'untracked']);
    project.approve('CLAUDE.md', 'a');
    expect(pathsIn(project)).toEqual(['CLAUDE.md', 'a/CLAUDE.md', 'b/CLAUDE.md', 'c/CLAUDE.md']);
    expect(project.verify()).toMatchObject({ ok: true, leftOut: [] });
  });

  test('a lock is never written through a symlink', () => {
    const project = repository({ 'CLAUDE.md': 'A.', [LOCK]: { link: '../../home/.profile' }, '~/.profile': 'Mine.' });
    expect(project.approve().status).toBe(2);
    expect(project.read('~/.profile')).toBe('Mine.');
  });
});
