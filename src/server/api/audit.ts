import type { FastifyInstance } from 'fastify';
import { keysOf } from '../../reports/history.js';
import { sinceOf } from '../../reports/time.js';
import { placeOf } from '../../witness/place.js';
import { Refusal } from '../access.js';
import { SECTIONS, type Section } from '../custody/findings.js';
import { type LedgerState, type Machines, machinesOf, stateOf } from '../custody/state.js';
import { type Selection, type Summary, summaryOf } from '../custody/summary.js';
import type { Service } from '../service.js';
import { READ } from './about.js';

export interface StoredAudit extends Summary {
  /** `behind`: nothing has failed, but not all has been judged. */
  outcome: 'failed' | 'behind' | 'no-evidence' | 'passed';
  ledger: LedgerState;
  /** A person's own dashboard has none. */
  machines?: Machines;
}

type Query = { project?: string; since?: string; silent: number } & Partial<Record<Section, number>>;

const PAGE = { type: 'integer', minimum: 1, maximum: 1_000_000, description: 'The page of this section' };
const QUERY = {
  type: 'object',
  properties: {
    project: { type: 'string', maxLength: 8192, pattern: '^[^\\u0000]*$' },
    since: { type: 'string', maxLength: 40, description: 'Such as 12h, 7d or 2026-03-01' },
    silent: {
      type: 'integer',
      minimum: 1,
      maximum: 3650,
      default: 7,
      description: 'The days after which a machine is silent',
    },
    ...Object.fromEntries(Object.keys(SECTIONS).map((name) => [name, PAGE])),
  },
};

function selectionOf({ project, since }: Query, { local }: Service): Selection {
  const here = local && placeOf(local.cwd);
  const projects = project === undefined ? undefined : project === here?.project ? keysOf(here) : [project];
  try {
    return { projects, since: since ? sinceOf(since, Date.now()) : undefined };
  } catch (error) {
    throw new Refusal(400, (error as Error).message);
  }
}

function outcomeOf({ sections, sessions, unread }: Summary, { lag, trust }: LedgerState): StoredAudit['outcome'] {
  if (sections.violations.count + sections.gaps.count + unread.length > 0) return 'failed';
  if (lag.entries + lag.sessions > 0 || trust !== 'current') return 'behind';
  return sessions > 0 ? 'passed' : 'no-evidence';
}

export function auditApi(app: FastifyInstance, service: Service): void {
  const schema = { summary: 'The stored audits, added up, and the state of the ledger', querystring: QUERY };
  app.get<{ Querystring: Query }>('/api/audit', { ...READ, schema }, async ({ query }): Promise<StoredAudit> => {
    const selection = selectionOf(query, service);
    return service.ledger.store.read(async (db) => {
      const [summary, ledger] = [await summaryOf(db, selection, query), await stateOf(db, service)];
      const machines = service.local ? undefined : await machinesOf(db, query.silent);
      return { outcome: outcomeOf(summary, ledger), ...summary, ledger, machines };
    });
  });
}
