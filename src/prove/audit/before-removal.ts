import { unique } from '../../base/collections.js';
import { isBriefedError } from '../../base/errors.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import type { AuditBeforePruning } from '../../observe/ledger/prune.js';
import { readLogSize } from '../../observe/ledger/read.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { LastAudit } from '../../observe/sessions/observation.js';
import type { Trust } from '../approval/trust.js';
import { outsideFindings } from '../waiver/apply.js';
import { combineAudits } from './combine.js';
import { observationsInEntries } from './entries.js';
import { spoolLossGaps } from './gaps.js';
import { LedgerAuditor } from './ledger.js';
import type { Audit } from './types.js';

/** An earlier pruning keeps its own entry, so its gap is not counted again. */
function countFindings({ violations, gaps, waived, waivedGaps }: Audit): LastAudit {
  const accepted = [...waived, ...waivedGaps.filter(({ kind }) => kind !== 'pruned')];
  return {
    violations: violations.length,
    gaps: gaps.filter(({ fails, kind }) => fails && kind !== 'pruned' && kind !== 'no-evidence').length,
    waived: accepted.length,
    waivers: unique(accepted.map(({ waiver }) => waiver.sha256)).sort(),
  };
}

async function auditAlone(auditor: LedgerAuditor, id: string): Promise<LastAudit | undefined> {
  if (id === NO_SESSION) {
    const losses = spoolLossGaps(observationsInEntries(auditor.sessionless));
    return countFindings(combineAudits([], outsideFindings(losses, [], auditor.log.waivers, auditor)));
  }
  const { audit } = (await auditor.audit(id)) ?? {};
  if (!audit) return undefined;
  const { projectsBelow } = audit;
  return { ...countFindings(combineAudits([audit])), ...(projectsBelow && { projectsBelow }) };
}

/**
 * Audits sessions that are about to be removed, each only once. It ignores `outOfScope`, because a project may come
 * back into scope. A session that cannot be audited can still be removed, and is then a failing gap.
 */
export async function auditBeforeRemoval(ledger: Ledger, trust: Trust): Promise<AuditBeforePruning> {
  const logSize = await readLogSize(ledger.store.db);
  const auditor = await LedgerAuditor.open(ledger, { ...trust, outOfScope: undefined });
  const results = new Map<string, LastAudit | undefined>();
  return async (id) => {
    if (!results.has(id)) {
      const found = await auditAlone(auditor, id).catch((error) => {
        // An outage of the database is temporary, and must not leave a gap for ever.
        if (isBriefedError(error) && error.code === 'ledger-unavailable') throw error;
        return undefined;
      });
      results.set(id, found);
    }
    const found = results.get(id);
    return found && { found, logSize };
  };
}
