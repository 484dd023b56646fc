import { expect, test } from 'vitest';
import { openLedger } from '../../src/observe/ledger/ledger.js';
import { createToken } from '../../src/observe/ledger/tokens.js';
import { useBrowser } from '../support/browser.js';
import { fixture } from '../support/fixture.js';
import { serve } from '../support/server.js';
import { Transcript, uuidOf } from '../support/transcript.js';

const open = useBrowser();
const FILES = { 'CLAUDE.md': 'Hello. @a.md\n', 'a.md': 'More.\n' };
const headings = (page) => page.locator('h2').allTextContents();

test('the secret is removed from the URL and the browser history, and works in another tab', async () => {
  const server = await serve(fixture(FILES));
  const { page } = await open(`${server.origin}/context?file=a.md#token=${server.secret}`);
  expect([page.url(), await page.title()]).toEqual([`${server.origin}/context?file=a.md`, 'Context · briefed']);
  const other = await page.context().newPage();
  await other.goto(server.origin);
  await other.waitForSelector('.figures');
  await page.goBack();
  expect(page.url()).toBe('about:blank');
});

test('a missing or old secret shows only the sign-in form, and the right one shows the view', async () => {
  const server = await serve(fixture(FILES));
  const { page, expectSound } = await open(server.origin);
  expect([await headings(page), await page.getByRole('alert').count()]).toEqual([['Sign in'], 0]);
  await page.goto(`${server.origin}/#token=old`);
  expect(await page.getByRole('alert').textContent()).toMatch(/^That token is not valid\./);
  await expectSound();
  expect(await headings(page)).toEqual(['Sign in']);
  await page.goto(server.url);
  await page.waitForSelector('.figures');
  expect(page.url()).toBe(`${server.origin}/`);
  expect((await server.ask('/api/context', { token: 'old' })).status).toBe(401);
});

test('a collector asks for a read token, and has no checkout to show', async () => {
  const machine = fixture(FILES);
  const ledger = await openLedger({ data: machine.data });
  const [read, ingest] = [
    await createToken(ledger.store.db, 'reader', 'read'),
    await createToken(ledger.store.db, 'laptop', 'ingest'),
  ];
  await ledger.close();
  const server = await serve(machine);
  const { page, expectSound } = await open(`${server.origin}/context`);
  const signIn = async (token) => {
    await page.getByLabel('Token').fill(token);
    await Promise.all([page.waitForResponse('**/api/about'), page.keyboard.press('Enter')]);
  };
  await signIn('wrong');
  expect(await page.getByRole('alert').textContent()).toMatch(/^That token is not valid\./);
  await signIn(ingest);
  expect(await page.getByRole('alert').textContent()).toBe('A token with the role ingest may not do this.');
  await signIn(` ${read} `);
  expect(await page.locator('.empty').textContent()).toMatch(/^This view needs a checkout.*briefed serve/);
  for (const name of ['History', 'Sessions', 'Audit']) {
    await page.getByRole('link', { name }).click();
    const hints = await page.getByRole('region', { name: 'Connect the first machine' }).textContent();
    expect(hints).toMatch(/briefed trust .*briefed token create .*briefed init .*--token-file/);
  }
  await page.setViewportSize({ width: 390, height: 800 });
  await expectSound();
  expect(page.url() + (await page.evaluate(() => JSON.stringify(localStorage)))).not.toContain(read);
  for (const route of ['', '/file?name=CLAUDE.md', '/read?path=a.md'])
    expect(await server.ask(`/api/context${route}`, { token: read })).toMatchObject({
      status: 404,
      json: { error: expect.stringMatching(/^A collector has no project files\./) },
    });
});

test('the theme follows the system until one is chosen, which is kept', async () => {
  const { page, settled } = await open((await serve(fixture(FILES))).url, { colorScheme: 'dark' });
  const becomes = (colour) =>
    expect
      .poll(() => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor), { timeout: 20_000 })
      .toBe(colour);
  const [dark, light] = ['rgb(17, 20, 25)', 'rgb(245, 246, 248)'];
  await becomes(dark);
  await page.getByLabel('Theme').selectOption('Light');
  await becomes(light);
  await page.reload();
  await settled();
  await becomes(light);
  await page.getByLabel('Theme').selectOption('System');
  await becomes(dark);
});

test('the keyboard skips to the content, and back and forward restore what was selected', async () => {
  const { page } = await open((await serve(fixture(FILES))).url);
  const selected = (names) =>
    expect.poll(() => page.locator('.context-file h2').allTextContents(), { timeout: 20_000 }).toEqual(names);
  await page.evaluate(() => Object.assign(window, { sameLoad: true }));
  await page.keyboard.press('Tab');
  expect(await page.locator(':focus').textContent()).toBe('Skip to the content');
  for (const key of ['Enter', 'Tab', 'Enter']) await page.keyboard.press(key);
  await selected(['CLAUDE.md']);
  for (const key of ['ArrowRight', 'Enter']) await page.keyboard.press(key);
  await selected(['a.md']);
  await page.getByRole('navigation').getByRole('link', { name: 'Context' }).press('Enter');
  await selected([]);
  for (const [step, name] of [
    ['goBack', 'a.md'],
    ['goBack', 'CLAUDE.md'],
    ['goForward', 'a.md'],
  ]) {
    await page[step]();
    await selected([name]);
  }
  expect(await page.evaluate(() => window.sameLoad)).toBe(true);
});

test('a trailing slash opens the view, and a mistyped path gives a page, except to a program', async () => {
  const server = await serve(fixture(FILES));
  const { page } = await open(`${server.origin}/audit/#token=${server.secret}`);
  expect(await page.title()).toBe('Audit · briefed');
  for (const path of ['/adit', '/audit/more', '/constructor']) {
    expect((await page.goto(server.origin + path)).status()).toBe(404);
    await page.getByRole('heading', { name: 'There is no page at this address' }).waitFor();
  }
  for (const path of ['/sessions/%E0%A4%A', '/100%']) {
    await page.goto(server.origin + path);
    await page.getByRole('heading', { name: 'There is no page at this address' }).waitFor();
  }
  const asBrowser = await server.ask('/api/adit', { headers: { accept: 'text/html' } });
  expect([asBrowser.json, (await server.ask('/adit')).json]).toEqual(
    Array(2).fill({ error: 'There is no such route.' }),
  );
});

test('Back and a reload restore the filters and both scroll positions, and another view starts at the top', async () => {
  const files = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`.claude/rules/${n}.md`, `Rule ${n}.`]));
  const machine = fixture(files);
  const transcript = new Transcript({ cwd: machine.cwd, start: new Date().toISOString() });
  machine.write(transcript.prompt(uuidOf('prompt')).launch(files).answer().files());
  const server = await serve(machine);
  const viewport = { width: 1280, height: 200 };
  const { page, settled } = await open(`${server.origin}/history#token=${server.secret}`, { viewport });
  await page.getByLabel('Project').selectOption('*');
  await page.getByLabel('Period').selectOption('7d');
  await settled();
  const box = page.locator('.scroll', { hasText: '39.md' }).first();
  const state = async () => [
    await page.getByLabel('Project').inputValue(),
    await page.getByLabel('Period').inputValue(),
    ...(await box.evaluate(({ scrollTop }) => [Math.round(scrollY), Math.round(scrollTop)])),
  ];
  await box.evaluate((element) => {
    scrollTo(0, 600);
    element.scrollTo(0, 300);
  });
  expect(await state()).toEqual(['*', '7d', 600, 300]);
  await page.getByRole('link', { name: 'Sessions', exact: true }).dispatchEvent('click');
  await page.waitForSelector('.session-list');
  expect([await page.evaluate(() => scrollY), new URL(page.url()).search]).toEqual([0, '?project=*&since=7d']);
  await page.getByLabel('Period').selectOption('1d');
  await page.goBack();
  for (const step of ['goBack', 'reload']) {
    await page[step]();
    await expect.poll(state, { timeout: 20_000 }).toEqual(['*', '7d', 600, 300]);
  }
});
