import { expect, test } from 'vitest';
import { HTML, useBrowser } from '../support/browser.js';
import { fixture, scoped } from '../support/fixture.js';
import { serve } from '../support/server.js';
import { Transcript } from '../support/transcript.js';
import { rowsOf, served, tablesThatOverflow } from './sessions-support.js';

const open = useBrowser();
const DB = `.claude/rules/${HTML}.md`;
const FILES = {
  '.git/HEAD': 'ref: refs/heads/main\n',
  'CLAUDE.md': 'Be brief.',
  [DB]: scoped('db/**', 'Use migrations.'),
  '.claude/rules/ui.md': scoped('ui/**'),
  '.claude/rules/dead.md': scoped(`gone/${HTML}`),
  'db/a.sql': '',
  'ui/a.ts': '',
};

/** Two sessions of the project, the second of which loses a rule, and one of another project. */
function history() {
  const machine = fixture({ ...FILES, '../other/.git/HEAD': '' });
  const { cwd, path } = machine;
  const launch = { 'CLAUDE.md': 'Be brief.', [path('~/.claude/CLAUDE.md')]: 'Answer in English.' };
  const longer = { ...launch, 'CLAUDE.md': 'Be brief. '.repeat(40) };
  const sessions = [
    new Transcript({ cwd, id: 'first' }).prompt().launch(launch).answer(),
    new Transcript({ cwd, id: 'second', start: '2026-03-05T10:00:00Z' })
      .prompt()
      .launch(longer)
      .read('db/a.sql')
      .lazy(DB, 'Use migrations.', ['db'])
      .answer()
      .compact()
      .launch(longer)
      .answer(),
    new Transcript({ cwd: path('../other'), id: 'third' }).prompt().launch(launch).answer(),
  ];
  for (const session of sessions) machine.write(session.files());
  return machine;
}

test('the figures equal those of briefed report, for one project and for all', async () => {
  const machine = history();
  const { ask } = await served(machine);
  const { project } = (await ask('/api/about')).json.local;
  for (const [query, args, count] of [
    [`?project=${project}`, [], 3],
    [`?project=${project}&since=2026-03-04`, ['--since', '2026-03-04'], 3],
    ['', ['--all'], 4],
  ]) {
    const { json } = await ask(`/api/history${query}`);
    const { sessions, requests, compactions, cost, launches, files } = JSON.parse(
      machine.run(['report', '--json', ...args]).stdout,
    );
    const figures = (file) => ['cost', 'loads', 'sessions', 'lost', 'uncosted'].map((key) => file[key]).join();
    expect(json).toMatchObject({ sessions, requests, compactions, cost, launches, costliest: { count } });
    expect(json.costliest.items.map(figures).sort()).toEqual(files.map(figures).sort());
  }
});

test('totals equal those of briefed report for any start date, even if a session crosses into a new month', async () => {
  const machine = fixture({ '.git/HEAD': '', '../other/.git/HEAD': '' });
  const personal = machine.path('~/.claude/CLAUDE.md');
  const session = (folder, day, words) =>
    new Transcript({ cwd: machine.path(folder), id: `on-${day}`, start: `2026-${day}T10:00:00Z` })
      .prompt()
      .launch({ 'CLAUDE.md': 'word '.repeat(words), [personal]: 'term '.repeat(2 * words) })
      .answer();
  const moving = session('.', '01-31', 10);
  const others = [
    session('.', '02-01', 20),
    session('../other', '02-14', 30),
    session('.', '02-28', 40),
    session('../other', '03-01', 50),
    session('.', '03-02', 60),
    session('../other', '03-03', 70),
    session('.', '03-31', 80),
  ];
  for (const each of [moving, ...others]) machine.write(each.files());
  machine.run(['report', '--all']);
  moving.time += 86_400_000;
  machine.write(moving.prompt().answer().files());
  const { ask } = await served(machine);
  const figures = (files) => files.map(({ tokens, cost, loads, sessions }) => [tokens, cost, loads, sessions]).sort();
  for (const [since, sessions] of Object.entries({ '01-01': 8, '02-01': 8, '02-02': 6, '02-28': 5, '03-31': 1 })) {
    const { json } = await ask(`/api/history?since=2026-${since}`);
    const { cost, launches, files } = JSON.parse(
      machine.run(['report', '--all', '--json', '--since', `2026-${since}`]).stdout,
    );
    expect(json, since).toMatchObject({ sessions, cost, launches });
    expect(figures(json.costliest.items), since).toEqual(figures(files));
  }
  expect((await ask('/api/history')).json.sessions).toBe(8);
});

test('a project keeps its sessions when it gains a remote', async () => {
  const machine = history();
  machine.run(['report']);
  machine.write({ '.git/config': '[remote "origin"]\nurl = https://example.com/shop.git\n' });
  const { ask } = await served(machine);
  expect((await ask('/api/history?project=example.com/shop')).json).toMatchObject({
    sessions: 2,
    never: { cannot: { count: 1 } },
  });
  expect((await ask('/api/sessions?project=example.com/shop')).json.sessions.map(({ id }) => id)).toEqual([
    'second',
    'first',
  ]);
});

test('the view shows launches, costs, losses and what never loads', async () => {
  const { page, settled, expectSound } = await open((await served(history())).at('/history'));
  expect((await rowsOf(page, 'Costliest files')).map((row) => [row[0], row[4], row[5]])).toEqual([
    ['CLAUDE.md', '3', '2 of 2'],
    ['~/.claude/CLAUDE.md', '3', '2 of 2'],
    [DB, '1', '1 of 2'],
  ]);
  expect(await rowsOf(page, 'Lost at compaction')).toEqual([[DB, '1']]);
  expect(await rowsOf(page, 'Cannot load')).toEqual([['.claude/rules/dead.md', `No file matches gone/${HTML}.`]]);
  expect(await rowsOf(page, 'Not touched yet')).toEqual([
    ['.claude/rules/ui.md', expect.stringMatching(/^~\d+$/), '1'],
  ]);
  expect(await page.innerText('main')).toMatch(/cost, not value.*did not happen in 2 sessions/s);
  await expectSound();

  const chart = page.getByRole('slider', { name: 'Day' });
  expect(await chart.getAttribute('aria-valuetext')).toMatch(/^Mar 5, 2026/);
  await chart.press('ArrowLeft');
  await expect.poll(() => chart.getAttribute('aria-valuetext')).toMatch(/^Mar 2, 2026: ~\d+ tokens on average/);
  expect(page.url()).toMatch(/\?day=2026-03-02$/);

  await page.getByLabel('Project').first().selectOption('*');
  await page.getByText("This needs a project's files").waitFor();
  await page.getByText("Actions and unused definitions depend on a project's files").waitFor();
  await settled();
  expect(await rowsOf(page, 'Costliest files')).toHaveLength(4);
  await page.setViewportSize({ width: 390, height: 800 });
  await expectSound();
  const labels = await page
    .locator('.launches .days text')
    .evaluateAll((all) => all.map((text) => text.getBoundingClientRect().toJSON()));
  expect(labels).toHaveLength(5);
  for (const [index, { right }] of labels.slice(1).entries()) expect(right).toBeLessThan(labels[index].left - 4);
});

test('without sessions it says what to do, and a bad query is refused', async () => {
  const { origin, secret, ask } = await serve(fixture());
  const { page, expectSound } = await open(`${origin}/history#token=${secret}`);
  expect(await page.innerText('.empty')).toContain('Run Claude Code in this project');
  await expectSound();
  expect(await ask('/api/history?since=soon')).toMatchObject({
    status: 400,
    json: { error: expect.stringContaining('Invalid period or date') },
  });
  expect((await ask('/api/history?project=a%00')).status).toBe(400);
});

test('a period starts at the same instant in History, in Sessions and in briefed report', async () => {
  const machine = fixture({ '.git/HEAD': '' });
  // Whole UTC days would also count the session that ended just before the period.
  for (const hours of [1, 23.9, 24.1, 47]) {
    const start = new Date(Date.now() - hours * 3_600_000).toISOString();
    const session = new Transcript({ cwd: machine.cwd, id: `ago-${hours}`, start });
    machine.write(session.prompt().launch({ 'CLAUDE.md': 'Be brief.' }).answer().files());
  }
  const { ask } = await served(machine);
  const { sessions, cost, launches } = JSON.parse(machine.run(['report', '--json', '--since', '1d']).stdout);
  expect(sessions).toBe(2);
  expect((await ask('/api/history?since=1d')).json).toMatchObject({ sessions, cost, launches });
  expect((await ask('/api/sessions?since=1d')).json.sessions.map(({ id }) => id)).toEqual(['ago-1', 'ago-23.9']);
});

test('a file has one size in Context, History and Sessions, or the difference is named', async () => {
  const [RULE, TEXT] = ['.claude/rules/db.md', '\n# Database\n\nUse migrations.\n\n'];
  const BRIEF = 'Be brief, and explain unfamiliar abbreviations.';
  const machine = fixture({
    '.git/HEAD': '',
    [RULE]: scoped('db/**', TEXT),
    'CLAUDE.md': BRIEF,
    'api/CLAUDE.md': 'This text has grown since the session.',
    'db/a.sql': '',
  });
  const session = new Transcript({ cwd: machine.cwd, id: 'sizes' }).prompt().launch({ 'CLAUDE.md': BRIEF });
  session.read('db/a.sql').lazy(RULE, TEXT, ['db']).lazy('api/CLAUDE.md', 'Short.').answer();
  session.subagent('small', (agent) => {
    agent.launch({ 'CLAUDE.md': BRIEF }).answer();
    agent.lines = agent.lines.map((line) => line.replace('claude-opus-5-6', 'claude-haiku-4-5'));
  });
  machine.write(session.files());
  const { ask, at } = await served(machine);
  const today = Object.fromEntries((await ask('/api/context')).json.files.map(({ name, tokens }) => [name, tokens]));

  const { page } = await open(at('/history'));
  const sizesIn = async (label) => Object.fromEntries((await rowsOf(page, label)).map((row) => [row[0], row[3]]));
  const sizes = await sizesIn('Costliest files');
  expect(sizes).toEqual({
    [RULE]: `~${today[RULE]}`,
    'api/CLAUDE.md': expect.stringMatching(`^~\\d+ ~${today['api/CLAUDE.md']} predicted today$`),
    'CLAUDE.md': expect.stringMatching(
      `^~\\d+ counted with the older tokenizer; ~${today['CLAUDE.md']} predicted today$`,
    ),
  });
  await page.goto(at('/sessions/sizes'));
  await expect
    .poll(() => sizesIn('In context'))
    .toMatchObject({ [RULE]: sizes[RULE], 'CLAUDE.md': `~${today['CLAUDE.md']}` });
  await page.getByLabel('Agent').selectOption('small');
  await expect.poll(() => sizesIn('In context')).toEqual({ 'CLAUDE.md': sizes['CLAUDE.md'].split(';')[0] });
});

test('the other sources, actions and unused definitions are those of briefed report', async () => {
  const SKILL = '.claude/skills/idle/SKILL.md';
  const machine = fixture({
    '.git/HEAD': '',
    'CLAUDE.md': 'Be brief.',
    [SKILL]: '---\ndescription: Waits.\n---\nWait.\n',
  });
  for (let day = 10; day < 30; day++) {
    const session = new Transcript({ cwd: machine.cwd, id: `on-${day}`, start: `2026-03-${day}T10:00:00Z` })
      .prompt()
      .launch({ 'CLAUDE.md': 'Be brief.' })
      .attach({ type: 'skill_listing', names: ['idle'] }, 'The following skills are available:\n\n- idle: Waits.');
    machine.write(session.answer().files());
  }
  const { at } = await served(machine);
  const { actions, unused, sources } = JSON.parse(machine.run(['report', '--json']).stdout);
  const { page, expectSound } = await open(at('/history'), { viewport: { width: 390, height: 844 } });
  expect(actions.map(({ kind }) => kind)).toEqual(['skill']);
  expect(await page.locator('.actions pre').allTextContents()).toEqual([actions[0].command]);
  expect(await rowsOf(page, 'Unused definitions')).toEqual([['skill idle', SKILL, `~${unused[0].tokens}`]]);
  expect(await rowsOf(page, 'Other sources')).toEqual([
    [`skill description idle ${SKILL}`, `~${sources[0].cost}`, `~${sources[0].tokens}`, '20', '0'],
  ]);
  expect(await tablesThatOverflow(page)).toEqual([]);
  await expectSound();

  await page.goto(at('/history?since=2026-03-20'));
  await page.getByText('No advice yet: 10 sessions cannot show').waitFor();
});
