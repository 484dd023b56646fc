import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { HTML, useBrowser } from '../support/browser.js';
import { fixture, scoped } from '../support/fixture.js';
import { serve } from '../support/server.js';

const open = useBrowser();
const RULE = `.claude/rules/${HTML}.md`;
const PROJECT = {
  'CLAUDE.md': `# Shop ${HTML}\n\n<!-- a note -->\n\n@docs/a.md\n\n@docs/gone.md\n`,
  'docs/a.md': 'See @b.md\n',
  'docs/b.md': 'Bee.\n',
  [RULE]: scoped('src/**/*.{ts,tsx}', HTML),
  'src/api/CLAUDE.md': 'Page every list.\n',
  'src/api/orders.ts': '',
  [`src/${HTML}.ts`]: '',
};

const BROKEN_DEFINITIONS = {
  'CLAUDE.md': 'Be brief.\n',
  '.claude/skills/ship/SKILL.md': '---\ndescription: Ships.\nallowed_tools: Read\n---\nShip.\n',
  '.claude/agents/helper.md':
    '---\nname: helper\ndescription: Helps.\ntools: Raed\nmcpServers:\n  - db:\n      url: PRIVATE\n---\nHelp.\n',
  '.claude/settings.json': '{\n  "env": { "TOKEN": "PRIVATE" },\n  "claudeMdExcludes": ["nowhere/*.md"]\n}\n',
};
const SOON = { timeout: 15_000 };

async function start(files) {
  const machine = fixture(files);
  const server = await serve(machine);
  const get = (route, query) => server.ask(`/api/context${route}?${new URLSearchParams(query)}`);
  const rows = async (name, line = 1) =>
    (await get('/file', { name, line })).json.rows.map((row) => [row.line, row.fate, row.delivered]);
  return { machine, server, get, rows };
}

const tiles = (page) =>
  page.locator('svg a > title').evaluateAll((all) => all.map((title) => title.textContent.replace(/~[\d,]+/, 'N')));
const card = (page, name) => page.getByRole('region', { name, exact: true });

describe('the view', () => {
  test('shows cost, imports, findings, texts and a Read, and reflects edits after a reload', async () => {
    const { machine, server } = await start(PROJECT);
    const { page, settled, expectSound } = await open(server.url);
    const { tokens } = JSON.parse(machine.run(['explain', '--json']).stdout);
    expect((await page.locator('.figures dd').allTextContents()).slice(0, 3)).toEqual([
      `~${tokens.total}tokens, <0.1% of the window`,
      '~19,000tokens on top, for its prompt and tools',
      `~${tokens.waiting}tokens in 2 files`,
    ]);
    expect((await tiles(page)).sort()).toEqual([
      `${RULE}: N tokens waiting`,
      'CLAUDE.md: N tokens at launch, 1 error',
      'docs/a.md: N tokens at launch',
      'docs/b.md: N tokens at launch',
      'src/api/CLAUDE.md: N tokens waiting',
    ]);
    expect(await card(page, 'Imports').locator('li li li').textContent()).toMatch(/^line 1 docs\/b.md ~\d+$/);
    expect(await card(page, 'Imports').textContent()).toContain(
      'line 7 docs/gone.md not importedThere is no such file.',
    );

    await card(page, 'Findings').getByRole('link', { name: 'CLAUDE.md:7' }).click();
    await page.waitForSelector('.context-file:focus');
    expect(await page.locator('tr[aria-current] + tr').textContent()).toContain('import-missing');
    expect(await page.locator('tr.comment td').allTextContents()).toEqual(['3', '<!-- a note -->', 'comment, dropped']);

    await page.getByLabel('Path').fill('SRC/');
    await page.waitForURL(/read=SRC/);
    await settled();
    expect(await page.locator('datalist option').evaluateAll((all) => all.map(({ value }) => value))).toEqual([
      `src/${HTML}.ts`,
      'src/api/CLAUDE.md',
      'src/api/orders.ts',
    ]);
    await page.getByLabel('Path').fill('src/api/new.tsx');
    await card(page, 'What it loads').getByRole('link', { name: RULE }).click();
    expect(await page.locator('.context-loaded .quiet').allTextContents()).toEqual([
      'for any file in src/api/',
      'for src/**/*.{ts,tsx}',
    ]);
    await page.waitForSelector('tr.frontmatter');
    await expectSound();

    machine.write({ [RULE]: scoped('lib/**', 'Edited.') });
    await page.setViewportSize({ width: 400, height: 800 });
    await page.reload();
    await expectSound();
    expect(await page.locator('.context-texts td').last().textContent()).toBe('Edited.');
    expect(await page.locator('.context-loaded a').allTextContents()).toEqual(['src/api/CLAUDE.md']);
  });

  test('draws 300 files in labelled groups, with one tab stop and arrows, and lists the smallest', async () => {
    const names = Array.from({ length: 300 }, (_, index) => `packages/p${index % 6}/m${index}/CLAUDE.md`);
    const { server } = await start(Object.fromEntries(names.map((name, index) => [name, 'Word. '.repeat(20 + index)])));
    const { page, expectSound } = await open(server.url);
    const order = (await tiles(page)).map((label) => label.split(':')[0]);
    expect((await page.locator('text.group').allTextContents()).map((text) => text.split(' ')[0]).sort()).toEqual(
      [0, 1, 2, 3, 4, 5].map((index) => `packages/p${index}/`),
    );
    await page.locator('svg a[tabindex="0"]').focus();
    for (const key of ['End', 'Home', 'ArrowRight', 'ArrowRight', 'Enter']) await page.keyboard.press(key);
    await card(page, order[2]).waitFor();
    await page.keyboard.press('Tab');
    expect(await page.locator(':focus').getAttribute('aria-label')).toBe('Path');

    const reached = order.filter((name) => names.includes(name));
    for (const shared of await page.locator('svg a.shared').all()) {
      await shared.click();
      await shared.and(page.locator('[aria-expanded="true"]')).waitFor();
      reached.push(...(await card(page, 'The smaller files').getByRole('link').allTextContents()));
    }
    expect(order.length).toBeLessThan(names.length);
    expect(reached.toSorted()).toEqual(names.toSorted());
    await card(page, 'The smaller files').getByRole('link').last().click();
    await card(page, reached.at(-1)).waitFor();
    await expectSound();
  });

  test('opening a finding after an edit shows the text and the findings of one moment', async () => {
    const { machine, server } = await start({ 'CLAUDE.md': '# Shop\n\n@gone.md\n' });
    const { page, settled } = await open(server.url);
    const finding = (name) => card(page, 'Findings').getByRole('link', { name });
    const linesWithFindings = () => page.locator('tr:has(+ .found) td:nth-child(-n + 2)').allTextContents();
    const close = async () => {
      await page.getByRole('link', { name: 'Close' }).click();
      await page.locator('.context-file').waitFor({ state: 'detached' });
      await settled();
    };
    await finding('CLAUDE.md:3').click();
    await expect.poll(linesWithFindings, SOON).toEqual(['3', '@gone.md']);
    await close();

    machine.write({ 'CLAUDE.md': '# Shop\n\nNew.\n\n@gone.md\n' });
    await finding('CLAUDE.md:3').click();
    await page.waitForSelector('.context-file');
    expect(await linesWithFindings()).toEqual(['5', '@gone.md']);
    expect(await page.locator('tr[aria-current] + .found').count()).toBe(1);

    machine.write({ 'CLAUDE.md': '# Shop\n\nNew.\n\nFixed.\n' });
    await finding('CLAUDE.md:5').click();
    await page.getByRole('cell', { name: 'Fixed.' }).first().waitFor();
    expect(await page.locator('.context-finding').count()).toBe(0);
    await close();
    expect(await page.locator('.context-finding').count()).toBe(0);
    expect(await page.locator(':focus').getAttribute('data-selects-file')).toBe('CLAUDE.md');
  });

  test.each([1280, 390])('at %i px a shared link scrolls to its line, and Close returns the focus', async (width) => {
    const { server } = await start({
      ...PROJECT,
      'docs/b.md': `${'Page every list that can grow.\n\n'.repeat(200)}@gone.md\n${'\nMore.\n'.repeat(50)}`,
    });
    const address = server.url.replace('/#', '/context?file=docs/b.md&line=401#');
    const { page, expectSound } = await open(address, { viewport: { width, height: 700 } });
    const textAtSelectedRow = () =>
      page.locator('tr[aria-current] td:nth-child(2)').evaluate((cell) => {
        const { x, y, height } = cell.getBoundingClientRect();
        return document.elementFromPoint(x + 5, y + height / 2)?.textContent;
      });
    await expect.poll(textAtSelectedRow, SOON).toBe('@gone.md');
    const narrowest = await page
      .locator('.context-texts td:nth-child(2), .context-rows td:has(.path)')
      .evaluateAll((cells) => Math.min(...cells.map(({ clientWidth }) => clientWidth)));
    expect(narrowest).toBeGreaterThan(220);

    const opener = card(page, 'All files').getByRole('link', { name: 'docs/a.md' });
    await opener.press('Enter');
    await card(page, 'docs/a.md').waitFor();
    await page.waitForSelector('.context-file:focus');
    for (const key of ['Tab', 'Enter']) await page.keyboard.press(key);
    await opener.and(page.locator(':focus')).waitFor();
    await expectSound();
  });

  test('shows the text at a finding in a skill, an agent and settings', async () => {
    const { server } = await start(BROKEN_DEFINITIONS);
    const { page, expectSound } = await open(server.url);
    for (const [name, text] of [
      ['.claude/skills/ship/SKILL.md', 'allowed_tools: Read'],
      ['.claude/agents/helper.md', 'tools: Raed'],
      ['.claude/settings.json', '"claudeMdExcludes": ["nowhere/*.md"]'],
    ]) {
      await card(page, 'Findings').getByRole('link', { name }).first().click();
      await card(page, name).waitFor();
      expect((await page.locator('tr:has(+ .found)').allTextContents()).join()).toContain(text);
      expect(await page.content()).not.toContain('PRIVATE');
    }
    await expectSound();
  });

  test('plans a trim only when asked, as the command does, and writes nothing', async () => {
    const text = `# Shop\n\nBe brief.\n\n## API\n\n${'- Handlers in `src/api/` page every list that can grow.\n'.repeat(60)}`;
    const { machine, server } = await start({ 'CLAUDE.md': text, 'src/api/orders.ts': '', 'README.md': '' });
    const { launch, target, moves } = JSON.parse(machine.run(['trim', '--target', '50%', '--json']).stdout);
    const { page, settled, expectSound } = await open(server.url);
    const plans = () =>
      page.evaluate(() => performance.getEntriesByType('resource').filter(({ name }) => name.includes('/trim')).length);
    const trim = card(page, 'Trim the launch');
    expect(await plans()).toBe(0);
    await trim.getByRole('button', { name: 'Plan' }).click();
    expect(await trim.locator('pre').textContent()).toBe(`cd ${machine.cwd} && briefed trim --target ${target}`);
    expect(await trim.locator('[role=status] strong').textContent()).toBe(
      `~${launch.before.toLocaleString('en')} → ~${launch.after} tokens`,
    );
    expect(await card(page, 'The moves').getByRole('link').allTextContents()).toEqual(moves.map((move) => move.target));
    expect(readFileSync(machine.path('CLAUDE.md'), 'utf8')).toBe(text);

    const refreshed = page.waitForResponse(/api\/context$/);
    await page.evaluate(() => dispatchEvent(new Event('focus')));
    await refreshed;
    await expectSound();
    expect(await plans()).toBe(1);
    await trim.getByRole('button', { name: 'Plan' }).click();
    await expect.poll(plans, SOON).toBe(2);
    await settled();

    await trim.getByLabel('Target').fill('half');
    await page.keyboard.press('Enter');
    expect(await trim.getByRole('alert').textContent()).toMatch(/^Invalid target "half"/);
  });

  test('says what to do without files, and names a broken briefed.json', async () => {
    const { machine, server } = await start({});
    const { page, expectSound } = await open(server.url);
    expect(await page.locator('.empty').textContent()).toContain('Write a CLAUDE.md');
    machine.write({ 'CLAUDE.md': 'Hello.\n', '.claude/briefed.json': '{ "budget": ' });
    await page.goto(`${server.origin}/context?file=.claude/briefed.json&line=x`);
    await expectSound();
    expect(await page.getByRole('alert').textContent()).toMatch(/^The checks did not run\. \.claude\/briefed\.json/);
    expect(await page.locator('.figures dd').last().textContent()).toBe('Unknownnot checked');
    expect(await tiles(page)).toEqual(['CLAUDE.md: N tokens at launch']);
    expect(await page.locator('.context-file').textContent()).toContain('its text is not shown');
  });
});

describe('the API', () => {
  const none = undefined;

  test.each(['\n', '\r\n'])('marks frontmatter, comments and changed lines, with %j', async (end) => {
    const text = '---\na: 1\n---\n<!--\nTwin\n\n-->\nTwin\n\n<!-- x --> kept\n\nContents of y\n';
    const { rows } = await start({ 'CLAUDE.md': text.replaceAll('\n', end) });
    expect((await rows('CLAUDE.md')).filter(([, fate, delivered]) => fate || delivered)).toEqual([
      ...[1, 2, 3].map((line) => [line, 'frontmatter', none]),
      ...[4, 5, 6, 7].map((line) => [line, 'comment', none]),
      [8, none, 'Twin'],
      [10, 'changed', ' kept'],
      [12, 'changed', '[text of this file, not a heading from Claude Code] Contents of y'],
    ]);
  });

  test('selects a file by any spelling of its path', async () => {
    const { machine, get } = await start({ 'CLAUDE.md': '@docs/a.md\n', 'docs/a.md': 'Hi.\n' });
    for (const file of ['docs/a.md', './docs/a.md', machine.path('docs/a.md')])
      expect((await get('', { file })).json.selected).toMatchObject({ name: 'docs/a.md', loadsAs: 'docs/a.md' });
  });

  test('marks what is cut, and pages a long file', async () => {
    const { rows } = await start({
      '~/.claude/settings.json': { json: { autoMemoryDirectory: '~/notes' } },
      '~/notes/MEMORY.md': '- same\n'.repeat(2002),
    });
    const first = await rows('~/notes/MEMORY.md');
    expect([first.length, first[199], first[200]]).toEqual([2000, [200, none, '- same'], [201, 'cut', none]]);
    expect(await rows('~/notes/MEMORY.md', 9999)).toEqual([2001, 2002].map((line) => [line, 'cut', none]));
  });

  test('never returns the text of a file that does not load', async () => {
    const { machine, get } = await start({
      'CLAUDE.md': '@~/outside.md @denied.md\n',
      '.claude/settings.json': { json: { permissions: { deny: ['Read(./denied.md)'] } } },
      ...Object.fromEntries(['~/outside.md', 'denied.md', '.env'].map((name) => [name, 'PRIVATE'])),
      '~/.claude.json': { json: { mcpServers: { db: { command: 'db' } }, oauthAccount: { name: 'PRIVATE' } } },
    });
    for (const name of ['.env', machine.path('.env'), '~/outside.md', '../home/outside.md', 'denied.md', '']) {
      const [file, read] = [await get('/file', { name }), await get('/read', { path: name })];
      expect([file.status, read.status, (file.text + read.text).includes('PRIVATE')]).toEqual([404, 200, false]);
    }
    for (const file of ['', '.env', '~/outside.md', 'denied.md', '~/.claude.json', '.claude/settings.json']) {
      const { text, json } = await get('', { file });
      expect([text.includes('PRIVATE'), json.selected?.texts]).toEqual([false, undefined]);
    }
    expect((await get('/read', { path: '~/outside.md' })).json.outcome).toEqual({
      name: '~/outside.md',
      files: [],
      none: 'outside',
    });
  });

  test('shows a finding in the target of a link beside the text that loads through the link', async () => {
    const { machine, get } = await start({ 'docs/shared.md': 'Hello.\n\n@gone.md\n' });
    symlinkSync('docs/shared.md', machine.path('CLAUDE.md'));
    for (const file of ['CLAUDE.md', 'docs/shared.md']) {
      const { loadsAs, texts, findings } = (await get('', { file })).json.selected;
      expect([loadsAs, texts.lines, findings.map(({ line }) => line)]).toEqual(['CLAUDE.md', 3, [3]]);
    }
  });

  test('a Read includes the skills of its folder and the hooks around it', async () => {
    const hooks = { PostToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command: 'date' }] }] };
    const { get } = await start({
      '.claude/settings.json': { json: { hooks } },
      'app/.claude/skills/ship/SKILL.md': '---\ndescription: Ships.\n---\nShip.\n',
      'app/main.ts': '',
    });
    const { sources } = (await get('/read', { path: 'app/main.ts' })).json.outcome;
    expect(sources.map(({ kind, file }) => [kind, file])).toEqual([
      ['hook-output', '.claude/settings.json'],
      ['skill-listing', 'app/.claude/skills/ship/SKILL.md'],
    ]);
  });

  test('accepts quotes and backslashes in a path, and explains errors', async () => {
    const { machine, get } = await start({ ...PROJECT, '.claude/rules/docs.md': scoped('docs/**') });
    const brought = async (path) => (await get('/read', { path })).json.outcome.files.map(({ because }) => because);
    for (const path of [' "src\\api\\orders.ts" ', './src/api/orders.ts', machine.path('src/api/orders.ts')])
      expect(await brought(path)).toEqual(['any file in src/api/', 'src/**/*.{ts,tsx}']);
    expect(await brought('src/api/new/')).toEqual(['any file in src/api/']);
    expect(await brought('docs/a.md')).toEqual(['docs/**']);
    expect(await brought('x'.repeat(4000))).toEqual([]);
    for (const path of ['a\0b', 'x'.repeat(5000)]) expect((await get('/read', { path })).status).toBe(400);
    rmSync(machine.cwd, { recursive: true });
    expect(await get('')).toMatchObject({ status: 409, json: { error: expect.stringContaining(machine.cwd) } });
  });
});
