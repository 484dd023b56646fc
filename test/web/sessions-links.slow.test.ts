import { cpSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sessionHref } from '../../web/views/session-links.js';
import { item, tokensFor } from '../server/collector/support.js';
import { approved, PROJECT, prepareCollector, until } from '../server/jobs/support.js';
import { useBrowser } from '../support/browser.js';
import { drive, read } from '../support/claude-code.js';
import { DATABASES } from '../support/database.js';
import { fixture, scoped } from '../support/fixture.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/server.js';
import { Transcript, uuidOf } from '../support/transcript.js';
import { rowsOf, served, tablesThatOverflow } from './sessions-support.js';

needs('ssh-keygen');
const open = useBrowser();
const PHONE = { viewport: { width: 390, height: 844 } };
const SKILL = '.claude/skills/deploy/SKILL.md';

const heading = (page, name) => page.getByRole('heading', { name, exact: true }).waitFor();
/** The title of the selected file, and its texts without the diffs. */
const panelOf = (page) => page.locator('.file-panel :is(h2, pre:not(.diff))').allTextContents();

/** A collector to which machine `a` sent a session with five kinds of violation, and `b` a clean one. */
async function collectorWithViolations(database) {
  const dev = approved({
    'CLAUDE.md': 'Use tabs.\n',
    'db/CLAUDE.md': 'Migrate.\n',
    [SKILL]: '---\ndescription: Deploys.\n---\nGo.\n',
  });
  dev.record('bad', (it) => {
    it.launch({ 'CLAUDE.md': 'Use tabs.' });
    it.attach(
      { type: 'skill_listing', names: ['deploy'] },
      'The following skills are available:\n\n- deploy: Planted line.',
    );
    it.read('db/a.sql').lazy('db/CLAUDE.md', 'Migrate.').changeNote('CLAUDE.md', '1\tPlanted note.').read('db/b.sql');
    it.subagent('helper', (agent) =>
      agent.read('dep/a.js').lazy('dep/CLAUDE.md', 'Planted for the subagent.').answer(),
    );
    it.compact().launch({ 'CLAUDE.md': 'Use tabs.' }).read('db/a.sql').lazy('db/CLAUDE.md', 'Planted second load.');
    it.answer().prompt('later').read('ui/a.ts').lazy('ui/CLAUDE.md', 'Planted and dropped.').compact();
    it.launch({ 'CLAUDE.md': 'Use tabs.' });
  });
  dev.record('good', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }), { start: '2026-03-03T10:00:00Z' });
  const made = await prepareCollector(database, { trusts: dev });
  const { origin, ask } = await made.start();
  const items = await dev.items();
  const isGood = ({ observation }) => observation.session === uuidOf('good');
  await made.send(items.filter((each) => !isGood(each)));
  await made.send(items.filter(isGood), 'b');
  const token = made.tokens.reader;
  await until(async () => expect((await ask('/api/sessions', { token })).json.sessions).toHaveLength(2));
  return {
    ...made,
    dev,
    audited: await made.audit(),
    at: (path) => `${origin}${path}#token=${token}`,
    get: (path) => ask(path, { token }),
  };
}

describe.each(DATABASES)('on $name', (database) => {
  database.needs();

  test('the list names machines, and marks and filters violations and waived findings', async () => {
    const { get, audit, audited, dev, machine: collector } = await collectorWithViolations(database);
    const listed = async (query) =>
      (await get(`/api/sessions?${query}`)).json.sessions.map(({ machine, findings }) => [
        machine,
        findings.violations,
      ]);
    const bad = ['a', audited.sections.violations.count];
    expect(await listed('')).toEqual([['b', 0], bad]);
    expect(await listed('with=violations')).toEqual([bad]);
    expect(await listed('machine=B')).toEqual([['b', 0]]);
    expect((await get('/api/sessions?machine=unknown')).status).toBe(404);
    expect([await listed('machine=b&with=violations'), await listed('with=waived')]).toEqual([[], []]);
    expect((await get('/api/sessions?with=all')).status).toBe(400);
    expect((await get('/api/history?since=2026-03-03T09:00Z')).json.sessions).toBe(1);

    const waive = (path) =>
      collector.run(['waive', path, '--project', PROJECT, '--reason', 'Reviewed.', '--key', dev.key, '--yes']).status;
    expect(waive('db/CLAUDE.md')).toBe(0);
    await audit();
    const { sessions } = (await get('/api/sessions?with=waived')).json;
    expect(sessions.map(({ findings }) => findings)).toEqual([{ violations: 4, pending: 0, waived: 1 }]);
    const { findings } = (await get(`/api/session?id=${sessions[0].id}`)).json;
    expect(findings.items.at(-1)).toMatchObject({ section: 'waived', waiver: { reason: 'Reviewed.' } });
  });
});

test("each violation's link opens its own file and load, and Close returns the focus", async () => {
  const { at, audited } = await collectorWithViolations(DATABASES[0]);
  const { page, settled, expectSound } = await open(at('/sessions'), PHONE);
  const panels = [];
  await page.getByLabel('Show').selectOption('violations');
  await expect
    .poll(async () => (await rowsOf(page, 'Sessions')).map((row) => [row[2], row[7]]))
    .toEqual([['a', '5 violations 1 gap']]);
  expect(await tablesThatOverflow(page)).toEqual([]);
  await page.getByRole('combobox', { name: 'Machine' }).selectOption('b');
  await heading(page, 'No session matches these filters');

  for (const { finding, latest } of audited.sections.violations.items) {
    await page.goto(at(sessionHref({ ...latest[0], path: finding.path })));
    await page.locator('.file-panel').getByText(`violation: ${finding.verdict}`).waitFor();
    await settled();
    panels.push(await panelOf(page));
    if (finding.text) expect(await page.innerText('.file-panel')).toContain('The skill description "deploy", 23 bytes');
  }
  expect(panels.sort()).toEqual([
    // A line that is not in the skill's file stays on its machine.
    [SKILL],
    ['CLAUDE.md', '1\tPlanted note.'],
    ['db/CLAUDE.md', 'Planted second load.'],
    ['dep/CLAUDE.md', 'Planted for the subagent.'],
    ['ui/CLAUDE.md', 'Planted and dropped.'],
  ]);
  const { y, height } = await page.locator('.file-panel h2').boundingBox();
  expect([y >= 0, y + height <= PHONE.viewport.height, await tablesThatOverflow(page)]).toEqual([true, true, []]);
  await expectSound();

  const focused = () => page.evaluate(() => document.activeElement.className || document.activeElement.textContent);
  await page.getByRole('link', { name: 'Close' }).press('Enter');
  await page.locator('.file-panel').waitFor({ state: 'detached' });
  await page
    .getByRole('region', { name: 'What the audit found, table' })
    .getByRole('link', { name: SKILL })
    .press('Enter');
  await expect.poll(focused).toBe('file-panel');
  await page.getByRole('link', { name: 'Close' }).press('Enter');
  await page.locator('.file-panel').waitFor({ state: 'detached' });
  expect(await focused()).toBe(SKILL);
});

test("a missing managed file's link says that the model did not get it", async () => {
  const dev = approved();
  dev.write({ '%/CLAUDE.md': 'Company rules.\n' });
  dev.run(['trust', '--managed', dev.publicKey]);
  dev.run(['approve', '--managed', '--yes', '--key', dev.key]);
  // A managed file is required only after its manifest was first seen.
  const start = new Date(Date.now() + 3_600_000).toISOString();
  dev.record('without', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }), { start });
  expect(JSON.parse(dev.run(['audit', '--json']).stdout).violations).toMatchObject([{ verdict: 'missing' }]);
  const { at, ask } = await served(dev);
  const { finding, latest } = await until(async () => {
    const { items } = (await ask('/api/audit')).json.sections.violations;
    expect(items).toMatchObject([{ finding: { verdict: 'missing' } }]);
    return items[0];
  });
  const { page } = await open(at(sessionHref({ ...latest[0], path: finding.path })));
  expect(await panelOf(page)).toEqual([finding.path]);
  expect(await page.innerText('.file-panel')).toMatch(/violation: missing .* the model did not get it/);
});

test("a collector does not show the diff of its own machine's personal file", async () => {
  const dev = approved();
  dev.write({ '~/.claude/CLAUDE.md': 'Be kind.\n', '../data/config.json': { json: { policy: { user: 'approve' } } } });
  dev.run(['approve', '--user', '--yes', '--key', dev.key]);
  dev.record('personal', (it) => {
    it.launch({ [dev.path('~/.claude/CLAUDE.md')]: 'PRIVATE' });
    it.lines = it.lines.map((line) => line.replace('"Project"', '"User"'));
  });
  dev.run(['audit']);
  const { reader } = await tokensFor(dev, { reader: 'read' });
  const diffFrom = async (server, token) => {
    const { diff } = await until(async () => {
      const { json } = await server.ask(`/api/session?id=${uuidOf('personal')}&file=~/.claude/CLAUDE.md`, { token });
      expect(json.file.findings.items).toMatchObject([{ verdict: 'changed' }]);
      return json.file.findings.items[0];
    });
    server.child.kill();
    await server.exited;
    return diff;
  };
  expect(await diffFrom(await serve(dev, '--local'))).toContain('+PRIVATE');
  expect(await diffFrom(await serve(dev), reader)).toBeUndefined();
});

test('a refused prompt and a /compact are explained, and a short id finds its session', async () => {
  const dev = approved();
  const [ID, TWIN] = ['aa11bb22-0000-4000-8000-000000000001', 'aa11bb22-1111-4000-8000-000000000002'];
  const session = new Transcript({ cwd: dev.cwd, id: ID })
    .prompt('first')
    .launch({ 'CLAUDE.md': 'Use tabs.' })
    .answer();
  session.promptId = 'compacting';
  session.compact('manual').prompt('last').launch({ 'CLAUDE.md': 'Use tabs.' }).answer();
  dev.write({ ...session.files(), ...new Transcript({ cwd: dev.cwd, id: TWIN }).prompt().answer().files() });
  const files = [{ path: dev.path('db/CLAUDE.md'), verdict: 'unlisted' }];
  const refusal = { kind: 'gate', action: 'refused', occasion: 'prompt', promptId: 'refused', files };
  const { start, send, audit, tokens } = await prepareCollector(DATABASES[0], { trusts: dev });
  const { origin } = await start();
  await send([...(await dev.items()), item(ID, 'gate', { ...refusal, at: '2026-03-02T10:00:02.500Z' })]);
  const [{ latest }] = (await audit()).sections.gate.items;

  const href = sessionHref({ ...latest[0], path: 'db/CLAUDE.md' });
  const { page } = await open(`${origin}${href}#token=${tokens.reader}`);
  await page.getByText('The gate refused this prompt').waitFor();
  expect((await rowsOf(page, 'In context')).map(([file]) => file)).toEqual(['CLAUDE.md']);
  expect(await page.innerText('.file-panel')).toMatch(/db\/CLAUDE\.md.*Refused The gate judged it as unlisted/s);
  await page.goto(`${origin}/sessions/${ID}?at=refused`);
  await page.getByText('The gate refused this prompt').waitFor();

  await page.getByRole('link', { name: 'Prompt 2' }).click();
  await page.getByText('This prompt is a /compact').waitFor();
  await page.getByRole('link', { name: 'The next prompt' }).click();
  await heading(page, 'In context at prompt 3');

  await page.goto(`${origin}/sessions/AA11BB22-1`);
  await heading(page, `Session ${TWIN}`);
  await page.goto(`${origin}/sessions/aa11?at=first`);
  await heading(page, 'More than one session matches');
  await page.getByRole('link', { name: ID }).click();
  await heading(page, 'In context at prompt 1');
});

describe('with the real Claude Code', () => {
  needs('bwrap');

  test('a session shows what enforce replaced and withheld, and every link of the gate leads to it', async () => {
    const RULE = '.claude/rules/db.md';
    const run = drive({
      files: {
        '/etc/passwd': `dev:x:${process.getuid?.()}:0::/home/dev:/bin/sh\n`,
        'CLAUDE.md': 'Signed root.',
        [RULE]: scoped('db/**', 'Signed rule.'),
        'db/a.sql': 'x',
        'dep/a.js': 'x',
      },
      before: `git add -A; git commit -qm First; ssh-keygen -q -t ed25519 -N '' -f /home/dev/key
        briefed trust /home/dev/key.pub; briefed approve --yes --key /home/dev/key; briefed init --gate enforce
        echo Edited. >> CLAUDE.md; echo Edited. >> ${RULE}; echo Planted. > dep/CLAUDE.md`,
      steps: [{ tools: ['db/a.sql', 'dep/a.js'].map(read) }, { prompt: '/compact' }, {}],
    });
    const { id, prompts } = run.json('session');
    const machine = fixture({ '.git/HEAD': '' });
    cpSync(run.path('/home/dev/.local/share/briefed'), machine.data, { recursive: true });
    const { at } = await served(machine);
    const { page, settled, expectSound } = await open(
      at(sessionHref({ sessionId: id, promptId: prompts[0].promptId })),
    );
    expect((await rowsOf(page, 'In context')).map(([file]) => file)).toEqual([
      'CLAUDE.md replaced',
      `${RULE} replaced`,
    ]);

    const panels = new Set();
    for (const link of await page.getByRole('region', { name: 'What the gate did, table' }).locator('.wide a').all()) {
      await link.click();
      await page.locator('.file-panel').getByText('The gate judged it').first().waitFor();
      await settled();
      const [title, ...texts] = await panelOf(page);
      panels.add([title, ...new Set(texts.sort())].join(' | '));
      await page.getByRole('link', { name: 'Close' }).click();
      await page.locator('.file-panel').waitFor({ state: 'detached' });
    }
    expect([...panels].sort()).toEqual([
      expect.stringMatching(/^\.claude\/rules\/db\.md \| Signed rule\. \| Signed rule\.\s*Edited\.$/),
      'CLAUDE.md | Signed root. | Signed root.Edited.',
      'dep/CLAUDE.md | Planted.',
    ]);
    await page.getByRole('link', { name: 'Prompt 2' }).click();
    await page.getByText('This prompt is a /compact').waitFor();
    await expectSound();
  });
});
