import { execFileSync } from 'node:child_process';
import axe from 'axe-core';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';
import { needs } from './needs.js';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

/** A name or text that would act if a page took it for HTML. */
export const HTML = '<img src=x onerror="window.injected=1"><b>';

/** One Chromium for a file of tests. It gives a function that opens an address. */
export function useBrowser() {
  needs('chromium');
  let starting = null;
  afterAll(async () => (await starting)?.close());
  return async (url, options = {}) => {
    starting ??= chromium.launch({
      executablePath: execFileSync('which', ['chromium'], { encoding: 'utf8' }).trim(),
      args: QUIET,
    });
    const context = await (await starting).newContext({ viewport: { width: 1280, height: 900 }, ...options });
    onTestFinished(() => context.close());
    const page = await context.newPage();
    const faults = [];
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on(
      'request',
      (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()),
    );
    const settled = async () => {
      await page.waitForSelector('h1');
      await page.waitForFunction(() => !document.querySelector('[aria-busy="true"]'));
    };
    await page.goto(url);
    await settled();
    /** No error, no request to another host, nothing injected, no sideways scroll, and nothing serious from axe in either theme. */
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
      expect([faults, ...state]).toEqual([[], undefined, null, false]);
    };
    return { page, settled, expectSound };
  };
}
