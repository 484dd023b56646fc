import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { effectivePolicy, effectiveScope } from '../../../src/base/config/policy.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';
import { waiverItem } from '../../../src/observe/sessions/waiver-item.js';
import { createSignature, verifySignature } from '../../../src/prove/approval/signature.js';
import { combineAudits, emptyFindings } from '../../../src/prove/audit/combine.js';
import { isOutOfScope, outOfScopeAudit } from '../../../src/prove/audit/out-of-scope.js';
import { prunedGap } from '../../../src/prove/audit/pruned.js';
import { applyWaivers } from '../../../src/prove/waiver/apply.js';
import { WaiverLog } from '../../../src/prove/waiver/log.js';
import { waiverNamespace } from '../../../src/prove/waiver/signature.js';
import {
  formatStatement,
  nameOfGap,
  nameOfViolation,
  parseStatement,
  waiverPathOf,
} from '../../../src/prove/waiver/statement.js';
import { fixture } from '../../support/fixture.js';
import { needs } from '../../support/needs.js';
import { signer } from '../../support/signing.js';

const PROJECT = 'example.com/acme/app';
const AT = '2026-03-01T10:00:00.000Z';
const LOGGED = '2026-03-02T10:00:00.000Z';
const UNTIL = '2026-04-01T00:00:00.000Z';
const SESSION = { id: 's', project: PROJECT, root: '/home/me/app', home: '/home/me', ended: AT, prompts: [{}] };
const LOAD = { verdict: 'changed', sessionId: 's', path: '/home/me/app/CLAUDE.md', sha256: 'a', at: AT };

function setUp() {
  const { key, publicKey } = signer(fixture());
  const keyText = readFileSync(publicKey, 'utf8');
  const trusting = (options = 'namespaces="briefed:*"', revoked = '') => ({
    signers: `dev ${options} ${keyText}`,
    revoked,
  });
  const sign = ({
    project = PROJECT,
    namespace = waiverNamespace(project),
    edit = (text) => text,
    name = nameOfViolation(LOAD, SESSION),
    ...terms
  } = {}) => {
    const text = formatStatement({ project, reason: 'Reviewed.', at: AT, ...terms }, [name]);
    return { statement: edit(text), signatureText: createSignature(text, key, namespace) };
  };
  const apply = (waivers, findings, { trust = trusting(), now = LOGGED, session = SESSION } = {}) => {
    const log = new WaiverLog();
    for (const each of waivers)
      log.add({ index: 0, receivedAt: LOGGED, observation: waiverItem(each, AT).observation });
    return applyWaivers({ ...emptyFindings(), ...findings }, session, log, { trust, now });
  };
  /** "waived", or why the load is not. */
  const decide = (waiver, options = undefined) => {
    const { violations } = apply([waiver], { violations: [LOAD] }, options);
    return violations[0] ? (violations[0].waiverFault ?? 'open') : 'waived';
  };
  return { keyText, trusting, sign, apply, decide };
}

describe('a waiver', () => {
  needs('ssh-keygen');

  test('accepts the listed load once, whatever its verdict, and no other text, file or time', () => {
    const { sign, apply } = setUp();
    const waiver = sign();
    const later = { ...LOAD, verdict: 'approved-later' };
    const others = [
      { sha256: 'b' },
      { path: '/home/me/app/sub/CLAUDE.md' },
      { at: LOGGED },
      { at: '2026-01-01T00:00:00.000Z' },
    ].map((change) => ({ ...LOAD, ...change }));
    const replayed = { ...waiver, signatureText: `${waiver.signatureText}\n` };
    const { violations, waived } = apply([waiver, replayed], { violations: [...others, later, LOAD] });
    expect(violations).toEqual([...others, LOAD]);
    expect(waived).toEqual([
      { ...later, waiver: { sha256: sha256Of(waiver.statement), reason: 'Reviewed.', signer: 'dev', at: AT } },
    ]);
  });

  test("does not cover a session's gap after another prompt, even if the machine's clock was set back", () => {
    const { sign, apply } = setUp();
    const gap = { kind: 'no-manifest', sessionId: 's', fails: true };
    const waiver = sign({ name: nameOfGap(gap, SESSION) });
    const openIn = (change) => apply([waiver], { gaps: [gap] }, { session: { ...SESSION, ...change } }).gaps.length;
    expect([{}, { ended: LOGGED }, { prompts: [{}, {}] }].map(openIn)).toEqual([0, 1, 1]);
  });

  test('ends at its expiry', () => {
    const { sign, decide } = setUp();
    const waiver = sign({ until: UNTIL });
    expect(decide(waiver, { now: '2026-03-31T23:59:59.999Z' })).toBe('waived');
    expect(decide(waiver, { now: UNTIL })).toBe('it expired at 2026-04-01T00:00:00Z');
  });

  test('needs a key that is trusted for the project when the log gets it', () => {
    const { sign, decide, trusting, keyText } = setUp();
    const waiver = sign();
    const under = (...args) => decide(waiver, { trust: trusting(...args) });
    for (const patterns of [`briefed:${PROJECT}`, 'briefed:user,briefed:example.com/acme/*', 'briefed-waiver:*'])
      expect(under(`namespaces="${patterns}"`)).toBe('waived');
    for (const patterns of [
      'briefed:example.com/other/*',
      `briefed:*,!briefed:${PROJECT}`,
      'briefed:*,!briefed-waiver:*',
    ])
      expect(under(`namespaces="${patterns}"`)).toBe('its key may not sign for this project');
    // The statement claims a time before this expiry.
    expect(under('valid-before="20260302000000Z"')).toBe('its key was not valid at the time');
    expect(under('valid-before="20260303000000Z"')).toBe('waived');
    expect(under(undefined, keyText)).toBe('its key is revoked');
  });

  test("is not a manifest's signature, nor the reverse, and counts only unchanged and in its own project", () => {
    const { sign, decide, trusting } = setUp();
    expect(decide(sign({ namespace: `briefed:${PROJECT}` }))).toBe('it was signed for another project');
    const { statement: text, signatureText: signature } = sign();
    expect(verifySignature({ text, signature, namespace: `briefed:${PROJECT}` }, trusting(''), LOGGED)).toHaveProperty(
      'fault',
    );
    expect(decide(sign({ edit: (each) => each.replace('Reviewed', 'Fine') }))).toBe(
      'it was changed after it was signed',
    );
    expect(decide(sign({ project: 'example.com/acme/other' }))).toBe('open');
  });

  test('a key that may only waive signs no manifest', () => {
    const { sign, trusting } = setUp();
    const namespace = `briefed:${PROJECT}`;
    const { statement: text, signatureText: signature } = sign({ namespace });
    const under = (patterns) =>
      verifySignature({ text, signature, namespace }, trusting(`namespaces="${patterns}"`), AT);
    expect(under('briefed-waiver:*')).toEqual({ fault: 'its key may not sign for this project' });
    expect(under('briefed:*,!briefed-waiver:*')).toEqual({ signer: 'dev' });
  });

  test('keeps a pruned session waived only while all its waivers count', () => {
    const { sign, apply } = setUp();
    const waivers = [sign(), sign({ until: UNTIL })];
    const hashes = waivers.map(({ statement }) => sha256Of(statement));
    const gapsAfter = (audited, options = undefined, logged = waivers) => {
      const gap = prunedGap('s', 'They', {
        at: LOGGED,
        audited: { violations: 0, gaps: 0, waived: 2, waivers: hashes, ...audited },
      });
      return apply(logged, { gaps: [gap] }, options).gaps.map(({ waiverFault, message }) => waiverFault ?? message);
    };
    expect(gapsAfter({})).toEqual([]);
    expect(gapsAfter({}, { now: UNTIL })).toEqual(['it expired at 2026-04-01T00:00:00Z']);
    expect(gapsAfter({}, undefined, waivers.slice(1))).toEqual(['it is not in the record']);
    expect(gapsAfter({ violations: 1 })).toEqual([
      'They were pruned on 2026-03-02, with 1 open violation and 2 waived findings.',
    ]);
  });
});

test('a statement that could break a query or ssh-keygen is ignored', () => {
  const isRead = (project, session) =>
    parseStatement(formatStatement({ project, reason: 'Fine.', at: AT }, [{ session, gap: 'pruned', at: AT }])) !==
    undefined;
  expect([isRead(PROJECT, 's'), isRead(undefined, '-')]).toEqual([true, true]);
  for (const args of [
    ['a\0', 's'],
    ['', 's'],
    [PROJECT, 's\0'],
    [PROJECT, 's'.repeat(5000)],
  ])
    expect(isRead(...args)).toBe(false);
});

test.each([
  ['/home/me/app', '/home/me/app/a/CLAUDE.md', 'a/CLAUDE.md'],
  ['/home/me/app', '/home/me/.claude/CLAUDE.md', '~/.claude/CLAUDE.md'],
  ['/home/me', '/home/me/app/CLAUDE.md', '~/app/CLAUDE.md'],
  ['/home', '/home/me/CLAUDE.md', '~/CLAUDE.md'],
  ['/srv/app', '/srv/app/CLAUDE.md', 'CLAUDE.md'],
  ['/srv/app', '/etc/claude-code/CLAUDE.md', '/etc/claude-code/CLAUDE.md'],
])('in %s, a laptop and a collector give %s one name', (root, path, name) => {
  const sent = (each) => each.replace('/home/me', '~');
  expect(waiverPathOf(path, { root, home: '/home/me' })).toBe(name);
  expect(waiverPathOf(sent(path), { root: sent(root), home: '~' })).toBe(name);
});

test.each([
  [PROJECT, ['example.com/acme/*'], true],
  [PROJECT, ['example.com/acme/ap', 'acme/app', '*/other/*'], false],
  [PROJECT, ['https://Example.com/acme/app.git'], true],
  [PROJECT, ['git@example.com:acme/*'], true],
  [PROJECT, ['*', '!example.com/acme/*'], false],
  [PROJECT, ['!example.com/other/*'], false],
  [PROJECT, ['example.com/*app*app'], false],
  ['/home/me/scratch/x/.git', ['/home/*/scratch/*'], true],
  ['/home/me/scratch/.git', ['/home/me/scratch/'], true],
  ['/home/me/Scratch', ['/home/me/scratch'], false],
  ['C:\\Users\\Me\\scratch', ['c:/users/*/Scratch'], true],
  ['/home/me/Work/x/.git', ['*', '!*/Work/*'], false],
  [undefined, ['*'], false],
])('%s under %j is out of scope: %s', (project, patterns, expected) => {
  expect(isOutOfScope(project, patterns)).toBe(expected);
});

test.each(['__proto__', 'constructor'])('a project named %s is listed when it is out of scope', (project) => {
  const audit = outOfScopeAudit({ ...SESSION, project, started: AT, loads: [{}], gaps: [] });
  expect(Object.entries(combineAudits([audit, audit]).outOfScope)).toEqual([[project, { sessions: 2, loads: 2 }]]);
});

test("a user's patterns count only on a machine that no organisation governs", () => {
  const user = { outOfScope: ['*'] };
  expect([effectiveScope(undefined, user), effectiveScope({}, user)]).toEqual([user, {}]);
  expect(effectiveScope({ outOfScope: ['a/*'] }, user)).toEqual({ outOfScope: ['a/*'] });
  for (const managed of [undefined, user]) expect(effectivePolicy(managed, user)).not.toHaveProperty('outOfScope');
});
