import { describe, expect, test } from 'vitest';
import { waiverItem } from '../../src/observe/sessions/waiver-item.js';
import { launching, violating } from '../prove/waiver/support.js';
import { shiftedClock } from '../support/clock.js';
import { DATABASES } from '../support/database.js';
import { needs } from '../support/needs.js';
import { uuidOf } from '../support/transcript.js';
import { failuresOf, PROJECT, prepareCollector, until } from './jobs/support.js';

needs('ssh-keygen');

describe.each(DATABASES)('waivers on a collector in $name', (database) => {
  database.needs();

  test("one that is made there closes one machine's violation until it expires, and an erasure ends green", async () => {
    const dev = violating();
    const collector = await prepareCollector(database, { trusts: dev });
    const clock = shiftedClock(collector.machine);
    Object.assign(collector.machine.env, clock.env);
    await collector.start();
    await collector.send(await dev.items());
    expect(failuresOf(await collector.audit())).toEqual(['changed CLAUDE.md: a']);

    const waive = (...args) =>
      collector.machine.run(['waive', ...args, '--reason', 'Reviewed.', '--key', dev.key, '--yes']);
    expect(waive('CLAUDE.md', '--machine', 'b').status).toBe(2);
    const expiry = new Date(Date.now() + 3_600_000).toISOString();
    expect(waive('CLAUDE.md', '--project', PROJECT, '--machine', 'a', '--until', expiry).status).toBe(0);
    expect(await collector.audit()).toMatchObject({
      outcome: 'passed',
      sections: { violations: { count: 0 }, waived: { items: [{ finding: { waiver: { until: expiry } } }] } },
    });
    clock.shift(7_200_000);
    await until(async () => expect(failuresOf(await collector.audit())).toEqual(['changed CLAUDE.md: a']));

    collector.machine.run(['ledger', 'erase', '--machine', 'a', '--yes']);
    expect((await collector.audit()).sections.gaps.items).toMatchObject([{ finding: { kind: 'pruned' } }]);
    expect(waive('--session', uuidOf('bad')).status).toBe(0);
    expect(await collector.audit()).toMatchObject({ outcome: 'passed', notJudged: { pruned: 1 } });
  });
});

test('a machine cannot move an erased session out of scope', async () => {
  const dev = violating();
  const config = { policy: { outOfScope: ['example.com/sandbox'] } };
  const collector = await prepareCollector(DATABASES[0], { trusts: dev, config });
  await collector.start();
  const items = await dev.items();
  await collector.send(items);
  collector.machine.run(['ledger', 'erase', '--machine', 'a', '--yes']);
  const place = items.find(({ observation }) => observation.kind === 'place');
  const observation = { ...place.observation, project: 'example.com/sandbox' };
  await collector.send([{ ...place, id: `${place.id}:again`, observation }]);
  expect(failuresOf(await collector.audit())).toEqual(['pruned: a']);
});

test("a laptop's waiver arrives by sync, and counts only by the collector's signers", async () => {
  const dev = violating();
  const collector = await prepareCollector(DATABASES[0]);
  const { origin } = await collector.start();
  const items = await dev.items();
  dev.run(['init', '--collector', origin], { env: { BRIEFED_TOKEN: collector.tokens.a } });
  const queued = (...args) => JSON.parse(dev.waive('CLAUDE.md', '--json', ...args).stdout).collector;
  // The collector has been sent nothing of this project, so it does not learn of it through a waiver.
  expect(queued('--until', '2999-01-01')).toBeUndefined();
  dev.write({ '../data/outbox/1.jsonl': items.map((item) => `${JSON.stringify(item)}\n`).join('') });
  dev.run(['sync']);
  expect(queued()).toContain(origin);
  expect(dev.run(['sync']).status).toBe(0);
  const { sections } = await collector.audit();
  expect(sections.violations.items).toMatchObject([{ finding: { waiverFault: 'no signer is trusted here' } }]);

  collector.machine.run(['trust', dev.publicKey]);
  await until(async () => expect((await collector.audit()).outcome).toBe('passed'));
  dev.record('again', launching('Use spaces.'));
  await collector.send((await dev.items()).filter(({ observation }) => observation.session === uuidOf('again')));
  expect(failuresOf(await collector.audit())).toEqual(['changed CLAUDE.md: a']);

  // The laptop and the collector give a gap the same name.
  dev.record('torn', (transcript) =>
    launching('Use tabs.')(transcript).lines.push('{"type":"attachment","attachment":{"type":"instructions"'),
  );
  await collector.send((await dev.items()).filter(({ observation }) => observation.session === uuidOf('torn')));
  expect(failuresOf(await collector.audit())).toContain('unreadable-record: a');
  dev.waive('--session', uuidOf('torn'));
  dev.run(['sync']);
  expect(failuresOf(await collector.audit())).toEqual(['changed CLAUDE.md: a']);

  const { id, observation } = waiverItem({ statement: '{}', signatureText: '' }, new Date().toISOString());
  for (const change of [{ statement: '[]' }, { signature: '0'.repeat(64) }])
    await expect(collector.send([{ v: 1, id, observation: { ...observation, ...change } }])).rejects.toThrow(
      'does not match the waiver',
    );
});

test('a machine gets a waiver that arrived before its session, and no other machine does', async () => {
  const dev = violating();
  dev.waive('CLAUDE.md');
  const { start, send, tokens } = await prepareCollector(DATABASES[0], { trusts: dev });
  const server = await start();
  const waiversOf = async (name) => (await server.ask('/v1/trust', { token: tokens[name] })).json.collectorWaivers;
  const items = await dev.items();
  await send(items.filter(({ observation }) => observation.kind === 'waiver'));
  expect(await waiversOf('a')).toEqual([]);
  await send(items);
  expect(await waiversOf('a')).toMatchObject([{ accepts: [{ session: uuidOf('bad') }] }]);
  expect(await waiversOf('b')).toEqual([]);
});
