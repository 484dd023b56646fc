import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { inclusionProof, inclusionProofs } from '../../../src/observe/ledger/proofs.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { BundleFolder } from '../../../src/prove/evidence/folder.js';
import { event, query, SOURCE, withLedger } from '../../observe/ledger/support.js';
import { needs, needsPosixFiles } from '../../support/needs.js';
import { AT, edit, governed, recorded, TEXT } from './support.js';

const linesOf = (file) => readFileSync(file, 'utf8').split('\n').slice(0, -1);
const sessionsIn = (bundle) => [
  ...new Set(linesOf(join(bundle, 'entries.jsonl')).map((line) => JSON.parse(line).observation.session)),
];

test('proofs made in bulk equal those made one by one', async () => {
  const { ledger } = await withLedger();
  const indexes = [...Array(37).keys()];
  await ledger.append(
    indexes.map((index) => event('s', `${index}`)),
    SOURCE,
  );
  const single = await Promise.all(indexes.map((index) => inclusionProof(ledger.store.db, index, 37)));
  expect(await inclusionProofs(ledger.store.db, indexes, 37)).toEqual(single);
});

describe('a bundle', { timeout: 60_000 }, () => {
  needs('git');
  needs('ssh-keygen');

  test("holds this project's exact leaves and nothing of another, and verifies without a ledger", async () => {
    const { ledger, path, top, run, verify, verified, ...made } = await recorded();
    expect(made.export('out').text).toContain('Wrote ./out: 2 sessions, 12 entries and 1 manifest.\nIts audit passed.');
    const leaves = await query(ledger, "select leaf from entries where session != 'other' order by session = '-', idx");
    expect(linesOf(path('out/entries.jsonl'))).toEqual(leaves.map(({ leaf }) => leaf));
    expect([...new BundleFolder(path('out')).files].filter((file) => !file.startsWith('texts/')).join(' ')).toBe(
      'SHA256SUMS SHA256SUMS.note SUMMARY.md bundle.json checkpoint consistency.jsonl entries.jsonl inclusion.jsonl ' +
        'manifests/0/briefed.lock manifests/0/briefed.lock.sig manifests/0/namespace manifests/0/seen verdicts.json',
    );
    expect(existsSync(path(`out/texts/${sha256Of('A secret.')}`))).toBe(false);
    expect(readFileSync(path('out/SUMMARY.md'), 'utf8')).toMatch(/does not cover.*system prompt.*MCP.*left out/s);

    const audit = JSON.parse(run(['audit', '--json']).stdout);
    expect(audit).toMatchObject({ passed: true, authorised: 2 });
    expect(JSON.parse(readFileSync(path('out/verdicts.json'), 'utf8'))).toEqual(audit);
    expect(verified('out', '--checkpoint', 'held')).toEqual({
      schema: 1,
      intact: true,
      origin: ledger.key.origin,
      size: 17,
      policy: { from: 'log', looser: {}, ignoredUnsigned: false },
      selection: { project: 'example.com/acme/app' },
      audit,
      asStored: true,
      checked: { entries: 12, texts: 4, manifests: 1 },
      extends: [{ size: 6, covers: 6 }],
      withheld: 0,
      exportedBy: expect.any(String),
      reproduced: true,
    });
    expect(verify('out', '--key', ledger.key.verifier)).toMatchObject({
      status: 0,
      text: expect.stringContaining('The bundle is intact: 12 entries, 4 texts and 1 manifest.'),
    });
    expect(existsSync(join(top, 'elsewhere'))).toBe(false);
  });

  test('holds the sessions that the flags select', async () => {
    const made = await recorded();
    const chosen = (...flags) => sessionsIn(JSON.parse(made.export(flags[0].slice(2), ...flags, '--json').stdout).path);
    expect(chosen('--all')).toEqual(['first', 'other', 'second', '-']);
    expect(chosen('--since', '2026-03-03')).toEqual(['second', '-']);
    expect(chosen('--session', 'oth')).toEqual(['other', '-']);
    expect(chosen('--commit', 'FFFF222')).toEqual(['second', '-']);
    expect(made.export().text).toMatch(/^Wrote \.\/briefed-evidence-\d{4}-\d\d-\d\d-\d{6}: 2 sessions/);
  });

  test('is written completely or not at all, and never overwrites anything', async () => {
    const { ledger, cwd, path, ...made } = await recorded();
    mkdirSync(path('taken'));
    const before = readdirSync(cwd);
    const refusals = [
      [['taken'], './taken exists'],
      [['no/such'], 'cannot be written (ENOENT)'],
      [['out', '--since', '2027-01-01'], 'no recorded session in that period'],
      [['out', '--commit', '1234'], 'No recorded session shows a commit 1234'],
      [['out', '--session', ''], '--session is empty'],
    ];
    for (const [args, cause] of refusals)
      expect(made.export(...args)).toMatchObject({ status: 2, text: expect.stringContaining(cause) });
    await query(ledger, 'update entries set leaf = null where idx = 3');
    expect(made.export('out')).toMatchObject({ status: 2, text: expect.stringContaining('entry 3 was removed') });
    expect(readdirSync(cwd)).toEqual(before);
  });

  test('is intact and fails its audit, for a changed file, a pruned session and a lost line', async () => {
    const { add, run, ledger, verify, verified, ...made } = await recorded();
    await add('third', '2026-03-06T10:00:00.000Z', { text: 'Be long.' });
    await add('early', AT, { text: 'Be vague.' });
    run(['ledger', 'prune', '--yes', '--before', '2026-03-03']);
    await ledger.append([{ id: '-:lost', observation: { kind: 'lost', session: '-', at: AT, cause: 'torn' } }], SOURCE);
    expect(made.export('out')).toMatchObject({ status: 0, text: expect.stringContaining('did not pass') });
    const { intact, audit } = verified('out', '--checkpoint', 'held');
    expect([intact, audit.passed, verify('out').status]).toEqual([true, false, 1]);
    expect(audit.violations).toMatchObject([
      { verdict: 'changed', diff: expect.stringContaining(`-${TEXT}\n+Be long.`) },
    ]);
    expect(audit.gaps.filter(({ fails }) => fails).map(({ kind, sessionId }) => `${sessionId} ${kind}`)).toEqual([
      'early pruned',
      '- unreadable-record',
    ]);
  });

  test("is audited by the auditor's signers and policy, never by its own", async () => {
    const { signer, verified, write, top, data, path, ...made } = await recorded();
    made.export('out');
    signer('stranger');
    const lock = sha256Of(readFileSync(path('out/manifests/0/briefed.lock'), 'utf8'));
    write({ retired: `\uFEFF${lock}\r\n`, loose: { json: { policy: { unsigned: 'allow' } } } });
    const outcome = (...args) => {
      const { intact, asStored, audit } = verified(...args);
      return [intact, asStored, audit.passed, audit.manifests[0].fault];
    };
    const stranger = ['--signers', 'stranger.signers'];
    const unknown = 'its key is not among the trusted signers';
    expect(outcome('out', ...stranger)).toEqual([true, false, false, unknown]);
    expect(outcome('out', '--revoked', join(top, 'lead-key.pub'))).toEqual([true, false, false, 'its key is revoked']);
    expect(outcome('out', '--retired', 'retired')).toEqual([true, false, false, 'it is retired']);

    write({ '../data/config.json': readFileSync(path('loose')) });
    rmSync(join(data, 'allowed_signers'));
    expect(made.export('lax').text).toContain('Its audit passed.');
    expect(outcome('lax', ...stranger)).toEqual([true, false, false, unknown]);
    expect(outcome('lax', ...stranger, '--policy', 'loose')).toEqual([true, true, true, unknown]);
  });

  test('can be verified only with external keys, and other invalid arguments are explained', async () => {
    const { run, verify, data, path, add, write, ledger, ...made } = await recorded();
    made.export('out');
    await add('later', AT);
    write({ later: await ledger.checkpoint() });
    expect(run(['ledger', 'verify', 'out']).stderr).toContain('--key is missing');
    expect(run(['ledger', 'verify', 'out', '--key', 'key']).stderr).toContain('--signers is missing');
    expect(run(['ledger', 'verify', '--key', 'key']).stderr).toContain('--key is for a bundle');
    expect(verify('out', '--key', join(data, 'ledger.key')).text).toContain("neither a ledger's public key");
    expect(verify('out', '--checkpoint', 'later').text).toContain('Give one from before the export');
    expect(verify('out/texts').text).toContain('is not a bundle');
    expect(verify('key').text).toContain('cannot be read (ENOTDIR)');
    edit(path('out'), 'SHA256SUMS.note', (text) => text.replaceAll('\n', '\r\n'));
    expect(verify('out').text).toContain('line ends were changed');
  });

  test('fails as audit does when a setting switches transcripts off', async () => {
    const { write, run, verified, ...made } = await recorded();
    write({ '.claude/settings.json': { json: { env: { CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1' } } } });
    made.export('out');
    const { audit } = verified('out');
    expect(audit.gaps.filter(({ fails }) => fails)).toMatchObject([{ kind: 'no-transcript', sessionId: '-' }]);
    expect(audit).toEqual(JSON.parse(run(['audit', '--json']).stdout));
  });

  test('holds the manifests that show that a signature came after the load', async () => {
    const { ledger, manifest, add, run, verified, ...made } = await recorded();
    const [before, during, after] = ['10', '11', '12'].map((hour) => `2026-03-06T${hour}:00:00.000Z`);
    const edited = { 'CLAUDE.md': 'Be long.' };
    const draft = manifest('project', edited, { key: null, at: before });
    await add('third', during, { text: 'Be long.' });
    await ledger.append(
      [draft, governed('third', during, [draft]), manifest('project', edited, { at: after })],
      SOURCE,
    );
    made.export('out', '--session', 'third');
    const { audit } = verified('out');
    expect(audit.violations).toMatchObject([{ verdict: 'approved-later', signatureSeenAt: after }]);
    expect(audit).toEqual(JSON.parse(run(['audit', '--session', 'third', '--json']).stdout));
  });

  describe('that another build wrote', () => {
    async function exported() {
      const made = await recorded();
      made.export('out');
      const bundle = made.path('out');
      edit(bundle, 'bundle.json', (text) => text.replace(/"build": "[^"]*"/, '"build": "another"'));
      const storeVerdicts = (changes) => {
        edit(bundle, 'verdicts.json', (text) => JSON.stringify({ ...JSON.parse(text), ...changes }));
        made.reseal(bundle);
      };
      return { ...made, bundle, storeVerdicts };
    }

    test('verifies when that build words the same verdicts differently', async () => {
      const { bundle, storeVerdicts, verified, verify } = await exported();
      edit(bundle, 'SUMMARY.md', () => 'Other words.\n');
      const gaps = [{ kind: 'no-hook', sessionId: 'first', message: 'Other words.', fails: false }];
      storeVerdicts({ gaps, anotherField: 1 });
      expect(verified('out')).toMatchObject({ intact: true, reproduced: false, asStored: true });
      expect(verify('out')).toMatchObject({ status: 0, text: expect.stringContaining('Another build of briefed') });
    });

    test("gets this build's verdicts, even if it says that it passed", async () => {
      const { add, path, reseal, verified, verify, ...made } = await recorded();
      await add('third', AT, { text: 'Be long.' });
      made.export('out');
      const passing = { passed: true, authorised: 3, violations: [] };
      edit(path('out'), 'bundle.json', (text) => text.replace(/"build": "[^"]*"/, '"build": "another"'));
      edit(path('out'), 'verdicts.json', (text) => JSON.stringify({ ...JSON.parse(text), ...passing }));
      reseal(path('out'));
      expect(verified('out')).toMatchObject({ intact: true, asStored: false, audit: { passed: false } });
      expect(verify('out')).toMatchObject({
        status: 1,
        text: expect.stringContaining('SUMMARY.md has other verdicts'),
      });
    });

    test.each([
      ['a count that does not add up', { authorised: 3 }],
      ['a failure without a cause', { passed: false }],
      ['more sessions than it holds', { sessions: 3 }],
      ['a session that it does not hold', { gaps: [{ kind: 'no-hook', sessionId: 'other', fails: false }] }],
      ['no list of violations', { violations: undefined }],
    ])('is not intact when its verdicts have %s', async (_, changes) => {
      const { storeVerdicts, verified } = await exported();
      storeVerdicts(changes);
      expect(verified('out').fault).toMatchObject({ kind: 'verdicts', file: 'verdicts.json' });
    });
  });

  describe('with links', () => {
    needsPosixFiles();

    test('keeps a transcript that could not be read as a gap', async () => {
      const { write, verified, ...made } = await recorded();
      write({ '~/.claude/projects': { link: 'projects' } });
      made.export('out');
      expect(verified('out').audit.gaps.filter(({ fails }) => fails)).toMatchObject([
        { kind: 'unreadable-record', path: join('~', '.claude', 'projects') },
      ]);
    });

    test('is refused for a link, an odd name or a huge file', async () => {
      const { path, write, verify, ...made } = await recorded();
      made.export('out');
      const refusal = (name) => {
        const { status, stdout, text } = verify('out');
        rmSync(path(`out/${name}`), { recursive: true });
        return [status, stdout, text.replace(/.*refused: /s, '').trim()];
      };
      symlinkSync('../key', path('out/link'));
      expect(refusal('link')).toEqual([2, '', '"link" is a link.']);
      write({ 'out/a\x1b b': '' });
      expect(refusal('a\x1b b')).toEqual([2, '', '"a/u001b b" is not a valid bundle path.']);
      write({ 'out/a/b/c/d': '' });
      expect(refusal('a')).toEqual([2, '', '"a/b/c/d" is not a valid bundle path.']);
      truncateSync(path('out/checkpoint'), 2 << 20);
      expect(refusal('checkpoint')).toEqual([2, '', '"checkpoint" is larger than 1 MiB.']);
    });
  });
});
