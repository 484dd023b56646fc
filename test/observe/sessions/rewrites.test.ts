import { expect, test } from 'vitest';
import { deriveSession } from '../../../src/observe/sessions/derive/session.js';
import { classifyTexts } from '../../../src/observe/sessions/privacy/classify.js';
import { sha256Of } from '../../../src/observe/sessions/texts.js';

const [EVIL, SIGNED] = ['evil', 'signed'].map(sha256Of);
const PATH = '/repo/a/CLAUDE.md';
const at = (second) => new Date(second * 1000).toISOString();
const observed = (second, fields) => ({ session: 's', at: at(second), ...fields });
const row = (second, fields) => observed(second, { offset: second, uuid: `u${second}`, extractor: 2, ...fields });

const usage = { input: 1, cacheWrite: 0, cacheRead: 0, output: 1 };
const request = (second) => row(second, { kind: 'request', message: `m${second}`, model: 'm', usage });
const prompt = (second, client = '2.1.300') => row(second, { kind: 'prompt', promptId: `p${second}`, client });
const shown = (second) => row(second, { kind: 'lazy', files: [{ path: PATH, scope: 'Project', sha256: EVIL }] });
const control = (second, started) =>
  observed(second, { kind: 'control', route: 'mod', promptId: `p${second}`, modStartedAt: at(started) });
const gate = (second, sentSha256?, more = {}) =>
  observed(second, {
    kind: 'gate',
    action: sentSha256 ? 'replaced' : 'withheld',
    occasion: 'on-demand',
    files: [{ kind: 'file', path: PATH, scope: 'Project', verdict: 'changed', offeredSha256: EVIL, sentSha256 }],
    ...more,
  });
const duplicate = (second, sha256) =>
  observed(second, { kind: 'omission', cause: 'duplicate', occasion: 'on-demand', omitted: [{ path: PATH, sha256 }] });

const firstTurn = [control(1, 0), prompt(1), request(2), shown(3), request(5)];
const secondTurn = [prompt(11), request(15)];
const compaction = row(6, { kind: 'compaction', trigger: 'auto', preserved: [] });

test.each([
  ['withheld', [gate(4)], []],
  ['replaced', [gate(4, SIGNED)], [[SIGNED, 'p1', 1]]],
  ['suppressed by keep', [duplicate(4, EVIL)], []],
  ['replaced and then suppressed', [gate(4, SIGNED), duplicate(4, SIGNED)], []],
  ['withheld only from another agent', [gate(4, undefined, { agent: 'other' })], [[EVIL, 'p1', 1]]],
  ['withheld only after its request', [gate(6)], [[EVIL, 'p1', 1]]],
  ['withheld, and the same process goes on', [gate(4), control(11, 0), ...secondTurn], []],
  ['withheld again after a resume', [gate(4), control(11, 10), gate(12), ...secondTurn], []],
  ['resumed without the mod', [gate(4), ...secondTurn], [[EVIL, 'p11', 1]]],
  ['resumed with a mod that lets it pass', [gate(4), control(11, 10), ...secondTurn], [[EVIL, 'p11', 1]]],
  ['dropped by a compaction before a resume without the mod', [gate(4), compaction, ...secondTurn], []],
  ["withheld by a compaction's own agent", [gate(4), shown(5.2), gate(5.5, undefined, { agent: 'c' }), compaction], []],
  ['withheld once, and sent when it loads again', [gate(4), compaction, shown(7), request(8)], [[EVIL, 'p1', 1]]],
])("2.1.300's record of a file that was %s", (_, more, expected) => {
  const { loads } = deriveSession('s', [...firstTurn, ...more], () => undefined);
  expect(loads.map(({ sha256, promptId, requests }) => [sha256, promptId, requests])).toEqual(expected);
});

test('a version that marks rewritten texts is believed over the gate', () => {
  const observations = [control(1, 0), prompt(1, '2.1.358'), request(2), shown(3), gate(4), request(5)];
  expect(deriveSession('s', observations, () => undefined).loads).toMatchObject([{ sha256: EVIL }]);
});

test('only the signed text may leave the machine, although the transcript shows the other', () => {
  const place = observed(0, { kind: 'place', project: 'p', root: '/repo', cwd: '/repo', home: '/home/dev' });
  const classes = classifyTexts([place, ...firstTurn, gate(4, SIGNED)], () => undefined);
  expect([classes.get(EVIL), classes.get(SIGNED)]).toEqual(['unseen', 'shareable']);
});
