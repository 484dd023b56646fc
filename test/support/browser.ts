import { execFileSync } from 'node:child_process';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { needs } from './needs.js';

const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A string that runs a script if a page treats it as HTML. */
export const HTML = '<img src=x onerror="window.injected=1"><b>';

/**
 * Shares one Chromium between the tests of a file. Returns a function that opens a URL, and unless `waits` is false
 * waits until the page has loaded its data. With `hasClock`, the test can move the page's time with `page.clock`.
 */
export function useBrowser() {
  needs('chromium');
  let starting = null;
  afterAll(async () => (await starting)?.close());
  return async (url, { hasClock = false, waits = true, ...options } = {}) => {
    starting ??= chromium.launch({
      executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
      args: CHROMIUM_FLAGS,
    });
    const context = await (await starting).newContext({ viewport: { width: 1280, height: 900 }, ...options });
    onTestFinished(() => context.close());
    if (hasClock) await context.clock.install();
    const page = await context.newPage();
    const errors = [];
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && errors.push(message.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && errors.push(request.url()),
    );
    const settled = async () => {
      await page.waitForSelector('h1');
      await page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));
    };
    await page.goto(url);
    if (waits) await settled();
    /** Expects no page error, request to another host, injected HTML, horizontal scroll or serious axe violation. */
    const expectSound = async () => {
      await settled();
      await page.evaluate(axe.source);
      for (const colorScheme of ['dark', 'light']) {
        await page.emulateMedia({ colorScheme });
        const { violations } = await page.evaluate(() => window.axe.run());
        const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
        expect(serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
      }
      const state = await page.evaluate(() => [
        window.injected,
        document.querySelector('img[src="x"]'),
        document.documentElement.scrollWidth > innerWidth,
      ]);
      expect([errors, ...state]).toEqual([[], undefined, null, false]);
    };
    return { page, settled, expectSound };
  };
}
