import { describe, expect, test } from 'vitest';
import { historySource } from '../../src/base/git/history.js';
import { moveTargetName } from '../../src/predict/analysis/parts.js';
import { Project } from '../../src/predict/project.js';
import { adviseTrim } from '../../src/predict/trim/suggest.js';
import { fixture } from '../support/fixture.js';
import { runNeeded } from '../support/needs.js';
import { PROJECTS } from './trim/bloated-projects.js';

const CODE = Object.fromEntries(
  ['src/api/a.ts', 'src/ui/b.ts', 'lib/c.ts', 'lib/d.ts', 'scripts/lint.sh', 'e.py'].map((name) => [name, '']),
);
const ORDERS = 'Keep each handler small and free of state. '.repeat(20);
const ROWS = Array.from({ length: 30 }, (_, code) => `| E${code} | The order ${code} was not found |\n`).join('');
const TABLE = `| Code | Meaning |\n|---|---|\n${ROWS}`;
const STEPS = `1. Bump the version. ${ORDERS}\n2. Tag it.\n3. Announce it.\n`;
const TREE = `\`\`\`\n${'├── folder/subfolder/\n'.repeat(40)}\`\`\`\n`;
const API = '.claude/rules/api.md';
const main = (text) => ({ 'CLAUDE.md': `# Shop\n\n## Style\n\nUse tabs.\n\n${text}\n` });

function advise(files, { sessions = () => [], prepare, code = CODE } = {}) {
  const machine = fixture({ ...code, ...files });
  prepare?.((...args) =>
    runNeeded('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], { cwd: machine.path('.') }),
  );
  const { machine: parts, ...options } = machine.options();
  const project = new Project({ ...parts, history: historySource() }, options);
  const advice = adviseTrim(project, sessions(machine.path));
  return {
    ...advice,
    moved: advice.moves.map(({ part, to, patterns }) => [moveTargetName(project, part), to, ...patterns].join(' ')),
    causes: advice.staying.map(({ cause }) => cause),
    described: advice.manual.map(({ kind, path }) => `${kind} ${machine.name(path)}`),
  };
}

function commitAll(git) {
  git('init', '-q');
  git('add', '-f', '.');
  git('commit', '-qm', 'Start');
}

test.each([
  ['a rule named after a folder', { [API]: ORDERS }, `${API} rule src/api/**`],
  [
    'a stated scope',
    main(`## Handlers\nThese rules apply to \`src/api/\`. ${ORDERS}`),
    'CLAUDE.md#Handlers rule src/api/**',
  ],
  [
    'a located subject',
    main(`## Handlers\nHandlers live in \`src/api/\`. ${ORDERS}`),
    'CLAUDE.md#Handlers rule src/api/**',
  ],
  [
    'a related name that paths confirm',
    main(`## Frontend\n${ORDERS} See src/ui/b.ts and src/ui/.`),
    'CLAUDE.md#Frontend rule src/ui/**',
  ],
  ['a minor language', main(`## Python style\n${ORDERS}`), 'CLAUDE.md#Python style rule **/*.py'],
  [
    "another tool's patterns, in any language",
    { [API]: `---\nglobs: lib/*.ts\n---\n${'処理は小さく保つ。'.repeat(30)}` },
    `${API} rule lib/*.ts`,
  ],
  ['a table', main(`## Error codes\n${TABLE}`), 'CLAUDE.md#Error codes pointer'],
  [
    'a table with CRLF',
    { 'CLAUDE.md': `\uFEFF## Error codes\n${TABLE}`.replaceAll('\n', '\r\n') },
    'CLAUDE.md#Error codes pointer',
  ],
  ['a tree in any language', main(`## 目录结构\n${TREE}`), 'CLAUDE.md#目录结构 pointer'],
  ['a table below orders', main(`## Errors\n${ORDERS}\n### Error codes\n${TABLE}`), 'CLAUDE.md#Error codes pointer'],
  [
    'a table before a pinned section',
    main(`## Error codes\n${TABLE}\n<!-- briefed-pin -->\n## Glossary\n${TABLE}`),
    'CLAUDE.md#Error codes pointer',
  ],
  [
    'a log of changes',
    main(`## Changelog\n${'- 2023: The old importer never finished, so a queue came instead.\n'.repeat(12)}`),
    'CLAUDE.md#Changelog pointer',
  ],
  ['an occasional procedure', main(`## Releasing\n${STEPS}`), 'CLAUDE.md#Releasing skill'],
  ['a repeat, but not its original', { ...main(`## API\n${ORDERS}`), [API]: `# API\n${ORDERS}` }, `${API} delete`],
])('suggests %s', (_, files, expected) => {
  const { moved, moves } = advise(files);
  expect(moved).toEqual([expected]);
  expect(moves[0]).toMatchObject({
    evidence: expect.stringMatching(/\.$/),
    stopsApplying: expect.stringMatching(/\.$/),
  });
});

test.each([
  ['a pinned section', main(`## Error codes\n<!-- briefed-pin -->\n${TABLE}`), 'pinned'],
  ['a pinned file', { [API]: `<!-- briefed-pin -->\n## API\n${ORDERS}` }, 'pinned'],
  ['a pinned import', { ...main('## Codes\n<!-- briefed-pin -->\n@codes.md'), 'codes.md': TABLE }, 'pinned'],
  ['a mark in the text', { [API]: `This rule is intentionally always loaded.\n\n## API\n${ORDERS}` }, 'always-needed'],
  ['a mark in a comment', { [API]: `<!-- Do not scope this. -->\n${ORDERS}` }, 'always-needed'],
  ['a mark in frontmatter', { [API]: `---\nalwaysApply: true\n---\n${ORDERS}` }, 'always-needed'],
  ['a mark in a heading above', main(`## Non-negotiable\n### API\n${ORDERS}`), 'always-needed'],
  [
    'a mark on the importing line',
    { ...main('Needed in every session: @codes.md'), 'codes.md': TABLE },
    'always-needed',
  ],
  ['a mark in another file', { ...main('## Always loaded\n- `api.md`'), [API]: ORDERS }, 'always-needed'],
  ['stress on a whole rule', { [API]: `# API (critical)\n${ORDERS}` }, 'always-needed'],
  ['"non-negotiable" inside a rule', { [API]: `${ORDERS} This is non-negotiable.` }, 'always-needed'],
  ['stress in a table', main(`## Error codes\nIMPORTANT\n\n${TABLE}`), 'always-needed'],
  ['stress beside a secret', { [API]: `${ORDERS} IMPORTANT: never log a password.` }, 'always-needed'],
  ['a ban on a command after an edit', { [API]: `${ORDERS} After editing, never run the generator.` }, 'no-evidence'],
  ['an interface that no path or component confirms', main(`## User interface\n${ORDERS}`), 'no-evidence'],
  ['authentication', main(`## Authentication\n${TABLE}`), 'safety'],
  ['one sentence on secrets', { [API]: `${ORDERS} Never log a password.` }, 'safety'],
  ['a test command', { [API]: `${ORDERS} Then \`npm test\`.` }, 'everyday-work'],
  ['steps for a commit', main(`## Creating a commit\n${STEPS}`), 'everyday-work'],
  [
    'paths that are only mentioned',
    main(`## Wrappers\n${ORDERS}${'Never call the raw tool, but `scripts/lint.sh`. '.repeat(4)}`),
    'no-evidence',
  ],
  [
    'a scope that is for one item only',
    main(`## Habits\n- When editing src/api/, be brief.\n- ${ORDERS}`),
    'no-evidence',
  ],
  ['text about creating files', { [API]: `${ORDERS} New handlers go in src/api/.` }, 'no-evidence'],
  ['text about commands', { [API]: `${ORDERS} Never run the generator twice.` }, 'no-evidence'],
  [
    'text for callers',
    { [API]: `${ORDERS} Use \`ApiClient\`.`, 'lib/c.ts': 'ApiClient', 'lib/d.ts': 'ApiClient' },
    'no-evidence',
  ],
  [
    'an example for callers',
    {
      [API]: `${ORDERS}\n~~~\nfetchOrder()\n~~~`,
      'src/api/a.ts': 'function fetchOrder',
      'lib/c.ts': 'fetchOrder',
      'lib/d.ts': 'fetchOrder',
    },
    'no-evidence',
  ],
  [
    'one aspect of a general rule',
    { '.claude/rules/habits.md': `# Habits\n## Names\nBe brief.\n## API\n${ORDERS}` },
    'no-evidence',
  ],
  [
    'history with an order',
    main(`## History\n${'The importer was slow. '.repeat(40)} Never bring it back.`),
    'no-evidence',
  ],
  ['a table with an order', main(`## Error codes\n${TABLE}| E99 | Never retry |`), 'no-evidence'],
  ['a procedure with a standing ban', main(`## Releasing\nNever publish by hand.\n\n${STEPS}`), 'no-evidence'],
  ['another language', { [API]: 'Las funciones de la capa son cortas para que se lean. '.repeat(20) }, 'language'],
  ['a generated block', main(`<!-- BEGIN codes -->\n## Error codes\n${TABLE}<!-- END codes -->`), 'generated'],
  ['orders that other agents read', { 'AGENTS.md': `## API\n${ORDERS}`, 'CLAUDE.md': '@AGENTS.md' }, 'other-readers'],
])('leaves %s', (_, files, cause) => {
  expect(advise(files)).toMatchObject({ moved: [], causes: [cause] });
});

test.each(Object.entries(PROJECTS))('suggests what a reviewer would accept in %s', (_, { files, moves }) => {
  expect(advise(files, { code: {} }).moved.sort()).toEqual(moves);
});

test('covers the components that lie outside the folders of a frontend', () => {
  const files = { ...main(`## Frontend\n${ORDERS} See src/ui/b.ts.`), 'lib/Menu.tsx': '' };
  expect(advise(files).moved).toEqual(['CLAUDE.md#Frontend rule src/ui/** **/*.tsx']);
});

test('deletes no copy whose original is limited to another subject', () => {
  expect(advise(main(`## Billing\n${ORDERS}\n## Shipping\n${ORDERS}`)).moved).toEqual([]);
});

test('describes a scope for a long rule that only names folders', () => {
  const rule = (path) => ({
    '.claude/rules/forms.md': `${ORDERS.repeat(6)} See src/api/a.ts, src/ui/b.ts and ${path}.`,
  });
  expect(advise(rule('src/ui/'))).toMatchObject({
    moved: [],
    manual: [
      { command: expect.stringContaining("--move .claude/rules/forms.md --to rule --paths 'src/api/**,src/ui/**'") },
    ],
  });
  expect(advise(rule('scripts/lint.sh')).manual).toEqual([]);
});

test('follows a folder that has moved', () => {
  const files = {
    ...main(`## Handlers\nThese rules apply to \`src/http/\`. ${ORDERS}`),
    'src/http/h.ts': 'export {};\n',
  };
  const prepare = (git) => {
    commitAll(git);
    git('mv', 'src/http', 'src/routes');
    git('commit', '-qm', 'Move');
  };
  expect(advise(files, { prepare }).moved).toEqual(['CLAUDE.md#Handlers rule src/routes/**']);
});

describe('recorded sessions', () => {
  const adviseWith = (reading, writing, total = 20) =>
    advise(
      { [API]: ORDERS },
      {
        sessions: (path) =>
          Array.from({ length: total }, (_, index) => ({
            read: [path(index < reading ? 'src/api/a.ts' : 'lib/c.ts')],
            changed: index >= total - writing ? [path('src/api/new.ts')] : [],
          })),
      },
    );

  test('add to the evidence', () => expect(adviseWith(3, 0).moves[0].evidence).toContain('3 of 20 recorded sessions'));
  test('keep a rule that most sessions need', () => expect(adviseWith(15, 0).moved).toEqual([]));
  test('keep a rule whose files are written unread', () => expect(adviseWith(3, 3).moved).toEqual([]));
  test('are ignored when they are few', () => expect(adviseWith(4, 0, 4).moved).toHaveLength(1));
});

test('describes the savings that need a person', () => {
  const files = {
    '.claude/agents/helper.md': `---\nname: helper\ndescription: ${ORDERS}\n---\nHelp.\n`,
    '.claude/skills/deploy/SKILL.md': '---\ndescription: Deploys the shop.\n---\nDeploy.\n',
    'CLAUDE.local.md': 'I like short answers.\n',
  };
  const { moved, described } = advise(files, { prepare: commitAll });
  expect(moved).toEqual([]);
  expect(described.sort()).toEqual([
    'committed-local-file CLAUDE.local.md',
    'long-description .claude/agents/helper.md',
    'manual-skill .claude/skills/deploy/SKILL.md',
  ]);
});
