import { expect, test } from 'vitest';
import { item, withLedger } from '../server/collector/support.js';
import { approved, laptop, PROJECT, prepareCollector, receiver, until } from '../server/jobs/support.js';
import { HTML, useBrowser } from '../support/browser.js';
import { DATABASES } from '../support/database.js';
import { fixture } from '../support/fixture.js';
import { needs } from '../support/needs.js';
import { serve } from '../support/server.js';
import { uuidOf } from '../support/transcript.js';
import { rowsOf } from './sessions-support.js';

needs('ssh-keygen');
const open = useBrowser();

const card = (page, name) => page.getByRole('region', { name, exact: true });

test('an audit without sessions does not pass, and says what to do', async () => {
  const { origin, secret } = await serve(fixture());
  const { page, expectSound } = await open(`${origin}/audit#token=${secret}`);
  await page.getByRole('heading', { name: 'No evidence' }).waitFor();
  expect(await page.textContent('main')).toContain('Run Claude Code in this project');
  expect(await page.textContent('main')).not.toMatch(/passed|Silent/);
  await expectSound();
});

test('a clean session passes, without a reload', async () => {
  const dev = approved();
  const { origin, secret } = await serve(dev);
  const { page, expectSound } = await open(`${origin}/audit#token=${secret}`);
  dev.record('good', (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' }));
  await page.getByRole('heading', { name: 'Audit passed' }).waitFor();
  expect(await page.textContent('main')).toMatch(/Not judged.*1 session whose scripts/);
  await expectSound();
});

test("a collector's front page shows violations, gaps, the gate, the ledger and silent machines", async () => {
  const dev = approved({ 'CLAUDE.md': '@a.md\n', 'a.md': 'Use tabs.\n' });
  dev.record('bad', (it) => {
    it.launch({ 'CLAUDE.md': '@a.md', 'a.md': HTML }).read(`dep/${HTML}.js`).lazy('dep/CLAUDE.md', 'Hi.');
    for (let n = 0; n < 19; n++) it.lazy(`${HTML}/${n}/CLAUDE.md`, 'Hi.');
  });
  const files = [{ path: dev.path(HTML), verdict: HTML }];
  const refusal = item(uuidOf('bad'), 'gate', { kind: 'gate', action: 'refused', occasion: HTML, files, note: HTML });
  const { start, send, audit, tokens, machine } = await prepareCollector(DATABASES[0], { trusts: dev });
  const { origin } = await start('--otlp', (await receiver([503, { 'retry-after': '600' }])).url);
  await send([...(await dev.items()), refusal, item('torn', 'lost', { kind: 'lost', cause: HTML })]);
  const created = new Date(Date.now() - 10 * 86_400_000).toISOString();
  await withLedger(machine, ({ store }) => store.db.updateTable('tokens').set({ created }).execute());
  await until(async () => expect((await audit()).ledger.outputs[0].problem).toBeDefined());

  const { page, expectSound } = await open(`${origin}/#token=${tokens.reader}`);
  await expectSound();
  expect(await page.textContent('.outcome')).toBe('Audit failed21 violations and 1 gap.');
  expect(await card(page, 'Violations').textContent()).toContain(`dep/${HTML}.js → dep/CLAUDE.md`);
  expect(await card(page, 'Gaps').textContent()).toContain(`could not be read: ${HTML}`);
  expect(await card(page, 'The gate').textContent()).toContain(`Note: ${HTML}`);
  expect(await card(page, 'The ledger').textContent()).toContain(
    `${(await audit()).ledger.outputs[0].waiting} records waiting. The receiver answered 503.`,
  );
  expect(await card(page, 'Silent machines').locator('td.path').allTextContents()).toEqual(['b']);

  await page.getByRole('link', { name: 'Next' }).press('Enter');
  await page.getByText('Page 2 of 2').waitFor();
  const violations = card(page, 'Violations');
  expect(await violations.textContent()).toContain('Project include: CLAUDE.md → a.md');
  expect(await violations.locator('.removed, .added').allTextContents()).toEqual(['-Use tabs.\n', `+${HTML}\n`]);
  await page.getByLabel('Silent after').selectOption('14');
  await page.getByText('0 of 2 machines').waitFor();
  expect(new URL(page.url()).search).toBe('?violations=2&silent=14');
  await page.setViewportSize({ width: 390, height: 800 });
  await expectSound();

  await violations.locator('.latest-sessions a').click();
  await page.getByRole('region', { name: /a\.md/ }).getByText(HTML).first().waitFor();
  const { pathname, searchParams } = new URL(page.url());
  expect([pathname, searchParams.get('file')]).toEqual([`/sessions/${uuidOf('bad')}`, 'a.md']);
});

test("a branch's own edit shows as pending, and does not fail", async () => {
  const dev = approved();
  dev.write({ 'CLAUDE.md': 'Use spaces.\n' });
  dev.run(['approve', '--yes']);
  dev.record('edit', (it) => it.launch({ 'CLAUDE.md': 'Use spaces.' }));
  const items = await dev.items();
  const { scope, project, sha256 } = items
    .map(({ observation }) => observation)
    .find(({ kind, signature }) => kind === 'manifest' && !signature);
  const governed = { kind: 'governed', manifests: [{ scope, project, sha256 }], managedDir: '/etc/claude-code' };
  const config = { policy: { pending: 'allow' } };
  const { start, send, audit, tokens } = await prepareCollector(DATABASES[0], { trusts: dev, config });
  const { origin } = await start();
  await send([...items, item(uuidOf('edit'), 'governed', { ...governed, isBranch: true })]);
  expect((await audit()).outcome).toBe('passed');
  const { page, expectSound } = await open(`${origin}/audit#token=${tokens.reader}`);
  await expectSound();
  expect(await card(page, 'Pending review').textContent()).toMatch(/CLAUDE\.md.*1 load/);
});

test('the shown command waives a violation, and the view lists machines, scope, coverage and a disabled output', async () => {
  const dev = approved();
  dev.record('bad', (it) => it.launch({ 'CLAUDE.md': 'Use spaces.' }));
  const other = laptop();
  other.git('remote', 'set-url', 'origin', 'https://example.com/toys/demo.git');
  other.record('toy', (it) => it.launch({ 'CLAUDE.md': 'Anything.' }));
  const config = { policy: { outOfScope: ['example.com/toys/*'] } };
  const { start, send, audit, tokens, machine } = await prepareCollector(DATABASES[0], {
    trusts: dev,
    config,
    env: { BRIEFED_WEBHOOK_SECRET: `whsec_${Buffer.alloc(32, 1).toString('base64')}` },
  });
  const { origin } = await start('--webhook', (await receiver([410])).url);
  await send(await dev.items());
  await send(await other.items(), 'b');
  await until(async () => expect((await audit()).ledger.outputs[0].disabled).toBe(true));
  const { page, expectSound } = await open(`${origin}/audit#token=${tokens.reader}`);
  expect(await card(page, 'The ledger').textContent()).toMatch(/WebhookDisabled.*briefed outputs resume webhook/);
  expect(await page.textContent('.figures')).toContain('Out of scope1loads in 1 session');
  expect(await rowsOf(page, 'Projects')).toEqual([
    [PROJECT, 'signed', 'none', expect.stringMatching(/ on a$/)],
    ['example.com/toys/demo', 'none, out of scope', 'none', expect.stringMatching(/ on b$/)],
  ]);

  await page.getByRole('combobox', { name: 'Machine' }).selectOption('b');
  await page.getByText('1 other session is out of scope.').waitFor();
  await page.getByRole('combobox', { name: 'Machine' }).selectOption('a');
  await page.getByText('How to waive').click();
  await expectSound();
  const command = await page.locator('.how-to-waive pre').textContent();
  const filledIn = { REASON: HTML, KEY: dev.key };
  const [, ...args] = command.split(' ').map((word) => filledIn[word] ?? word);
  expect(machine.run([...args, '--yes', '--until', '2999-01-01'])).toMatchObject({ status: 0 });
  await until(async () => expect((await audit()).outcome).toBe('passed'));
  await page.getByRole('link', { name: 'Audit', exact: true }).click();
  await page.getByText('No open violation and no gap in 1 session. 1 finding is waived.').waitFor();
  expect(await card(page, 'Waived').textContent()).toMatch(/CLAUDE\.md.*Waived by .*, until .*299[89].*: <img/s);
  await expectSound();
});
