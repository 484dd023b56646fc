import { hash } from 'node:crypto';
import { cpSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { HTML, useBrowser } from '../support/browser.js';
import { drive, read } from '../support/claude-code.js';
import { fixture, scoped } from '../support/fixture.js';
import { aged, OTHERS, otherFiles } from '../support/keeping.js';
import { needs } from '../support/needs.js';
import { Transcript } from '../support/transcript.js';
import { rowsOf, served } from './sessions-support.js';

const open = useBrowser();
const RULE = `.claude/rules/${HTML}.md`;

function machineWith(...sessions) {
  const machine = fixture({ '.git/HEAD': 'ref: refs/heads/main\n' });
  for (const session of sessions) machine.write(session(machine.cwd).files());
  return machine;
}

/** Each lane's name, and its marks from left to right. */
const lanesOf = (page) =>
  page.evaluate(() =>
    [...document.querySelectorAll('.tracks g')].map((lane, row) => [
      document.querySelectorAll('.lanes li')[row].title,
      [...lane.querySelectorAll('text')]
        .sort((a, b) => a.getBBox().x - b.getBBox().x)
        .map((mark) => mark.getAttribute('class')),
    ]),
  );
const filesInContext = async (page) => (await rowsOf(page, 'In context')).map((row) => row.slice(0, 3));
const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();

const sampleSession = (cwd) =>
  new Transcript({ cwd, id: 'worked' })
    .prompt('one')
    .launch({ 'CLAUDE.md': 'Old root.' })
    .answer()
    .prompt('two')
    .read('db/a.sql')
    .lazy(RULE, HTML, ['db'])
    .changeNote('CLAUDE.md', '1\tNew root.')
    .answer()
    .subagent('helper', (agent) => agent.launch({ 'CLAUDE.md': 'For the subagent.' }).answer())
    .prompt('three')
    .compact()
    .launch({ 'CLAUDE.md': 'New root.' })
    .answer();

test('the list pages through sessions that ended together, and finds an id', async () => {
  const ids = Array.from({ length: 53 }, (_, index) => `run_${10 + index}`);
  const server = await served(machineWith(...ids.map((id) => (cwd) => new Transcript({ cwd, id }).prompt().answer())));
  const { page, expectSound } = await open(server.at('/sessions'));
  const shown = async () => (await rowsOf(page, 'Sessions')).map(([id]) => id);
  expect(await shown()).toEqual(ids.slice(3).reverse());
  await page.getByRole('link', { name: 'Older' }).click();
  await expect.poll(shown).toEqual(['run_12', 'run_11', 'run_10']);
  await page.getByRole('searchbox').fill(' RUN_6 ');
  await page.keyboard.press('Enter');
  await expect.poll(shown).toEqual(['run_62', 'run_61', 'run_60']);
  await expectSound();
  await page.getByRole('link', { name: 'run_61' }).press('Enter');
  await heading(page, 'Session run_61');
  await expectSound();

  await page.goto(`${server.origin}/sessions?id=${encodeURIComponent(HTML)}`);
  await heading(page, 'No session matches that id');
  await page.goto(`${server.origin}/sessions/${'x'.repeat(128)}`);
  expect(await page.getByRole('alert').innerText()).toMatch(/^No session has the id/);
});

test('a session shows its chart, and the texts in context at a prompt for each agent', async () => {
  const server = await served(machineWith(sampleSession));
  const { json } = await server.ask('/api/session?id=worked');
  expect(json.lanes.items.map(({ stays }) => stays.map(({ from, to }) => [Math.floor(from), Math.floor(to)]))).toEqual([
    [[1, 2]],
    [
      [0, 2],
      [2, 3],
    ],
  ]);

  const { page, expectSound } = await open(server.at('/sessions/worked?at=two&file=CLAUDE.md'));
  const texts = () => page.locator('pre').allInnerTexts();
  expect(await lanesOf(page)).toEqual([
    [RULE, ['demand', 'lost']],
    ['CLAUDE.md', ['launch', 'note', 'launch']],
  ]);
  expect(await filesInContext(page)).toEqual([
    ['CLAUDE.md changed', 'At launch', '1'],
    [RULE, 'For its paths', '2'],
  ]);
  await expect.poll(texts).toEqual(['Old root.', '1\tNew root.']);
  expect((await rowsOf(page, 'Compactions'))[0].slice(0, 3)).toEqual(['Prompt 3', RULE, 'auto']);
  await page.getByRole('link', { name: RULE }).click();
  await expect.poll(texts).toEqual([HTML]);
  await expectSound();

  await page.getByRole('slider').press('ArrowRight');
  await heading(page, 'In context at prompt 3');
  expect([await filesInContext(page), await texts()]).toEqual([[['CLAUDE.md', 'Again after compaction', '3']], []]);
  await page.locator('.tracks').click({ position: { x: 20, y: 32 } });
  await expect.poll(texts).toEqual(['Old root.']);
  expect(new URL(page.url()).searchParams.get('at')).toBe('one');

  await page.getByLabel('Agent').selectOption('helper');
  await heading(page, 'In context at prompt 1');
  await page.getByRole('link', { name: 'CLAUDE.md' }).click();
  await expect.poll(texts).toEqual(['For the subagent.']);
  await page.setViewportSize({ width: 400, height: 800 });
  await expectSound();

  await page.goto(`${server.origin}/sessions/worked?at=t`);
  expect(await page.getByRole('alert').innerText()).toMatch(/does not match exactly one prompt/);
  expect(await page.getByText('In context at').count()).toBe(0);
});

test('a text that only a hook saw is labelled as the file on disk, and gate actions and gaps are shown', async () => {
  const machine = machineWith();
  const [path, sourceSha256] = [machine.path('CLAUDE.md'), hash('sha256', 'On disk.')];
  const seen = { session: 'heard', at: '2026-03-02T10:00:00.000Z', via: 'command' };
  const load = {
    ...seen,
    kind: 'event',
    name: 'InstructionsLoaded',
    path,
    scope: 'Project',
    reason: 'session_start',
    sourceSha256,
  };
  const gate = {
    ...seen,
    kind: 'gate',
    action: 'overridden',
    occasion: 'prompt',
    files: [{ path, verdict: 'modified' }],
    note: HTML,
  };
  const ledger = await openLedger(machine);
  await ledger.append(
    [
      { id: 'heard:1', observation: load, texts: { [sourceSha256]: 'On disk.' } },
      { id: 'heard:2', observation: gate },
    ],
    { via: 'spool' },
  );
  await ledger.close();

  const { page, expectSound } = await open(
    (await served(machine)).at(`/sessions/heard?file=${encodeURIComponent(path)}`),
  );
  expect(await page.getByRole('region', { name: 'The file as it was on disk' }).innerText()).toBe('On disk.');
  expect(await page.getByText('The text that the model got').count()).toBe(0);
  expect(await page.locator('.tracks rect.unsure').count()).toBe(1);
  expect(await page.getByText('Gap: The transcript was not found').count()).toBe(1);
  expect((await rowsOf(page, 'What the gate did'))[0].slice(0, 3)).toEqual([
    'Overridden',
    `${path} modified${HTML}`,
    'at a prompt',
  ]);
  await expectSound();
});

test('500 prompts and 100 files are shown a page at a time', async () => {
  const long = (cwd) => {
    const session = new Transcript({ cwd, id: 'long' });
    for (let index = 0; index < 500; index++) {
      session.prompt(`p${index + 1}`);
      if (index > 0 && index % 100 === 0) session.compact();
      session
        .read(`d${index % 100}/a.ts`)
        .lazy(`d${index % 100}/CLAUDE.md`, `Rule ${index}.`)
        .answer();
    }
    return session;
  };
  const { page, expectSound } = await open((await served(machineWith(long))).at('/sessions/long'));
  await heading(page, 'In context at prompt 500');
  expect([(await lanesOf(page)).length, (await filesInContext(page)).length]).toEqual([100, 100]);
  const chart = page.getByRole('region', { name: 'Chart of files' });
  const shadow = () => chart.evaluate((box) => getComputedStyle(box).boxShadow);
  await expect.poll(shadow).toContain('inset');
  await chart.evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await expect.poll(shadow).toBe('none');
  await page.getByRole('link', { name: 'Earlier' }).click();
  await heading(page, 'In context at prompt 450');
  expect(await filesInContext(page)).toHaveLength(50);
  await page.getByRole('slider').press('Home');
  await heading(page, 'In context at prompt 1');
  expect([(await lanesOf(page)).length, await filesInContext(page)]).toEqual([
    50,
    [['d0/CLAUDE.md', 'For its folder', '1']],
  ]);
  await expectSound();
});

describe('with the real Claude Code', () => {
  needs('bwrap');

  test('a rule that briefed re-injects and one that Claude Code restores are told apart', async () => {
    const [DB, UI] = ['.claude/rules/db.md', '.claude/rules/ui.md'];
    const run = drive({
      files: {
        'CLAUDE.md': 'Root.',
        [DB]: scoped('db/**', HTML),
        [UI]: scoped('ui/**'),
        'db/a.sql': 'x',
        'ui/a.ts': 'x',
        ...otherFiles,
      },
      setup: aged(DB, 'db/a.sql', 'ui/a.ts', ...OTHERS),
      before: 'briefed init --keep --no-mod',
      steps: [{ tools: [...OTHERS, 'db/a.sql', 'ui/a.ts'].map(read) }, { prompt: '/compact' }, {}],
    });
    const { id, loads } = run.json('session');
    const machine = machineWith();
    cpSync(run.path('/home/dev/.local/share/briefed'), machine.data, { recursive: true });

    const { page, expectSound } = await open((await served(machine)).at(`/sessions/${id}?file=/repo/${DB}`));
    expect(await lanesOf(page)).toEqual([
      [DB, ['demand', 'reinjected']],
      [UI, ['demand', 'restored']],
      ['CLAUDE.md', ['launch', 'launch']],
    ]);
    expect(await filesInContext(page)).toHaveLength(loads.filter(({ until }) => until === undefined).length);
    expect(await page.getByRole('region', { name: 'The text that the model got' }).innerText()).toBe(HTML);
    await expectSound();
  });
});
