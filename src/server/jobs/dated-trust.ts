import { isDeepStrictEqual } from 'node:util';
import type { Trust } from '../../prove/approval/trust.js';
import type { AuditLogEntry } from '../../prove/audit/entries.js';
import { withSignatureDates } from '../../prove/audit/trust-log.js';

/** Dates signatures by a growing log. It returns the same object while it can, as signature checks are cached by it. */
export class DatedTrust {
  private last?: { trust: Trust; entryCount: number; dated: Trust };

  of(trust: Trust, entries: AuditLogEntry[]): Trust {
    const last = this.last?.trust === trust ? this.last : undefined;
    if (last?.entryCount === entries.length) return last.dated;
    const fresh = withSignatureDates(trust, entries);
    const dated = last && isDeepStrictEqual(fresh, last.dated) ? last.dated : fresh;
    this.last = { trust, entryCount: entries.length, dated };
    return dated;
  }
}
