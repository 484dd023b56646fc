import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test, vi } from 'vitest';
import { GitHistory, historySource } from '../../../src/base/git/history.js';
import { check } from '../../../src/index.js';
import { planFixes } from '../../../src/predict/fix.js';
import { whereItWent } from '../../../src/predict/references/moves.js';
import { fixture } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';
import { repository, textOf } from '../../support/references.js';

needs('git');

const fixedText = (repo, name = 'CLAUDE.md') => planFixes(repo.project()).plan.project.read(repo.path(name));
const scripts = (commands, more = {}) => ({ json: { scripts: commands, ...more } });
const definition = (name) =>
  `---\nname: ${name}\ndescription: Does one job.\n---\n${textOf('The job')}${textOf('More')}`;

test('without history, a file with one clear new place is a warning and another dead link is info', () => {
  const { options, path } = fixture({
    '.git/HEAD': '',
    'CLAUDE.md': 'Before any change, read:\n\n- docs/SPEC.md\n- [the design](docs/design.md)\n',
    'docs/spec/SPEC.md': 'x',
  });
  expect(
    check(options()).findings.map((each) => [each.severity, each.path, each.line, each.message, each.fixable]),
  ).toEqual([
    [
      'warning',
      path('CLAUDE.md'),
      3,
      'docs/SPEC.md does not exist. The only file of that name is docs/spec/SPEC.md.',
      false,
    ],
    ['info', path('CLAUDE.md'), 4, "The link's target docs/design.md does not exist.", false],
  ]);
});

test('each way to write a path is found, and fixed in its own style', () => {
  const lines = (folder) => [
    `Read \`${folder}/a.md\`.`,
    `Read ${folder}/b.md, then start.`,
    `See [${folder}/c.md](./${folder}/c.md#top).`,
    `詳細は${folder}/d.mdを参照。`,
    `详见${folder}/设计.md。`,
    `Read \`${folder}/e f.md\` and **${folder}/g.ts:12**.`,
    `Before working on "Tests", read \`${folder}/h.md\`.`,
    `Guides are in \`${folder}/\`.`,
    '```sh',
    `node "$CLAUDE_PROJECT_DIR/${folder}/i.js" --all`,
    '```',
  ];
  const names = ['a.md', 'b.md', 'c.md', 'd.md', '设计.md', 'e f.md', 'g.ts', 'h.md', 'i.js'];
  const repo = repository({
    'CLAUDE.md': `\uFEFF${lines('docs/first').join('\r\n')}`,
    ...Object.fromEntries(names.map((name) => [`docs/first/${name}`, null])),
  });
  repo.move('docs/first', 'docs/second');
  repo.commit();
  expect(repo.findings().map(({ line }) => line)).toEqual([1, 2, 3, 4, 5, 6, 6, 7, 8, 10]);
  expect(fixedText(repo)).toBe(`\uFEFF${lines('docs/second').join('\r\n')}`);
});

test('a chain of renames is followed into the working tree, and the message names the commit', () => {
  const repo = repository({ 'CLAUDE.md': 'Read `src/a.ts`.\nAgain `src/a.ts`.', 'src/a.ts': null });
  repo.move('src/a.ts', 'src/b.ts');
  repo.commit();
  const commit = repo.git('rev-parse', 'HEAD');
  repo.move('src', 'lib');
  repo.commit();
  repo.move('lib/b.ts', 'lib/c.ts');
  expect(repo.findings().map(({ message }) => message)).toEqual([
    `src/a.ts does not exist. It was moved in commit ${commit.slice(0, 8)}, and is now lib/c.ts. It is also named on line 2.`,
  ]);
  expect(whereItWent(repo.project(), repo.path('src/a.ts'))).toMatchObject({ commit, now: repo.path('lib/c.ts') });
  expect(whereItWent(repo.project(), repo.path('src/never.ts'))).toBeUndefined();
});

test('paths are relative to the file, a package or a skill, and trees are read', () => {
  const repo = repository({
    'CLAUDE.md': 'Use `services/mailer.ts`.\n```\nshop/\n├── tools/   # Helpers\n│   └── run.sh\n└── web/\n```',
    'web/CLAUDE.md': 'Start at `src/start.ts`.',
    '.claude/skills/ship/SKILL.md': `${definition('ship')}See [steps](steps.md).`,
    '.claude/skills/ship/steps.md': null,
    'web/src/start.ts': null,
    'web/src/services/mailer.ts': null,
    'tools/run.sh': null,
  });
  for (const name of ['tools', 'web/src/services', '.claude/skills/ship/steps.md']) repo.remove(name);
  repo.move('web/src/start.ts', 'web/src/boot.ts');
  repo.commit();
  expect(repo.found()).toEqual([
    'reference-stale steps.md',
    'reference-stale services/mailer.ts',
    'reference-stale shop/tools/',
    'reference-stale src/start.ts > web/src/boot.ts',
  ]);
  expect(fixedText(repo, 'web/CLAUDE.md')).toBe('Start at `src/boot.ts`.');
});

test('examples, outputs, ignored files and statements about the past are not reported', () => {
  const text = [
    '`src/gone.ts` was removed.',
    'Do **not** use `src/gone.ts`.',
    "Don't use `src/gone.ts`.",
    'The logic in `src/gone.ts`\nis no longer needed.',
    'Use the client instead of `src/gone.ts`.',
    '`src/gone.ts` は廃止。',
    'Name the file, e.g. `src/gone.ts`.',
    'Save the plan to `src/gone.ts`.',
    'Read `src/gone.ts` if it exists.',
    'Read `src/never.ts`, `src/<name>.ts`, `dist/app.js`, `local/env.json` and https://example.com/src/gone.ts.',
    'See [`src/gone.ts`](https://example.com/a).',
    '<!-- Read `src/gone.ts`. -->',
    '```ts\nimport "src/gone.ts";\n```',
    '<!-- briefed-ignore reference-stale -->\nRead `src/gone.ts`.',
    '## Deprecated\n\n- `src/gone.ts`',
  ];
  const repo = repository({
    'CLAUDE.md': text.join('\n\n'),
    'src/gone.ts': null,
    'dist/app.js': null,
    'local/env.json': null,
  });
  for (const name of ['src', 'dist', 'local']) repo.remove(name);
  repo.write({ '.gitignore': 'local/' });
  repo.commit();
  expect(repo.found()).toEqual([]);
  repo.write({ 'CLAUDE.md': 'Never edit `src/gone.ts` by hand.' });
  expect(repo.found()).toEqual(['reference-stale src/gone.ts']);
});

test('a folder that has been empty before is not reported', () => {
  const repo = repository({ 'CLAUDE.md': 'Specs are in `docs/specs/`.' });
  const counts = ['a', 'b'].map((name) => {
    repo.write({ [`docs/specs/${name}.md`]: textOf(name) });
    repo.commit();
    repo.remove('docs');
    repo.commit();
    return repo.found().length;
  });
  expect(counts).toEqual([1, 0]);
});

test('scripts and targets are reported when git shows that they existed', () => {
  const text = (lint, unit, check, ship) =>
    `\`npm run ${lint}\`, \`pnpm --filter web ${unit}\`, \`make -j 4 ${check}\`, \`just ${ship}\`, \`yarn seed\`, \`yarn jest\`, \`npm run never\`, \`make docs\`. Now make clean code.`;
  const files = (lint, unit, check, ship, more, rule) => ({
    'package.json': scripts({ [lint]: 'eslint .', ...more }),
    'web/package.json': scripts({ [unit]: 'vitest' }, { name: '@shop/web' }),
    Makefile: `include more.mk\n${check}:\n\tgo vet\n${rule}`,
    justfile: `${ship} env="prod":\n  ./ship.sh\n`,
  });
  const repo = repository({
    'CLAUDE.md': text('lint', 'unit', 'check', 'ship'),
    'more.mk': '',
    ...files('lint', 'unit', 'check', 'ship', { seed: 'node seed', jest: 'jest' }, 'docs:\n\tmkdocs\nclean:\n\trm a\n'),
  });
  repo.write({ ...files('style', 'spec', 'vet', 'deploy', {}, ''), 'more.mk': 'docs:\n\tmkdocs\n' });
  repo.commit();
  expect(repo.found().map((each) => each.replace('reference-stale ', ''))).toEqual([
    'lint > style',
    'unit > spec',
    'check > vet',
    'ship > deploy',
    'seed',
  ]);
  expect(fixedText(repo)).toBe(text('style', 'spec', 'vet', 'deploy'));
});

test('skills, commands and agents are reported when git shows that they existed', () => {
  const repo = repository({
    'CLAUDE.md': 'Run `/ship`, /git:sync, `/review` and `/unknown`.\nAsk the `db-expert` agent.\nGET /ship returns it.',
    '.claude/skills/ship/SKILL.md': `---\ndescription: Ships.\n---\n${textOf('ship')}`,
    '.claude/commands/git/sync.md': null,
    '.claude/commands/review.md': null,
    '.claude/agents/db-expert.md': definition('db-expert'),
  });
  repo.move('.claude/skills/ship', '.claude/skills/release');
  repo.remove('.claude/commands');
  repo.remove('.claude/agents');
  repo.commit();
  expect(repo.found()).toEqual([
    'reference-stale ship > release',
    'reference-stale git:sync',
    'reference-stale db-expert',
  ]);
});

test('a rename to one of two identical files is not followed', () => {
  const repo = repository({ 'CLAUDE.md': 'Read `src/a.ts`.', 'src/a.ts': null });
  repo.write({ 'src/c.ts': textOf('src/a.ts') });
  repo.move('src/a.ts', 'src/b.ts');
  expect(repo.found()).toEqual(['reference-stale src/a.ts']);
  repo.commit();
  expect(repo.found()).toEqual(['reference-stale src/a.ts']);
});

test.each([
  ['shallow', ['--depth=1'], []],
  ['blobless', ['--filter=blob:none'], ['reference-stale src/a.ts > src/b.ts', 'reference-stale src/c.ts']],
  ['treeless', ['--filter=tree:0'], []],
  ['sparse', ['--sparse'], ['reference-stale src/a.ts > src/b.ts', 'reference-stale src/c.ts']],
])('a %s clone gets no wrong finding and fetches nothing', (_, flags, expected) => {
  const repo = repository({
    'CLAUDE.md': 'Read `src/a.ts`, `src/c.ts` and [it](lib/k.ts).',
    'src/a.ts': null,
    'src/c.ts': null,
    'lib/k.ts': null,
  });
  repo.move('src/a.ts', 'src/b.ts');
  repo.remove('src/c.ts');
  repo.write({ 'src/d.ts': 'Something else.\n'.repeat(12) });
  repo.commit();
  const cwd = join(repo.top, 'clone');
  repo.git('config', 'uploadpack.allowFilter', 'true');
  repo.git('clone', '-q', ...flags, pathToFileURL(repo.cwd).href, cwd);
  const objects = repo.git('-C', cwd, 'count-objects', '-v');
  expect(repo.found({ cwd })).toEqual(expected);
  expect(repo.git('-C', cwd, 'count-objects', '-v')).toBe(objects);
});

test("no program from git's configuration runs", () => {
  const repo = repository({ 'CLAUDE.md': 'Read `src/a.ts`.', 'src/a.ts': null, '.gitattributes': '* diff=x filter=x' });
  repo.remove('src/a.ts');
  repo.write({ 'src/b.ts': `${textOf('src/a.ts')}More.\n`, '~/program': `#!/bin/sh\ntouch "${repo.path('~/ran')}"\n` });
  repo.commit();
  chmodSync(repo.path('~/program'), 0o755);
  for (const key of [
    'diff.external',
    'diff.x.textconv',
    'diff.x.command',
    'filter.x.clean',
    'core.fsmonitor',
    'core.pager',
  ])
    repo.git('config', key, repo.path('~/program'));
  expect(repo.found()).toEqual(['reference-stale src/a.ts > src/b.ts']);
  expect(existsSync(repo.path('~/ran'))).toBe(false);
});

test('git is asked only when a reference is missing, and a history lasts as long as HEAD', () => {
  const repo = repository({ 'CLAUDE.md': 'Read `src/a.ts` and/or run `/init`.', 'src/a.ts': null });
  const history = vi.fn(historySource());
  const { machine } = repo.options();
  check({ cwd: repo.cwd, machine: { ...machine, history } });
  expect(history).not.toHaveBeenCalled();
  const first = history(repo.cwd);
  expect(history(repo.cwd)).toBe(first);
  repo.remove('src');
  repo.commit();
  repo.commit();
  expect(history(repo.cwd)).not.toBe(first);
  const editsWithin = (depth) => new GitHistory(repo.cwd, repo.git('rev-parse', 'HEAD'), depth).editsOf('src/a.ts');
  expect([editsWithin(1).length, editsWithin(2).length]).toEqual([0, 1]);
});

test('only a line that was written before the move is fixed, also after its file was edited or renamed', () => {
  const rule = (name) => `.claude/rules/${name}.md`;
  const repo = repository({
    [rule('edited')]: 'Read `src/a.ts` before you start.',
    [rule('before')]: `Start with \`src/a.ts\`.\n${textOf('The rule')}`,
    [rule('later')]: 'Keep the functions short.',
    [rule('rewritten')]: 'Look at `src/a.ts`.',
    [rule('both')]: 'All of the handlers that the server has are in `src/a.ts`.',
    'src/a.ts': null,
  });
  repo.move('src/a.ts', 'lib/a.ts');
  repo.commit();
  repo.move(rule('before'), rule('renamed'));
  repo.write({
    [rule('edited')]: 'Always read `src/a.ts` before you begin.',
    [rule('later')]: 'The linter flags `src/a.ts` in prose.',
    [rule('rewritten')]: 'Reviewers reject any import of `src/a.ts`.',
    [rule('both')]: 'All of the handlers that the server has are in `lib/a.ts`, alias `src/a.ts`.',
  });
  repo.commit();
  repo.write({ [rule('untracked')]: 'The build rejects `src/a.ts`.' });

  expect(Object.fromEntries(repo.findings().map(({ path, fixable }) => [repo.name(path), fixable]))).toEqual({
    [rule('edited')]: true,
    [rule('renamed')]: true,
    [rule('later')]: false,
    [rule('rewritten')]: false,
    [rule('both')]: false,
    [rule('untracked')]: false,
  });
});
