import { expect, test, vi } from 'vitest';
import * as read from '../../src/observe/ledger/read.js';
import { FULL_SPEED } from '../../src/observe/ledger/store.js';
import { manifestItem } from '../../src/observe/sessions/manifest-item.js';
import { formatManifest } from '../../src/prove/approval/format.js';
import { LedgerTextCache } from '../../src/prove/audit/ledger.js';
import { ManifestChecker } from '../../src/prove/audit/manifest-checker.js';
import { ManifestFollower } from '../../src/prove/audit/manifest-follower.js';
import { markStaleAudits } from '../../src/server/jobs/stale.js';
import { event, query, SOURCE, withLedger } from '../observe/ledger/support.js';
import { AT } from './collector/support.js';

const text = formatManifest({ briefed: 1, scope: 'managed', files: [] });

test("a new manifest does not bring the texts of the whole fleet's manifests into memory", async () => {
  const { ledger } = await withLedger();
  const load = event('s', 'rule');
  await ledger.append([manifestItem({ scope: 'managed', text }, ['A source.'], AT), load], SOURCE);
  const readTexts = vi.spyOn(read, 'readTexts');
  await ledger.refresh();
  expect(readTexts.mock.calls.flatMap(([, , hashes]) => [...hashes])).toEqual(Object.keys(load.texts));
});

test('a copy of a managed manifest that names a project does not invalidate the original', () => {
  const approvals = ManifestChecker.forTrust({ signers: '', retired: {} }, () => ({ signer: 'security' }));
  const standingOf = (project) => {
    const { observation, texts } = manifestItem({ scope: 'managed', project, text, signature: 'S' }, [], AT);
    return approvals.check(observation, AT, { manifests: [], textOf: (sha256) => texts[sha256] }).standing;
  };
  expect(['undefined', 'null', '', undefined].map(standingOf)).toEqual(['void', 'void', 'void', 'signed']);
});

test("an unsigned managed manifest marks only its sender's sessions for a new audit", async () => {
  const { ledger } = await withLedger();
  const { store } = ledger;
  for (const name of ['a', 'b']) {
    await query(ledger, `insert into owners values ('of-${name}', '${name}')`);
    await query(
      ledger,
      `insert into audits (session, parent, project, ended, evidence, judged, authorised, exempt, clean)
      values ('of-${name}', '', 'p', '${AT}', 1, 1, 1, 0, 1)`,
    );
  }
  await ledger.append([manifestItem({ scope: 'managed', text }, [], AT)], { via: 'batch', token: 'a#1' });
  const by = { trust: { signers: '', retired: {} }, texts: new LedgerTextCache(ledger), pace: FULL_SPEED };
  await markStaleAudits(store, new ManifestFollower(store), by);
  expect(await query(ledger, 'select session from stale_audits where rank = 1')).toEqual([{ session: 'of-a' }]);
});
