import { policyOf } from '../../config/policy.js';
import type { Checkpoint } from '../../ledger/checkpoint.js';
import { sessionOrGap } from '../../ledger/deriver.js';
import type { Leaf } from '../../ledger/log.js';
import { NO_SESSION } from '../../witness/manifest-item.js';
import type { Observation } from '../../witness/observation.js';
import type { Session } from '../../witness/session.js';
import { unownedGaps, unreadGaps } from '../audit/ledger.js';
import { auditSession } from '../audit/session.js';
import { auditOf } from '../audit/total.js';
import type { Audit, SessionAudit } from '../audit/types.js';
import type { Folder } from './folder.js';
import { type About, FILES } from './format.js';

export interface Contents {
  audit: Audit;
  about: About;
  checkpoint: Checkpoint;
  entries: number;
}

/** It must depend on its argument alone, as another machine has to write the same bytes. */
export type Summarise = (contents: Contents) => string;

/** One at a time. A session's entries lie together. */
function* sessionsIn(folder: Folder): Generator<Session> {
  let seen: Observation[] = [];
  for (const line of folder.lines(FILES.entries)) {
    const { observation }: Leaf = JSON.parse(line.toString());
    if (observation.session === NO_SESSION) continue;
    if (seen[0] && seen[0].session !== observation.session) {
      yield sessionOrGap(seen[0].session, seen, folder.textOf);
      seen = [];
    }
    seen.push(observation);
  }
  if (seen[0]) yield sessionOrGap(seen[0].session, seen, folder.textOf);
}

/** Export and verification both audit the folder, so the stored verdicts rest on nothing that it lacks. */
export function auditBundle(folder: Folder, unowned: Observation[], { trust: by, unread }: About): Audit {
  const trust = { ...by, signersPath: '', policy: policyOf(undefined, by.policy) };
  const manifests = unowned.filter((each) => each.kind === 'manifest');
  const lost = unowned.filter((each) => each.kind === 'lost');
  const prunings = unowned.filter((each) => each.kind === 'pruned');
  const results: SessionAudit[] = [];
  for (const session of sessionsIn(folder))
    results.push(auditSession(session, { manifests, textOf: folder.textOf }, trust));
  return auditOf(results, [...unownedGaps({ manifests, lost, prunings }), ...unreadGaps(unread)]);
}

export function verdictFiles(contents: Contents, summarise: Summarise): [string, string][] {
  return [
    [FILES.verdicts, `${JSON.stringify(contents.audit, null, 2)}\n`],
    [FILES.summary, summarise(contents)],
  ];
}
