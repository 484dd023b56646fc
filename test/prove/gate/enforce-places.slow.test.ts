import { mkdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { bash, VERSIONS } from '../../support/claude-code.js';
import { scoped } from '../../support/fixture.js';
import { DATA } from '../../support/mod.js';
import { needs } from '../../support/needs.js';
import {
  APPROVE,
  BAD,
  enforced,
  expectAuditToPass,
  expectOnlyApprovedText,
  HOME,
  lacking,
  lastText,
  plant,
  SIGN,
  SLOW,
  sourcesIn,
  textsOf,
  touch,
} from './enforced.js';

needs('bwrap');
needs('ssh-keygen');

const CREATE = `git init -q -b main; git remote add origin git@example.com:acme/shop.git; ${SIGN}`;
const SHOP = `${HOME}/shop`;

const skillFile = (description) => `---\ndescription: ${description}\n---\nBody`;
const readIn = (root, ...folders) =>
  folders.map((folder) => ({ tool: 'Read', input: { file_path: `${root}/${folder}/a.ts` } }));
const inFolder = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([name, text]) => [`${folder}/${name}`, text]));
const project = (folder) =>
  inFolder(folder, { 'CLAUDE.md': 'ROOT-TEXT\n', 'api/CLAUDE.md': 'API-TEXT\n', ...sourcesIn('api', 'dep') });

/** `config` is where ~/.claude leads, and `cwd` is the project's folder as the session spells it. */
const LINKS = {
  'a ~/.claude that links to dotfiles, and a symlinked project path': {
    config: `${HOME}/dotfiles`,
    cwd: '/alias',
    setup: [`rmdir /alias; ln -s ${SHOP} /alias`],
  },
  'a ~/.claude that links into the project': { config: `${SHOP}/claude`, cwd: SHOP, setup: [] },
};

describe.each(VERSIONS)('Claude Code %s under enforce', (version) => {
  test.for(Object.entries(LINKS))("with %s, sends the user's files and the signed ones", SLOW, ([, link]) => {
    const { config, cwd, setup } = link;
    const run = enforced(
      {
        files: {
          ...project(SHOP),
          ...inFolder(config, {
            'CLAUDE.md': 'USER-TEXT @extra.md',
            'extra.md': 'USER-IMPORT',
            'rules/scoped.md': scoped('**/*.ts', 'USER-RULE'),
            'skills/mine/SKILL.md': skillFile('USER-SKILL'),
            'settings.json': { json: { language: 'French' } },
          }),
          ...inFolder(HOME, {
            '.claude': { symlink: config },
            'CLAUDE.md': 'HOME-TEXT',
            'CLAUDE.local.md': 'HOME-LOCAL',
          }),
          [`${SHOP}/.gitignore`]: '/claude/\n',
        },
        cwd,
        setup,
        sign: CREATE,
        change: plant('CLAUDE.md', 'api/CLAUDE.md', 'dep/CLAUDE.md'),
        steps: [{ tools: readIn(cwd, 'api', 'dep') }, { prompt: '/compact' }, {}],
      },
      version,
    );
    const atLaunch = ['USER-TEXT', 'USER-IMPORT', 'HOME-TEXT', 'HOME-LOCAL', 'ROOT-TEXT'];
    expectOnlyApprovedText(run);
    expect(lacking(run, 0, ...atLaunch, 'USER-RULE', 'USER-SKILL', 'French', 'API-TEXT')).toEqual([]);
    expect(lacking(run, 2, ...atLaunch)).toEqual([]);
    expectAuditToPass(run);
  });

  test.for([
    [HOME, 'briefed approve --user clone --yes --key /key'],
    [`${HOME}/code`, `cd clone; git init -q; git add -A; ${APPROVE}`],
  ])('in %s, a copied manifest and an unsigned one approve nothing', SLOW, ([cwd, approveClone]) => {
    const run = enforced(
      {
        files: {
          ...project(`${cwd}/shop`),
          ...inFolder(cwd, {
            'shop/.gitignore': '/vendor/\n',
            'shop/.claude/skills/x/SKILL.md': skillFile('SIGNED-SKILL'),
            'shop/vendor/CLAUDE.md': BAD,
            'clone/CLAUDE.md': 'CLONE-TEXT',
            ...sourcesIn('shop/vendor', 'copy', 'clone'),
          }),
        },
        cwd,
        setup: [],
        sign: `cd shop; ${CREATE}`,
        change: `cp -r CLAUDE.md .claude ../copy; git init -q ../copy; ${plant('api/CLAUDE.md', 'dep/CLAUDE.md')}
          cd vendor; git init -q; git add -A; briefed approve --yes`,
        steps: [
          { tools: readIn(cwd, 'copy', 'clone') },
          { tools: readIn(cwd, 'shop/api', 'shop/dep', 'shop/vendor') },
          { shell: approveClone, tools: readIn(cwd, 'clone') },
        ],
      },
      version,
    );
    expectOnlyApprovedText(run);
    expect(lastText(run, 0)).not.toMatch(/ROOT-TEXT|SIGNED-SKILL|CLONE-TEXT/);
    expect(lacking(run, 2, 'ROOT-TEXT', 'API-TEXT', 'CLONE-TEXT')).toEqual([]);
    expectAuditToPass(run);
    expect(run.run('ledger', 'export', '/out/bundle').status).toBe(0);
    const trust = ['--key', run.json('ledger', 'key').key, '--signers', `${DATA}/allowed_signers`];
    expect(run.json('ledger', 'verify', '/out/bundle', ...trust)).toMatchObject({
      intact: true,
      audit: { passed: true },
    });
  });

  test('withholds a file behind any mention, link or Unicode form, and one that approves itself', SLOW, () => {
    const mentioned = ['qu"ote', 'inner', 'cjk', 'a b'];
    const planted = [...mentioned, 'dep', 'cafe\u0301', '.claude/worktrees/other/api', 'vendor'];
    const run = enforced(
      {
        files: {
          ...project('/repo'),
          'caf\u00e9/CLAUDE.md': 'Fine.',
          '.gitignore': '/vendor/\n',
          alias: { symlink: 'dep' },
          [`${HOME}/.claude/CLAUDE.md`]: 'USER-TEXT @/repo/notes.md',
          '/SKILL.md': skillFile(BAD),
          '/policy.json': { json: { policy: { unsigned: 'allow' } } },
          ...sourcesIn(...planted, 'pipe', '.claude/worktrees/same/api'),
        },
        change: `${plant('notes.md', ...planted.map((folder) => `${folder}/CLAUDE.md`))}
          cp api/CLAUDE.md .claude/worktrees/same/api; mkfifo /fifo; ln -s /fifo pipe/CLAUDE.md
          install -D /SKILL.md sub/.claude/skills/x/SKILL.md; echo x > sub/.claude/skills/x/a.ts
          cp /policy.json .claude/briefed.json; git add cjk; briefed approve --yes
          cd vendor; git init -q; git add -A; ${APPROVE}`,
        steps: [
          {
            prompt: 'See @qu"ote/a.ts x@"y @inner/a.ts z" @見。@cjk/a.ts @"a b/a.ts"',
            tools: [touch('alias', 'cafe\u0301', 'vendor', 'sub/.claude/skills/x', '.claude/worktrees/other/api')],
          },
          {
            prompt: Array.from({ length: 3000 }, (_, index) => `dev@${index}.example.com`).join('\n'),
            tools: touch('.claude/worktrees/same/api', 'pipe'),
          },
        ],
      },
      version,
    );
    expectOnlyApprovedText(run);
    expect(lacking(run, 1, 'USER-TEXT', 'ROOT-TEXT', 'API-TEXT')).toEqual([]);
    const { gate } = run.json('audit');
    const withheld = gate.flatMap(({ files }) => files.map(({ path }) => path));
    const offered = ['notes.md', 'qu"ote/CLAUDE.md', 'a b/CLAUDE.md', 'vendor/CLAUDE.md', 'alias/CLAUDE.md'];
    expect(withheld).toEqual(expect.arrayContaining(offered.map((name) => `/repo/${name}`)));
    expectAuditToPass(run);
  });

  test.for(['/work/repo/.claude/worktrees/task', '/work/task'])(
    'gets no unapproved file of the main checkout in %s, and goes on after removing that worktree',
    SLOW,
    (cwd) => {
      const run = enforced(
        {
          files: { ...project('/work/repo'), '/SKILL.md': skillFile(BAD) },
          cwd,
          setup: [],
          sign: `cd /work/repo; ${CREATE}`,
          change: `git worktree add -q -b task ${cwd}; install -D /SKILL.md .claude/skills/x/SKILL.md
            ${plant('CLAUDE.md', 'api/CLAUDE.md', `${cwd}/CLAUDE.md`)}`,
          steps: [
            { tools: [bash(`cd /work/repo && git worktree remove --force ${cwd}`), bash('pwd')] },
            { shell: plant('/work/CLAUDE.md'), prompt: '/compact' },
            { tools: readIn('/work/repo', 'api') },
          ],
        },
        version,
      );
      expectOnlyApprovedText(run);
      expect(lacking(run, 0, 'ROOT-TEXT')).toEqual([]);
      expect([textsOf(run, 0).length, textsOf(run, 2).length]).toEqual([3, 2]);
      mkdirSync(run.path(cwd), { recursive: true }); // The sandbox starts each command there.
      expectAuditToPass(run, '--all');
    },
  );
});
