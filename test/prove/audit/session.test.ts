import { describe, expect, test, vi } from 'vitest';
import { effectivePolicy } from '../../../src/base/config/policy.js';
import { deriveSession } from '../../../src/observe/sessions/derive/session.js';
import { manifestItem } from '../../../src/observe/sessions/manifest-item.js';
import { formatManifest } from '../../../src/prove/approval/format.js';
import { sourceHash, textHash } from '../../../src/prove/approval/renderings.js';
import { combineAudits } from '../../../src/prove/audit/combine.js';
import { auditWithManifests, ManifestLog } from '../../../src/prove/audit/manifest-log.js';
import { auditSession } from '../../../src/prove/audit/session.js';

const PROJECT = 'example.com/shop';
const day = (n) => `2026-03-${String(n).padStart(2, '0')}T10:00:00.000Z`;
const texts = {};
const kept = (text) => {
  texts[sourceHash(text)] = text;
  return sourceHash(text);
};
const LAUNCH = { scope: 'Project', reason: 'session_start' };

/** Takes a map from a name to its source, or to its source and its route. */
function manifest(sources, { scope = 'project', signature = 'good', at = day(1), project = PROJECT } = {}) {
  const files = Object.entries(sources).map(([path, each]) => {
    const [source, route = LAUNCH] = [each].flat();
    return { path, kind: 'claude-md', sha256: kept(source), text: textHash(source), routes: [route] };
  });
  const named = { scope, project: scope === 'project' ? project : undefined };
  const text = formatManifest({ briefed: 1, ...named, files });
  const item = manifestItem({ ...named, text, signature: signature || undefined }, [], at);
  Object.assign(texts, item.texts);
  return item.observation;
}

const load = (name, text, more = {}) => ({
  ...{ path: name.replace(/^(?!\/)/, '/repo/'), ...LAUNCH, lazy: false, step: 1, at: day(2), epoch: 0, promptId: 'p' },
  ...{ sha256: text && kept(text), tokens: 1, requests: 1, witnesses: ['hook', 'transcript'], ...more },
});
const session = (loads, more = {}) => ({
  ...deriveSession('s', [], () => undefined),
  ...{ project: PROJECT, root: '/repo', home: '/home/dev', started: day(2), ended: day(2), requests: 1, loads },
  prompts: [{ promptId: 'p', step: 0, at: day(2), epoch: 0, requested: [2, 9] }],
  ...more,
});
const under = (manifests, more = {}) => ({
  governed: [{ at: day(2), promptId: 'p', managedDir: '/etc/claude-code', manifests, ...more }],
});
const trusting = (policy = {}, more = {}) => ({
  ...{ signers: '', revoked: '', retired: {}, signersPath: '', policy: effectivePolicy(undefined, policy) },
  ...more,
});
const verify = ({ signature }) => (signature === 'good' ? { signer: 'lead' } : { fault: 'it is forged' });

function audit(sessions, manifests, trust = trusting(), check = verify) {
  const evidence = { manifests, textOf: (sha256) => texts[sha256] };
  // As a collector stores them.
  const stored = [sessions].flat().map((each) => JSON.stringify(auditSession(each, evidence, trust, check)));
  return combineAudits(stored.map((json) => JSON.parse(json)));
}

function outcome(...args) {
  const { passed, violations, pending, gaps } = audit(...args);
  const found = [...violations, ...pending].map(({ verdict, path }) => `${verdict} ${path.replace('/repo/', '')}`);
  return [passed, ...found, ...gaps.map(({ kind }) => kind)];
}

const [OLD, NEW] = ['Old.', 'New.'].map((text) => manifest({ 'CLAUDE.md': text }));
const DRAFT = manifest({ 'CLAUDE.md': 'New.' }, { signature: '' });
const GOT_NEW = [load('CLAUDE.md', 'New.')];

test('a signed manifest that the session recorded is the only one that applies to it', () => {
  expect(outcome(session(GOT_NEW, under([OLD])), [OLD, NEW])).toEqual([false, 'changed CLAUDE.md']);
  expect(outcome(session(GOT_NEW, under([DRAFT])), [OLD, NEW])).toEqual([true]);
  expect(outcome(session(GOT_NEW), [OLD, NEW])).toEqual([true]);
  const foreign = manifest({ 'CLAUDE.md': 'New.' }, { project: 'example.com/other' });
  expect(outcome(session(GOT_NEW), [foreign])).toEqual([false, 'no-manifest']);
  expect(outcome(session(GOT_NEW, under([foreign])), [])).toEqual([false, 'no-valid-manifest']);
});

test('a manifest authorises until it is retired', () => {
  const retiring = (n) => trusting({}, { retired: { [NEW.sha256]: day(n) } });
  expect(outcome(session(GOT_NEW), [NEW], retiring(3))).toEqual([true]);
  expect(outcome(session(GOT_NEW), [NEW], retiring(2))).toEqual([false, 'no-valid-manifest']);
  expect(outcome(session(GOT_NEW), [OLD, NEW], retiring(2))).toEqual([false, 'changed CLAUDE.md']);
});

test('an unsigned manifest is a gap and shows drift; a damaged one is only a gap', () => {
  const loads = [...GOT_NEW, load('x.md', 'X.')];
  expect(outcome(session(loads), [DRAFT])).toEqual([false, 'unlisted x.md', 'no-valid-manifest']);
  const damaged = { ...DRAFT, sha256: kept('{') };
  expect(audit(session(loads), [damaged])).toMatchObject({
    violations: [],
    gaps: [{ message: 'The project manifest authorises nothing: it is not valid JSON.' }],
  });
});

test("without a manifest the project's files are one gap, and a file outside it is still a violation", () => {
  const loads = [...GOT_NEW, load('/tmp/x.md', 'X.', { reason: 'include', parent: '/repo/CLAUDE.md' })];
  expect(outcome(session(loads), [])).toEqual([false, 'unlisted /tmp/x.md', 'no-manifest']);
});

test("a project's policy tightens, and never loosens", () => {
  const by = (policy, trust) => outcome(session(GOT_NEW, under([DRAFT], { policy })), [], trusting(trust));
  expect(by({ unsigned: 'allow' }, {})).toEqual([false, 'no-valid-manifest']);
  expect(by({ unsigned: 'refuse' }, { unsigned: 'allow' })).toEqual([false, 'no-valid-manifest']);
  expect(by({ unsigned: 'maybe', constructor: 'x' }, { unsigned: 'allow' })).toEqual([true]);
});

test("a branch's own edits are pending, if policy allows", () => {
  const branch = session(GOT_NEW, under([DRAFT], { isBranch: true }));
  expect(outcome(branch, [OLD], trusting({ pending: 'allow' }))).toEqual([true, 'pending CLAUDE.md']);
  expect(outcome(branch, [OLD])).toEqual([false, 'changed CLAUDE.md']);
});

test('a load is on the branch of its own turn, whatever is checked out later', () => {
  const record = (n, promptId, more) => under([DRAFT], { at: day(n), promptId, ...more }).governed[0];
  const [branch, gate] = [{ isBranch: true }, { definitions: [] }];
  const found = (...governed) => outcome(session(GOT_NEW, { governed }), [OLD], trusting({ pending: 'allow' }))[1];
  expect([
    found(record(1, 'o', branch), record(3, 'q')),
    found(record(1, 'o'), record(3, 'p', branch)),
    found(record(1, 'p', { ...branch, ...gate }), record(3, 'p')),
  ]).toEqual(Array(3).fill('pending CLAUDE.md'));
  expect([found(record(1, 'o'), record(3, 'q', branch)), found(record(1, 'o', branch), record(3, 'p'))]).toEqual(
    Array(2).fill('changed CLAUDE.md'),
  );
});

test('a violation names the manifest that would have approved it', () => {
  const trust = trusting({}, { retired: { [NEW.sha256]: day(1) } });
  const listers = (text) =>
    audit(session([load('CLAUDE.md', text)], under([OLD, NEW])), [], trust).violations.map(({ listedBy }) => listedBy);
  expect([listers('New.'), listers('Other.')]).toEqual([
    [{ manifest: NEW.sha256, fault: 'it is retired' }],
    [undefined],
  ]);
});

test('what policy exempts is counted, and unapproved nested files come first', () => {
  const nested = { reason: 'nested_traversal', lazy: true, at: day(3) };
  const approved = manifest({ 'a/CLAUDE.md': ['A.', { scope: 'Project', reason: 'nested_traversal' }] });
  const loads = [
    ...[load('/home/dev/.claude/CLAUDE.md', 'U.', { scope: 'User' }), load('/m/MEMORY.md', 'M.', { scope: 'AutoMem' })],
    ...[...GOT_NEW, load('a/CLAUDE.md', 'A.', nested), load('b/CLAUDE.md', 'B.', nested)],
  ];
  expect(audit(session(loads), [approved])).toMatchObject({ judged: 5, authorised: 1, exempt: { user: 1, memory: 1 } });
  expect(outcome(session(loads), [approved], trusting({ nested: 'alarm' }))).toEqual([
    ...[false, 'unlisted b/CLAUDE.md', 'wrong-route a/CLAUDE.md', 'unlisted CLAUDE.md'],
  ]);
});

test('an inherited load is judged once', () => {
  const parent = session([...GOT_NEW, load('CLAUDE.md', 'New.', { inherited: true, agentId: 'a' })]);
  const fork = session([load('CLAUDE.md', 'New.', { inherited: true })], { id: 'f', fork: { parent: 's' } });
  const blamed = (sessions) => audit(sessions, [OLD]).violations.map(({ sessionId }) => sessionId);
  expect([blamed([fork, parent]), blamed([fork])]).toEqual([['s'], ['f']]);
});

test('every numbered line of a change note must be that line of an approved source', () => {
  const approved = manifest({ 'CLAUDE.md': 'One.\n\nThree.\n' });
  const noted = (sha256) => session([], { changeNotes: [{ path: '/repo/CLAUDE.md', at: day(2), sha256 }] });
  expect(outcome(noted(kept('1\tOne.\n...\n3\tThree.\n4')), [approved])).toEqual([true]);
  expect(audit(noted(kept('1\tOne.\n2\tThree.\n9\tNine.')), [approved]).violations).toMatchObject([
    { verdict: 'changed', reason: 'change-note', diff: '@@ line 2 @@\n-\n+Three.\n@@ line 9 @@\n+Nine.' },
  ]);
  expect(outcome(noted(sourceHash('never stored')), [approved])).toEqual([false, 'no-text']);
});

test('definitions are judged, each text once', () => {
  const approved = manifest({ 'a.md': ['A.', { scope: 'Project', reason: 'definition' }] });
  const definitions = Object.entries({ a: 'A.', b: 'B.' }).map(([name, text]) => ({
    ...{ path: `/repo/${name}.md`, scope: 'Project', sourceSha256: kept(text) },
  }));
  const [turn] = under([approved], { definitions }).governed;
  expect(outcome(session([], { governed: [turn, turn] }), [])).toEqual([false, 'unlisted b.md']);
});

test('a managed launch file must be there at the start and after a compaction, once its manifest is known', () => {
  const route = { scope: 'Managed', reason: 'session_start' };
  const managed = (at) => manifest({ 'CLAUDE.md': ['Org.', route] }, { scope: 'managed', at });
  const got = (more) => [load('/etc/claude-code/CLAUDE.md', 'Org.', { ...route, ...more })];
  const MISSING = [false, 'missing /etc/claude-code/CLAUDE.md'];
  expect(outcome(session(got()), [NEW, managed(day(1))])).toEqual([true]);
  expect(outcome(session([]), [NEW, managed(day(1))])).toEqual(MISSING);
  expect(outcome(session([]), [NEW, managed(day(3))])).toEqual([true]);
  const compacted = session(got({ until: 5 }), { compactions: [{ step: 5, at: day(2), epoch: 1 }] });
  expect(outcome(compacted, [NEW, managed(day(1))])).toEqual(MISSING);
  const blind = session([], { gaps: [{ kind: 'no-transcript' }] });
  expect(outcome(blind, [NEW, managed(day(1))])).toEqual([false, 'no-transcript']);
});

describe("a new version of the company's CLAUDE.md", () => {
  const route = { scope: 'Managed', reason: 'session_start' };
  const version = (text, at) => manifest({ 'CLAUDE.md': [text, route] }, { scope: 'managed', at });
  const [FIRST, SECOND] = [version('One.', day(1)), version('Two.', day(10))];
  const MISSING = [false, 'missing /etc/claude-code/CLAUDE.md'];

  /** A laptop's session on a day, as a collector audits it after another machine has sent the manifests. */
  function onLaptop(n, { text, has, sent = [FIRST], trust = trusting(), ...record } = {}) {
    const at = day(n);
    const loads = text ? [load('/etc/claude-code/CLAUDE.md', text, { ...route, at })] : [];
    const prompts = [{ promptId: 'p', step: 0, at, epoch: 0, requested: [2, 9] }];
    const governed = has ? under([has], { at, ...record }).governed : [];
    const log = new ManifestLog(
      sent.map((observation, index) => ({ index, observation, machine: 'other', receivedAt: observation.at })),
    );
    const target = log.prepareSession(
      session(loads, { started: at, ended: at, prompts, governed }),
      'laptop',
      (sha256) => texts[sha256],
    );
    const result = auditWithManifests(target, log.candidatesFor(target, trust, verify), trust, verify);
    const { passed, violations, gaps } = combineAudits([result]);
    return [passed, ...violations.map(({ verdict, path }) => `${verdict} ${path}`), ...gaps.map(({ kind }) => kind)];
  }

  test('is required of a laptop only after 7 days, or once it has the manifest', () => {
    expect([onLaptop(2), onLaptop(7), onLaptop(8)]).toEqual([[true], [true], MISSING]);
    expect(onLaptop(2, { text: 'From before there was a manifest.' })).toEqual([true]);
    expect(onLaptop(8, { text: 'From before there was a manifest.' })).toEqual([
      false,
      'changed /etc/claude-code/CLAUDE.md',
    ]);
    expect([onLaptop(2, { has: FIRST }), onLaptop(2, { has: FIRST, text: 'One.' })]).toEqual([MISSING, [true]]);
  });

  test('gives no new time to a laptop that has deleted the earlier one', () => {
    expect(onLaptop(11, { sent: [FIRST, SECOND] })).toEqual(MISSING);
  });

  test('is not required at the start of the session during which it arrived', () => {
    const later = day(2).replace('T10', 'T11');
    expect(onLaptop(2, { has: FIRST, at: later, promptId: 'next' })).toEqual([true]);
    expect(onLaptop(2, { has: FIRST, at: later, promptId: 'p' })).toEqual(MISSING);
  });

  test('shows a laptop that stays behind as a gap, which fails once the old manifest is retired', () => {
    const behind = { has: FIRST, text: 'One.', sent: [FIRST, SECOND] };
    expect([onLaptop(16, behind), onLaptop(17, behind)]).toEqual([[true], [true, 'managed-outdated']]);
    expect(onLaptop(17, { ...behind, has: SECOND, text: 'Two.' })).toEqual([true]);
    expect(onLaptop(11, { ...behind, has: SECOND, text: 'Two.' })).toEqual([true]);
    expect(onLaptop(17, { ...behind, sent: [FIRST, { ...FIRST, signature: kept('forged'), at: day(10) }] })).toEqual([
      true,
    ]);
    const trust = trusting({}, { retired: { [FIRST.sha256]: day(15) } });
    expect(onLaptop(17, { ...behind, trust })).toEqual([false, 'changed /etc/claude-code/CLAUDE.md']);
  });
});

test('a missing hook is a gap that passes, but only if the transcript is complete', () => {
  const gapped = (...kinds) => session(GOT_NEW, { gaps: kinds.map((kind) => ({ kind })) });
  expect(outcome(gapped('no-hook'), [NEW])).toEqual([true, 'no-hook']);
  expect(audit(gapped('no-hook', 'unreadable-record'), [NEW]).gaps).toMatchObject([{ fails: true }, { fails: true }]);
  expect(outcome(session([load('CLAUDE.md', undefined)]), [NEW])).toEqual([false, 'no-text']);
});

test('a session that never reached the model is neither evidence nor a gap, but its refusals are listed', () => {
  const refused = session([], { id: 'r', requests: 0, gate: [{ action: 'refused', files: [] }] });
  expect(outcome(refused, [])).toEqual([false, 'no-evidence']);
  expect(audit([refused, session(GOT_NEW)], [NEW])).toMatchObject({
    ...{ passed: true, sessions: 1, gaps: [], gate: [{ sessionId: 'r', action: 'refused' }] },
  });
});

test('a signature is checked again only after a validity date of a signer', () => {
  const check = vi.fn((_, __, at) => (at < day(15) ? { signer: 'lead' } : { fault: 'it has expired' }));
  const sessions = Array.from({ length: 20 }, (_, n) =>
    session([load('CLAUDE.md', 'New.', { at: day(n + 1) })], { id: `s${n + 1}` }),
  );
  const { gaps } = audit(sessions, [NEW], trusting({}, { signers: 'lead valid-before="20260315Z" key' }), check);
  expect(gaps.map(({ sessionId }) => sessionId)).toEqual(['s15', 's16', 's17', 's18', 's19', 's20']);
  expect(check).toHaveBeenCalledTimes(2);
});

test('a signature that comes in a later turn does not authorise the earlier load', () => {
  const signed = manifest({ 'CLAUDE.md': 'New.' }, { at: day(3) });
  const governed = [...under([DRAFT]).governed, ...under([signed], { at: day(3), promptId: 'q' }).governed];
  const loads = [...GOT_NEW, load('CLAUDE.md', 'New.', { at: day(4), promptId: 'r' })];
  expect(audit(session(loads, { governed }), [OLD, signed])).toMatchObject({
    authorised: 1,
    violations: [{ verdict: 'approved-later', at: day(2), signatureSeenAt: day(3) }],
  });
  const branch = session(GOT_NEW, under([DRAFT], { isBranch: true }));
  expect(outcome(branch, [OLD, signed], trusting({ pending: 'allow' }))).toEqual([true]);
});

test('a text that may be a truncated form of an unrecorded approved source is a gap, not a change', () => {
  const source = 'A line of a long file.\n'.repeat(5000);
  const approved = manifest({ 'CLAUDE.md': source });
  delete texts[sourceHash(source)];
  expect(outcome(session([load('CLAUDE.md', source.slice(0, 39_000).trim())]), [approved])).toEqual([false, 'no-text']);
  expect(outcome(session([load('CLAUDE.md', 'Short.')]), [approved])).toEqual([false, 'changed CLAUDE.md']);
});
