import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { identifyProject } from '../../../src/base/git/project-identity.js';
import { LedgerKey } from '../../../src/observe/ledger/key.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { waiverItem } from '../../../src/observe/sessions/waiver-item.js';
import { createSignature } from '../../../src/prove/approval/signature.js';
import { waiverNamespace } from '../../../src/prove/waiver/signature.js';
import { SOURCE, sessionItems } from '../../observe/ledger/support.js';
import { releasedMachine } from '../../released/support.js';
import { shiftedClock } from '../../support/clock.js';
import { PACKAGE } from '../../support/fixture.js';
import { GOPATH, needs, needsSumdb } from '../../support/needs.js';
import { AT, edit, governed, PROJECT, recorded, TEXT } from './support.js';

const TEXT_FILE = `texts/${sha256Of(TEXT)}`;

const swap = (file, from, to) => (bundle) => edit(bundle, file, (text) => text.replace(from, to));
const remove = (file) => (bundle) => rmSync(join(bundle, file));
const add = (file) => (bundle) => writeFileSync(join(bundle, file), 'More.');
const inBoth = (from, to) => (bundle) => {
  for (const file of ['entries.jsonl', 'inclusion.jsonl']) swap(file, from, to)(bundle);
};

/** These changes give the listed fault even if the key's holder seals the bundle again. */
const AGAINST_THE_LOG = [
  ['an altered entry', swap('entries.jsonl', 'CLAUDE.md', 'README.md'), 'proof'],
  ['an entry without its proof', swap('inclusion.jsonl', /.*\n$/, ''), 'proof'],
  ['a proof without its entry', swap('entries.jsonl', /.*\n$/, ''), 'removed'],
  ['an entry moved in the log', swap('inclusion.jsonl', '"at":1,', '"at":0,'), 'proof'],
  ['a repeated entry', inBoth(/.*\n/, '$&$&'), 'altered'],
  ['an altered checkpoint', swap('checkpoint', /^\d+$/m, (size) => size - 1), 'checkpoint'],
  ['a removed consistency proof', swap('consistency.jsonl', /.*\n/, ''), 'checkpoint'],
  ['an altered text', swap(TEXT_FILE, 'brief', 'long'), 'altered'],
  ['a removed text', remove(TEXT_FILE), 'removed'],
  ['an altered manifest', swap('manifests/0/briefed.lock', 'CLAUDE', 'README'), 'altered'],
  ['an altered namespace', swap('manifests/0/namespace', 'app', 'web'), 'altered'],
  ['a manifest that was never logged', add('manifests/1'), 'added'],
  ['a removed signature', remove('manifests/0/briefed.lock.sig'), 'removed'],
];

/** If the bundle is sealed again, only briefed's own verification finds these changes. */
const AGAINST_THE_VERDICTS = [
  ['altered verdicts', swap('verdicts.json', '"authorised": 2', '"authorised": 3'), 'verdicts'],
  ['an altered summary', swap('SUMMARY.md', /- Completeness.*\n/, ''), 'verdicts'],
  ['a load dropped with its proof', inBoth(/^((?:.*\n){2}).*\n/, '$1'), 'verdicts'],
  ['an added file', add('NOTES.md'), 'added'],
];

const AGAINST_THE_SEAL = [
  ['a removed file', remove('SUMMARY.md')],
  ['a removed seal', remove('SHA256SUMS.note')],
  ['a line added to the seal', swap('SHA256SUMS.note', /$/, '— other AAAAAAAA\n')],
  ['the checkpoint as the seal', (bundle) => cpSync(join(bundle, 'checkpoint'), join(bundle, 'SHA256SUMS.note'))],
  ['another policy', swap('bundle.json', '"refuse"', '"allow"')],
  [
    'a file dropped with its sum',
    (bundle) => {
      remove('SUMMARY.md')(bundle);
      swap('SHA256SUMS', /.*SUMMARY.*\n/, '')(bundle);
    },
  ],
];

describe("auditor/, with none of briefed's code", { timeout: 240_000 }, () => {
  for (const program of ['git', 'ssh-keygen']) needs(program);
  needsSumdb();
  let built = '';
  afterAll(() => built && rmSync(built, { recursive: true }));

  async function exported() {
    const made = await recorded();
    const { cwd, env, path } = made;
    if (!built) {
      built = mkdtempSync(join(tmpdir(), 'briefed-auditor-'));
      execFileSync('go', ['build', '-o', join(built, 'auditor'), join(PACKAGE, 'auditor', 'main.go')], {
        env: { ...env, GOPATH, GO111MODULE: 'off', GOCACHE: join(built, 'cache'), CGO_ENABLED: '0' },
      });
    }
    made.export('out');
    const run = (program, ...args) => {
      const { status, stdout } = spawnSync(program, args, { cwd, env, encoding: 'utf8' });
      return [status, stdout];
    };
    const auditor = (...args) => run(join(built, 'auditor'), ...args);
    return {
      ...made,
      auditor,
      signatures: (...args) => run('sh', join(PACKAGE, 'auditor', 'signatures.sh'), ...args),
      /** The auditor's exit code and briefed's fault, for a changed copy. */
      verifyChanged: (...changes) => {
        rmSync(path('copy'), { recursive: true, force: true });
        cpSync(path('out'), path('copy'), { recursive: true });
        for (const change of changes) change(path('copy'));
        return [auditor('copy', 'key', 'held')[0], made.verified('copy', '--checkpoint', 'held').fault?.kind];
      },
    };
  }

  test('verifies a bundle, and only with the right keys', async () => {
    const { auditor, signatures, signer, write, path, top, ledger, verified } = await exported();
    expect(auditor('out', 'key', 'held')).toEqual([0, "The bundle is intact: 12 of the log's 17 entries.\n"]);
    expect(spawnSync('sha256sum', ['--strict', '-c', 'SHA256SUMS'], { cwd: path('out') }).status).toBe(0);
    const name = `manifests/0 (briefed:${PROJECT})`;
    expect(signatures('out', 'lead.signers')).toEqual([0, `${name} is signed by lead@example.com\n`]);

    signer('stranger');
    write({
      expired: readFileSync(path('lead.signers'), 'utf8').replace(' ', ' valid-before="20260201" '),
      wrong: new LedgerKey(ledger.key.origin, Buffer.alloc(32, 7)).verifier,
      fork: ledger.key.signCheckpoint({ size: 6, root: sha256Of(AT) }),
    });
    for (const args of [['stranger.signers'], ['expired'], ['lead.signers', join(top, 'lead-key.pub')]])
      expect(signatures('out', ...args)).toEqual([1, `FAILED: ${name} is not signed by an allowed signer\n`]);
    expect([auditor('out', 'wrong')[0], verified('out', '--key', 'wrong').fault.kind]).toEqual([1, 'seal']);
    expect([auditor('out', 'key', 'fork')[0], verified('out', '--checkpoint', 'fork').fault.kind]).toEqual([
      1,
      'checkpoint',
    ]);
  });

  test('verifies what approve signed in a project without a remote', async () => {
    const { auditor, signatures, git, write, run, top, cwd, add: record, verified, ...made } = await exported();
    git('remote', 'remove', 'origin');
    write({ 'CLAUDE.md': `${TEXT}\n` });
    git('add', 'CLAUDE.md');
    expect(run(['approve', '--yes', '--key', join(top, 'lead-key')]).status).toBe(0);
    await record('local', AT, { project: identifyProject(cwd).project });
    made.export('local');
    expect([auditor('local', 'key')[0], verified('local').audit.passed]).toEqual([0, true]);
    expect(signatures('local', 'lead.signers')).toEqual([0, expect.stringMatching(/briefed:local\/.* is signed by/)]);
  });

  test('passes a pending draft, and still needs the signature of the approved manifest', async () => {
    const { auditor, signatures, signer, manifest, ledger, add: record, write, verified, ...made } = await exported();
    const draft = manifest('project', { 'CLAUDE.md': 'Be long.' }, { key: null });
    await record('branch', AT, { text: 'Be long.' });
    await ledger.append([draft, governed('branch', AT, [draft], { isBranch: true })], SOURCE);
    write({ '../data/config.json': { json: { policy: { pending: 'allow' } } } });
    made.export('pending');
    const { audit } = verified('pending', '--policy', '../data/config.json');
    expect([audit.passed, audit.pending.length, auditor('pending', 'key')[0]]).toEqual([true, 1, 0]);
    expect(signatures('pending', 'lead.signers')).toEqual([
      0,
      expect.stringMatching(/^manifests\/0 .* is signed by lead@example.com\nNOTE: manifests\/22 .* pending.*\n$/),
    ]);
    signer('stranger');
    expect(signatures('pending', 'stranger.signers')[0]).toBe(1);

    write({ '../data/config.json': '{}' });
    made.export('refused');
    expect([verified('refused').audit.passed, signatures('refused', 'lead.signers')[0]]).toEqual([false, 1]);
  });

  test('passes a manifest that was logged under another spelling of its remote', async () => {
    const { auditor, signatures, manifest, ledger, verified, ...made } = await exported();
    const project = 'work/acme/app';
    const [place, ...records] = sessionItems('aliased', AT, { project });
    const logged = manifest('project', { 'CLAUDE.md': TEXT });
    const items = [
      { ...logged, id: `${logged.id}:1`, observation: { ...logged.observation, project } },
      { ...place, observation: { ...place.observation, aliases: [PROJECT] } },
    ];
    await ledger.append([...items, ...records], SOURCE);
    made.export('aliased', '--session', 'aliased');
    expect([verified('aliased').audit.passed, auditor('aliased', 'key')[0]]).toEqual([true, 0]);
    expect(signatures('aliased', 'lead.signers')).toEqual([0, expect.not.stringMatching(/NOTE|FAILED/)]);
  });

  test('passes a key that was valid for the loads, but not yet when its manifest was first seen', async () => {
    const { signatures, write, path, verified, ...made } = await exported();
    write({ dated: readFileSync(path('lead.signers'), 'utf8').replace(' ', ' valid-after="20260303" ') });
    made.export('recent', '--session', 'second');
    expect(verified('recent', '--signers', 'dated').audit.passed).toBe(true);
    expect(signatures('recent', 'dated')[0]).toBe(0);
  });

  test("passes the last release's bundle, and a bundle of its ledger without the personal texts", async () => {
    const { auditor, signatures } = await exported();
    const { run, data, evidence } = releasedMachine();
    run(['ledger', 'export', join(evidence, 'new'), '--all']);
    for (const bundle of [join(evidence, 'bundle'), join(evidence, 'new')]) {
      expect(auditor(bundle, join(evidence, 'ledger.pub'), join(evidence, 'checkpoint'))[0]).toBe(0);
      expect(signatures(bundle, join(data, 'allowed_signers'))[0]).toBe(0);
    }
  });

  test('checks who signed a waiver, and that it covers what the verdicts call waived', async () => {
    const { auditor, signatures, signer, add: record, run, top, path, write, verified, ...made } = await exported();
    const waive = (session, until = '2999-01-01', env = {}) =>
      run(
        [
          'waive',
          'CLAUDE.md',
          '--session',
          session,
          '--reason',
          'Seen.',
          '--key',
          join(top, 'lead-key'),
          '--until',
          until,
          '--yes',
        ],
        { env },
      );
    for (const session of ['long', 'gone']) await record(session, AT, { text: 'Be long.' });
    for (const session of ['long', 'gone']) expect(waive(session).status).toBe(0);
    run(['ledger', 'erase', '--session', 'gone', '--yes']);
    rmSync(path('out'), { recursive: true });
    made.export('out');
    const { passed, waived, waivedGaps } = verified('out').audit;
    expect([passed, waived.length, waivedGaps.length, auditor('out', 'key')[0]]).toEqual([true, 1, 1, 0]);
    const name = `waiver ${waived[0].waiver.sha256.slice(0, 12)}`;
    const lead = readFileSync(path('lead.signers'), 'utf8');
    write({ scoped: lead.replace(' ', ` namespaces="briefed:${PROJECT}" `) });
    expect(signatures('out', 'scoped')).toEqual([0, expect.stringContaining(`${name} is signed by lead@example.com`)]);
    signer('stranger');
    expect(signatures('out', 'stranger.signers')[1]).toContain(`FAILED: ${name} is not signed by an allowed signer`);
    expect(verified('out', '--signers', 'stranger.signers').audit.waived).toEqual([]);

    const [folder] = readdirSync(path('out/waivers')).sort((a, b) => a - b);
    const inVerdicts = (change) => (bundle) =>
      edit(bundle, 'verdicts.json', (text) => {
        const verdicts = JSON.parse(text);
        change(verdicts.waived[0], verdicts);
        return `${JSON.stringify(verdicts, null, 2)}\n`;
      });
    const changes = [
      ['a longer waiver', swap(`waivers/${folder}/waiver.json`, '2999', '3999'), 'altered'],
      ['an earlier arrival', swap(`waivers/${folder}/seen`, /^\d{4}/, '2001'), 'altered'],
      ['another text', inVerdicts((each) => Object.assign(each, { sha256: sha256Of(TEXT) })), 'verdicts'],
      ['another file', inVerdicts((each) => Object.assign(each, { path: `${each.path}.bak` })), 'verdicts'],
      ['another session', inVerdicts((each) => Object.assign(each, { sessionId: 'first' })), 'verdicts'],
      ['a later load', inVerdicts((each) => Object.assign(each, { at: '2026-04-01T00:00:00.000Z' })), 'verdicts'],
      ['a second load', inVerdicts((each, all) => all.waived.push(each)), 'verdicts'],
      ['another reason', inVerdicts(({ waiver }) => Object.assign(waiver, { reason: 'Other.' })), 'verdicts'],
      ['an unlogged waiver', inVerdicts(({ waiver }) => Object.assign(waiver, { sha256: sha256Of('') })), 'verdicts'],
      ['another gap', inVerdicts((_, all) => Object.assign(all.waivedGaps[0], { kind: 'no-launch' })), 'verdicts'],
      ['an export after the expiry', swap('bundle.json', /"exportedAt": "\d{4}/, '"exportedAt": "3000'), 'verdicts'],
    ];
    for (const [what, change, kind] of changes)
      expect.soft(made.verifyChanged(change, made.reseal), what).toEqual([1, kind]);

    await record('brief', AT, { text: 'Be vague.' });
    const { env, shift } = shiftedClock({ top });
    shift(-7_200_000);
    waive('brief', new Date(Date.now() - 3_600_000).toISOString(), env);
    expect(
      JSON.parse(run(['ledger', 'export', 'lapsing', '--session', 'brief', '--json'], { env }).stdout).audit.passed,
    ).toBe(true);
    expect(signatures('lapsing', 'lead.signers')).toEqual([1, expect.stringMatching(/FAILED: waiver \w+ has expired/)]);
    expect(verified('lapsing')).toMatchObject({ intact: true, asStored: false, audit: { passed: false } });
  });

  test("finds a waiver's expiry whatever its spacing, and takes a session's first project", async () => {
    const { auditor, signatures, add: record, ledger, run, top, verified } = await exported();
    await record('long', AT, { text: 'Be long.' });
    const [place] = sessionItems('long', AT, { project: 'example.com/acme/other' });
    const accepts = [{ session: 'long', path: 'CLAUDE.md', sha256: sha256Of('Be long.'), times: [AT] }];
    const until = new Date(Date.now() - 3_600_000).toISOString();
    const statement = JSON.stringify({ waiver: 1, project: PROJECT, reason: 'Seen.', at: AT, until, accepts });
    const signatureText = createSignature(statement, join(top, 'lead-key'), waiverNamespace(PROJECT));
    await ledger.append([{ ...place, id: `${place.id}:2` }, waiverItem({ statement, signatureText }, AT)], SOURCE);
    const { env, shift } = shiftedClock({ top });
    shift(-7_200_000);
    const { audit } = JSON.parse(run(['ledger', 'export', 'terse', '--session', 'long', '--json'], { env }).stdout);
    expect([audit.passed, auditor('terse', 'key')[0], verified('terse').audit.passed]).toEqual([true, 0, false]);
    expect(signatures('terse', 'lead.signers')).toEqual([1, expect.stringMatching(/FAILED: waiver \w+ has expired/)]);
  });

  test('fails on every alteration, as ledger verify does', async () => {
    const { verifyChanged } = await exported();
    expect(verifyChanged()).toEqual([0, undefined]);
    for (const [name, change] of [...AGAINST_THE_LOG, ...AGAINST_THE_VERDICTS, ...AGAINST_THE_SEAL])
      expect.soft(verifyChanged(change), name).toEqual([1, expect.stringMatching(/^(?:seal|altered|added|removed)$/)]);
  });

  test("finds what the key's holder changed and sealed again", async () => {
    const { verifyChanged, reseal } = await exported();
    expect(verifyChanged(reseal)).toEqual([0, undefined]);
    for (const [name, change, kind] of AGAINST_THE_LOG)
      expect.soft(verifyChanged(change, reseal), name).toEqual([1, kind]);
    for (const [name, change, kind] of AGAINST_THE_VERDICTS)
      expect.soft(verifyChanged(change, reseal), name).toEqual([0, kind]);
  });
});
