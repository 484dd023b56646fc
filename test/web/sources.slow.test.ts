import { expect, test } from 'vitest';
import { HTML, useBrowser } from '../support/browser.js';
import { fixture } from '../support/fixture.js';
import { Transcript } from '../support/transcript.js';
import { rowsOf, served } from './sessions-support.js';

const open = useBrowser();
const KIT = '~/.claude/skills/kit';
const HOOKS = ['date', 'pwd'].map((command) => ({ type: 'command', command }));
const FILES = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': 'Be brief.',
  '.claude/skills/deploy/SKILL.md': '---\ndescription: Deploys the shop to the staging servers.\n---\nDeploy.\n',
  '.claude/settings.json': { json: { hooks: { SessionStart: [{ hooks: HOOKS }] } } },
  [`${KIT}/.claude-plugin/plugin.json`]: { json: { name: 'kit' } },
  [`${KIT}/skills/lint/SKILL.md`]: '---\ndescription: Lints.\n---\nLint.\n',
};
const LISTING = '- deploy: Deploys the shop to the staging servers.\n- kit:lint: Lints.';

function machineWithSession() {
  const machine = fixture(FILES);
  const session = new Transcript({ cwd: machine.cwd, id: 'worked' })
    .prompt()
    .launch({ 'CLAUDE.md': 'Be brief.' })
    .attach({ type: 'skill_listing', names: ['deploy', 'kit:lint'] }, LISTING)
    .attach({ type: 'hook_success', hookEvent: 'SessionStart', command: 'date' }, 'It is Monday morning.')
    .attach({ type: HTML }, 'New.')
    .answer()
    .prompt()
    .user('<command-name>/deploy</command-name>')
    .user(`Base directory for this skill: ${machine.path('.claude/skills/deploy')}\n\nDeploy.`, { isMeta: true })
    .answer();
  machine.write(session.files());
  return machine;
}

const cardRows = (page, name) =>
  page
    .getByRole('region', { name, exact: true })
    .locator('tbody tr')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.textContent.split(/\s+/).join(' '))));
const column = (rows, index) => rows.map((row) => row.at(index));
const estimates = (entries, field = 'tokens') => entries.map((entry) => `~${entry[field]}`);

test('the cards of all three views show the sources with the figures of the commands', async () => {
  const machine = machineWithSession();
  const json = (command) => JSON.parse(machine.run([command, '--json']).stdout);
  const server = await served(machine);
  const { page, settled, expectSound } = await open(server.at('/context'));
  const visit = async (path) => {
    await page.goto(`${server.origin}${path}`);
    await settled();
  };

  const { context, breakdown } = json('explain');
  const sizeOf = (name) => `~${context.find((entry) => entry.name === name).tokens}`;
  const sizeOfKind = (kind) => `~${breakdown.bySource.find((group) => group.kind === kind).tokens}`;
  expect(await cardRows(page, 'The launch by source')).toEqual([
    ['Skill listing', '2', sizeOfKind('skill-listing')],
    ['CLAUDE.md files', '1', sizeOfKind('claude-md')],
    ['Hook output', '2', 'not counted'],
    ['Of these, the plugin kit@skills-dir', '1', sizeOf('kit:lint')],
  ]);
  expect((await cardRows(page, 'Besides instruction files')).map((row) => [row[1].split(' ')[0], row[2]])).toEqual([
    ['SessionStart', 'not counted'],
    ['deploy', sizeOf('deploy')],
    ['kit:lint', sizeOf('kit:lint')],
  ]);
  expect((await cardRows(page, 'Besides instruction files'))[0][1]).toBe('SessionStart × 2 .claude/settings.json');
  await expectSound();

  const { tokens, context: observed } = json('session');
  await visit('/sessions/worked');
  expect(column(await rowsOf(page, 'At launch'), 1)).toEqual(estimates([...tokens.kinds, ...tokens.plugins]));
  expect(await page.innerText('main')).toMatch(/of the window\. Claude Code's own .* ~19,000 tokens/);
  const largestFirst = observed.filter(({ name }) => name).sort((a, b) => b.tokens - a.tokens);
  const names = column(await rowsOf(page, 'Other texts'), 1);
  expect(names).toEqual(largestFirst.map(({ name }) => name));
  expect(names.toSorted()).toEqual([HTML, 'SessionStart', 'deploy', 'deploy', 'kit:lint']);
  expect((await rowsOf(page, 'Skills and agents used')).map((row) => row.slice(0, 2))).toEqual([
    ['skill deploy', '.claude/skills/deploy/SKILL.md'],
  ]);
  await expectSound();

  const { kinds, plugins } = json('report');
  await visit('/history');
  expect(kinds).toHaveLength(5);
  expect(column(await rowsOf(page, 'By source'), 1)).toEqual(estimates(kinds, 'cost'));
  expect(await rowsOf(page, 'By plugin')).toEqual([
    ['kit@skills-dir', `~${plugins[0].cost}`, sizeOf('kit:lint'), '1', ''],
  ]);
  await expectSound();
});
