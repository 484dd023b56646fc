import { resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { deriveSession } from '../../../src/observe/sessions/derive/session.js';
import { manifestItem } from '../../../src/observe/sessions/manifest-item.js';
import { holdsCredentials, redactCredentials } from '../../../src/observe/sessions/privacy/credentials.js';
import { abbreviateHome, homeText, restoreHome } from '../../../src/observe/sessions/privacy/home.js';
import { forCollector } from '../../../src/observe/sessions/privacy/withhold.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { extractToolCall } from '../../../src/observe/sessions/transcripts/calls.js';
import { formatManifest } from '../../../src/prove/approval/format.js';
import { comesFromApprovedSource } from '../../../src/prove/audit/texts.js';

const AT = '2026-01-02T03:04:05.000Z';
const frontmatter = (fields) => `---\nname: kept\n${fields}\ndescription: Also kept.\n---\nThe body.\n`;

describe('credentials', () => {
  test.each([
    ['a block', frontmatter('mcpServers:\n  - a:\n      env:\n        TOKEN: SECRET')],
    ['a list that is not indented', frontmatter('mcpServers:\n- a:\n    args:\n    - SECRET')],
    ['one line', frontmatter('hooks: { Stop: [{ hooks: [{ command: SECRET }] }] }')],
    ['braces over several lines', frontmatter('mcpServers: {\n  a: { url: SECRET }\n}')],
    ['a block of text', frontmatter('hooks:\n  Stop:\n    - command: |\n        SECRET: x\n        curl SECRET')],
    ['a comment', frontmatter('hooks:\n# command: SECRET\n  Stop: []')],
    ['a quoted key', frontmatter('"hooks":\n  "X Key": SECRET')],
    ['an alias', frontmatter('shared: &token SECRET\nenv:\n  TOKEN: *token')],
    ['CRLF and a byte-order mark', `\uFEFF${frontmatter('env:\n  TOKEN: SECRET')}`.replaceAll('\n', '\r\n')],
    ['frontmatter that is not closed', '---\nenv:\n  TOKEN: SECRET\n'],
    ['JSON', '{"mcpServers":{"a":{"args":["-t","SECRET"],"env":{"A":"\\"SECRET"}}},"apiKeyHelper":"echo SECRET"}'],
    ['a permission', '{"permissions":{"allow":["Bash(curl -u SECRET:*)"]}}'],
    ['JSON that is cut short', '{\n  "hooks": {\n    // SECRET\n    "url": "https://SECRET'],
  ])('are hidden in %s, line for line', (_, text) => {
    const copy = redactCredentials(text);
    expect(copy).not.toContain('SECRET');
    expect([copy.split('\n').length, holdsCredentials(copy)]).toEqual([text.split('\n').length, false]);
  });

  test('keys, the type of a hook and all other fields are not hidden', () => {
    const hide = (text) => redactCredentials(text).replace(/hidden \w{4}/g, 'hidden');
    const hook = (url) => frontmatter(`hooks:\n  Stop:\n    - type: http\n      url: ${url}`);
    expect(hide(hook('https://example.com'))).toBe(hook('"[hidden]"'));
    expect(hide('{"env":{"A":"b"},"language":"Dutch"}')).toBe('{"env":{"A":"[hidden]"},"language":"Dutch"}');
    expect(holdsCredentials(`${frontmatter('paths: src')}Set\nenv:\n  NAME: value\n`)).toBe(false);
  });
});

test.each([
  'T=SECRET; echo x > "$T.txt"',
  'export T=SECRET; cd "$T" && touch a',
  'for t in SECRET; do touch "$t"; done',
  `bash -c 'touch "$1"' - SECRET`,
  `T=SECRET bash -c 'touch "$T"'`,
  'HOME=/SECRET; touch ~/a; cat ~/a',
  'T=SECRET; cat "$T"; cp a "$T"/*.txt',
])('the record of %s has no value of a variable', (command) => {
  const call = extractToolCall(
    { id: 'a', name: 'Bash', input: { command: `touch ~/b; ${command}` } },
    resolve('/repo'),
    resolve('/home/dev'),
  );
  expect(call).toMatchObject({ changes: [resolve('/home/dev/b')], unclear: true });
  expect(JSON.stringify(call)).not.toContain('SECRET');
});

describe('what a collector gets', () => {
  const item = (name, observation, ...texts) => ({
    id: `s:${name}`,
    observation: { session: 's', at: AT, ...observation },
    texts: Object.fromEntries(texts.map((text) => [sha256Of(text), text])),
  });
  const placeAt = (root, home) => item('place', { kind: 'place', project: 'example.com/a', root, cwd: root, home });
  const launchOf = (...files) =>
    item(
      'launch',
      {
        kind: 'launch',
        offset: 0,
        extractor: 1,
        uuid: 'u',
        files: files.map(([path, scope, text]) => ({ path, scope, sha256: sha256Of(text) })),
      },
      ...files.map(([, , text]) => text),
    );
  const textsOf = (items) => items.flatMap(({ texts }) => Object.values(texts));
  const derived = (items) => {
    const texts = Object.assign({}, ...items.map((each) => each.texts));
    const observations = items.map(({ observation }) => observation);
    return deriveSession('s', observations, (sha256) => texts[sha256]);
  };

  test('paths of Windows have ~, and filtering twice changes nothing', () => {
    const items = [
      placeAt('C:\\Users\\dev\\shop', 'C:\\Users\\dev'),
      launchOf(
        ['C:\\Users\\dev\\.claude\\CLAUDE.md', 'User', 'My own words.'],
        ['C:\\Users\\dev\\shop\\CLAUDE.md', 'Project', 'Shared. @a.md'],
        ['C:\\Users\\dev\\shop\\a.md', 'Project', 'Imported.'],
      ),
    ];
    const sent = forCollector(items, { places: [] });
    expect(textsOf(sent)).toEqual(['Shared. @a.md', 'Imported.']);
    expect(derived(sent).loads.map(({ path, parent }) => [path, parent])).toEqual([
      ['~/.claude/CLAUDE.md', undefined],
      ['~/shop/CLAUDE.md', undefined],
      ['~/shop/a.md', '~/shop/CLAUDE.md'],
    ]);
    expect(derived(sent).loads.map(({ tokens }) => tokens)).toEqual(derived(items).loads.map(({ tokens }) => tokens));
    expect(forCollector(sent, { places: [] })).toEqual(sent);
  });

  test('a link out of the project, a session in the home folder and a session with no known folder send no text', () => {
    const launch = launchOf(['/home/dev/shop/CLAUDE.md', 'Project', 'Private.']);
    const disk = { readFile: () => undefined, realPath: (path) => path.replace('shop/CLAUDE.md', 'notes.md') };
    const inShop = placeAt('/home/dev/shop', '/home/dev');
    expect(textsOf(forCollector([inShop, launch], { places: [] }))).toEqual(['Private.']);
    expect(textsOf(forCollector([inShop, launch], { places: [], disk }))).toEqual([]);
    expect(textsOf(forCollector([placeAt('/home/dev', '/home/dev'), launch], { places: [] }))).toEqual([]);
    expect(textsOf(forCollector([launch], { places: [] }))).toEqual([]);
  });

  test('a session whose place an earlier release stored keeps one spelling of its paths', () => {
    const place = placeAt('/home/dev/shop', '/home/dev');
    const later = forCollector([launchOf(['/home/dev/shop/CLAUDE.md', 'Project', 'A.'])], {
      places: [place.observation],
    });
    expect(later[0].observation.files[0].path).toBe('~/shop/CLAUDE.md');
    expect(derived([place, ...later]).loads.map(({ path }) => path)).toEqual(['/home/dev/shop/CLAUDE.md']);
  });

  test.each([
    ['the home folder', { realHome: '/disk/dev', realClaudeDir: '/disk/dev/.claude' }, '/disk/dev/.claude'],
    ['~/.claude', { realClaudeDir: '/disk/dev-claude' }, '/disk/dev-claude'],
  ])('where %s is a link, its real path becomes ~ and is restored exactly on its machine', (_, links, real) => {
    const place = placeAt('/repo', '/home/dev');
    Object.assign(place.observation, links);
    const launch = launchOf([`${real}/a.md`, 'User', 'A.'], ['/home/dev/.claude/b.md', 'User', 'B.']);
    const sent = forCollector([place, launch], { places: [] });
    expect(JSON.stringify(sent)).not.toMatch(/\/disk|\/home/);
    expect(derived(sent).loads.map(({ path }) => path)).toEqual(['~/.claude/a.md', '~/.claude/b.md']);
    const stored = abbreviateHome(launch.observation, '/home/dev', links);
    expect(restoreHome([stored], () => homeText({ home: '/home/dev', ...links }))).toEqual([launch.observation]);
  });

  test('a session that an earlier release began in a linked home keeps one spelling of its paths', () => {
    const { observation: place } = placeAt('/disk/dev/shop', '/home/dev');
    const { observation: launch } = launchOf(['/disk/dev/shop/CLAUDE.md', 'Project', 'A.']);
    const stored = abbreviateHome(launch, '/home/dev', { realHome: '/disk/dev' });
    expect(restoreHome([place, stored], () => undefined)).toEqual([place, launch]);
  });

  test('an approved personal file is recognised in each of its forms, without its text', () => {
    const source = '---\npaths: "a/**"\n---\nMy own words.\n';
    const routes = [{ scope: 'User', reason: 'path_glob_match' }];
    const entry = { path: '~/.claude/rules/a.md', kind: 'rule', sha256: sha256Of(source), routes };
    const text = formatManifest({ briefed: 1, scope: 'user', files: [entry] });
    const [sent] = forCollector([manifestItem({ scope: 'user', text }, [source], AT)], { places: [] });
    expect(textsOf([sent])).toEqual([text]);
    const evidence = { manifests: [sent.observation], textOf: (sha256) => sent.texts[sha256] };
    const isRecognised = (delivered) =>
      comesFromApprovedSource(
        entry,
        { path: entry.path, scope: 'User', reason: 'restored', sha256: sha256Of(delivered) },
        evidence,
      );
    expect([source.trim(), 'My own words.', 'Other words.'].map(isRecognised)).toEqual([true, true, false]);
  });
});
