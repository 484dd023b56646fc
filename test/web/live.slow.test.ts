import { setTimeout } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { approved, PROJECT, until } from '../server/jobs/support.js';
import { useBrowser } from '../support/browser.js';
import { needs } from '../support/needs.js';
import { DEPLOYMENTS } from './deployments.js';

needs('ssh-keygen');
const open = useBrowser();

const BROWSER = { hasClock: true, ignoreHTTPSErrors: true };
const good = (it) => it.launch({ 'CLAUDE.md': 'Use tabs.' });
const bad = (it) => it.launch({ 'CLAUDE.md': 'Use spaces.' });
const tab = (page, name) => page.getByRole('navigation', { name: 'Views' }).getByRole('link', { name });
const asOf = async (page) => Date.parse(await page.locator('.as-of time').getAttribute('datetime'));
const outcome = (page) => page.locator('.outcome h2').allTextContents();
const alerts = async (page) => (await page.getByRole('alert').allTextContents()).join('\n');

/** Makes the page list the routes that it asks for in `asked`, and count its unanswered requests in `waiting`. */
function watchRequests(page) {
  return page.evaluate(() => {
    const { fetch } = window;
    Object.assign(window, { asked: [], waiting: 0 });
    window.fetch = async (href, options) => {
      window.asked.push(href.split('?')[0]);
      window.waiting++;
      try {
        const response = await fetch(href, options);
        return new Response(await response.text(), response);
      } finally {
        window.waiting--;
      }
    };
  });
}

/**
 * Moves the page's time on until `read` gives the expected value. Unless the server is frozen, time is not skipped
 * during a request, which would time out.
 */
function eventually(page, read, expected, { isFrozen = false } = {}) {
  return until(async () => {
    try {
      expect(await read(page)).toEqual(expected);
    } catch (error) {
      if (isFrozen || (await page.evaluate(() => window.waiting === 0))) await page.clock.fastForward(5000);
      await setTimeout(300);
      throw error;
    }
  });
}

function setVisibility(page, value) {
  return page.evaluate((state) => {
    Object.defineProperty(document, 'visibilityState', { value: state, configurable: true });
    document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
  }, value);
}

describe.each(DEPLOYMENTS)('on $name', (deployment) => {
  deployment.needs();

  async function passingAudit() {
    const dev = approved();
    dev.record('good', good);
    const site = await deployment.create(dev);
    await site.deliver();
    const opened = await open(`${site.origin}/audit#token=${site.token}`, BROWSER);
    await watchRequests(opened.page);
    await eventually(opened.page, outcome, ['Audit passed']);
    return { dev, site, ...opened };
  }

  test('an open view stays current while its tab is visible, and leaves the reader undisturbed', async () => {
    const { dev, site, page, settled } = await passingAudit();
    const first = await asOf(page);
    dev.record('bad', bad, { start: '2026-03-03T10:00:00Z' });
    await site.deliver();
    await eventually(page, outcome, ['Audit failed']);
    // The page gives the time of its oldest answer, which may be renewed a little later.
    await eventually(page, async () => (await asOf(page)) > first, true);

    await tab(page, 'Sessions').click();
    const rows = page.locator('.listing tbody tr');
    await eventually(page, () => rows.count(), 2);
    await page.setViewportSize({ width: 1280, height: 200 });
    await rows.last().getByRole('link').first().focus();
    await page.evaluate(() => getSelection().selectAllChildren(document.activeElement));
    const reader = () => page.evaluate(() => [document.activeElement.href, String(getSelection()), scrollY > 0]);
    const before = await reader();
    expect(before).toEqual([expect.stringContaining('/sessions/'), expect.stringMatching(/\w/), true]);
    dev.record('newest', good, { start: '2026-03-04T10:00:00Z' });
    await site.deliver();
    await eventually(page, () => rows.count(), 3);
    expect(await reader()).toEqual(before);

    await settled();
    await setVisibility(page, 'hidden');
    await page.evaluate(() => window.asked.splice(0));
    await page.clock.runFor(120_000);
    expect(await page.evaluate(() => window.asked)).toEqual([]);
    await setVisibility(page, 'visible');
    await until(async () => expect(await page.evaluate(() => window.asked)).toContain('/api/sessions'));
  });

  test('a slow answer for another project shows a sign of loading, and none of the old figures', async () => {
    const { page } = await passingAudit();
    await tab(page, 'History').click();
    await eventually(page, () => page.locator('.figures').count(), 1);
    let answer = () => {};
    const held = new Promise((resolve) => (answer = resolve));
    await page.route('**/api/history*', (route) => held.then(() => route.continue()));
    const project = page.getByLabel('Project');
    await project.focus();
    await project.selectOption((await project.inputValue()) === '*' ? PROJECT : '*');
    await page.getByRole('status').getByText('Loading').waitFor();
    expect(await page.locator('.figures').count()).toBe(0);
    answer();
    await page.waitForSelector('.figures');
    expect(await project.evaluate((select) => select === document.activeElement)).toBe(true);
  });

  test('a frozen or stopped server gets a notice, and a refused token gets the sign-in card', async () => {
    const { site, page, expectSound } = await passingAudit();
    const unknown = ["The audit's result is unknown"];
    const signIn = async (text) => {
      await eventually(page, () => page.locator('h2').allTextContents(), ['Sign in']);
      expect(await alerts(page)).toMatch(/^That token is not valid\./);
      await page.getByLabel('Token or address').fill(text);
      await page.keyboard.press('Enter');
    };
    const recovers = async () => {
      await eventually(page, async () => [await outcome(page), await alerts(page)], [['Audit passed'], '']);
    };

    // Windows has no signal that freezes a process.
    if (process.platform !== 'win32') {
      site.server.child.kill('SIGSTOP');
      await eventually(page, alerts, expect.stringContaining('It is busy or frozen.'), { isFrozen: true });
      expect(await outcome(page)).toEqual(unknown);
      site.server.child.kill('SIGCONT');
      await recovers();
    }

    await site.stop();
    await eventually(page, alerts, expect.stringContaining('This page is not current. The server does not answer.'));
    expect(await outcome(page)).toEqual(unknown);
    await expectSound();
    const printed = await site.start();
    if (printed) await signIn(printed);
    await recovers();

    await signIn(await site.invalidateToken());
    await recovers();

    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.getByRole('heading', { name: 'Sign in' }).waitFor();
    const stored = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]));
    expect([stored.includes('briefed-token'), await alerts(page)]).toEqual([false, '']);
    // Without a server, anything that the next user sees would come from the cache.
    await site.stop();
    await page.getByLabel('Token or address').fill('another');
    await page.keyboard.press('Enter');
    await page.getByText('This could not be loaded yet.').waitFor();
    expect(await page.locator('main h2').count()).toBe(0);
  });

  test('during the first read, History shows progress and then the whole, never a part', async () => {
    const dev = approved();
    for (let n = 0; n < 600; n++) dev.record(`session ${n}`, good);
    const site = await deployment.create(dev, { holdsReading: true });
    await site.deliver();
    const { page } = await open(`${site.origin}/history#token=${site.token}`, {
      ignoreHTTPSErrors: true,
      waits: false,
    });
    await page.getByRole('progressbar').waitFor();
    expect(await page.locator('.figures').count()).toBe(0);
    await page.evaluate(() => {
      window.shown = new Set();
      const record = () =>
        window.shown.add(
          document.querySelector('.figures dd')?.firstChild.textContent ??
            document.querySelector('main h2')?.textContent,
        );
      new MutationObserver(record).observe(document.body, { subtree: true, childList: true, characterData: true });
    });
    await site.release();
    await page.waitForSelector('.figures', { timeout: 120_000 });
    const shown = await page.evaluate(() => [...window.shown]);
    expect(shown.filter((text) => text && text !== 'Reading the sessions')).toEqual(['600']);
  });
});
