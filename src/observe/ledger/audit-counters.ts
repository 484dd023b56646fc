import { type Expression, type SqlBool, sql } from 'kysely';
import { addCounts } from '../sessions/summary.js';
import type { LedgerTables } from './schema.js';

// What the stored audits add up to, as named counters. audit-totals.ts keeps them, and the Audit view reads them.

export type Counters = Record<string, number>;

/** In `audit_totals`, this stands in place of a project for all projects, and in place of a day for all time. */
export const ALL = '';

/** The value of `audits.covered`: whether a fork's parent is audited too, and so already counts what the fork inherited. */
export const COVERED = { no: 0, inSameProject: 1, inOtherProject: 2 } as const;

export const SUMMED_COLUMNS = ['evidence', 'judged', 'authorised', 'exempt', 'loads_left_out'] as const;
export type AuditSums = Pick<LedgerTables['audits'], (typeof SUMMED_COLUMNS)[number] | 'not_judged'>;

/** The sections whose subjects are files, of which there may be any number. The others have a few kinds as subjects. */
const FILE_SECTIONS = ['v', 'p', 'w'];

export interface FindingKey {
  section: string;
  /** Includes the section. */
  subject: string;
  /** The section and the urgency. */
  rank: string;
  isOfFile: boolean;
}

/** A finding's id is `SECTION.SUBJECT.URGENCY.DIGEST`. */
export function parseFindingId(id: string): FindingKey {
  const [section = '', subject, urgency] = id.split('.');
  const isOfFile = FILE_SECTIONS.includes(section);
  return { section, subject: `${section}.${subject}`, rank: `${section}.${urgency}`, isOfFile };
}

/** The counters that are not columns of `audits` are named by one of these prefixes and a key. */
export const COUNTER = {
  /** By kind. */
  notJudged: 'not-judged ',
  /** How often findings occur: by section for files, and otherwise by subject. */
  occurrences: 'occurrences ',
  /** Distinct findings, by rank. Each is counted on the day of its latest session, so that the days can be summed. */
  findings: 'findings ',
  /** Distinct files, by section. Each is counted on the day of its latest session too. */
  files: 'files ',
} as const;

/** `audits` is the number of rows that were summed, all with the same `not_judged`. */
export function countersOfAudits(sums: AuditSums, audits = 1): Counters {
  const counters: Counters = Object.fromEntries(SUMMED_COLUMNS.map((name) => [name, Number(sums[name])]));
  for (const [kind, count] of Object.entries<number>(JSON.parse(sums.not_judged)))
    addCounts(counters, { [COUNTER.notJudged + kind]: count * audits });
  return counters;
}

export function occurrenceCounter(finding: string): string {
  const { section, subject, isOfFile } = parseFindingId(finding);
  return COUNTER.occurrences + (isOfFile ? section : subject);
}

/** The nonzero counters whose names start with `prefix`, by the rest of their names. */
export function countersWithPrefix(counters: Counters, prefix: string): Counters {
  const matching = Object.entries(counters).filter(([name, amount]) => amount !== 0 && name.startsWith(prefix));
  return Object.fromEntries(matching.map(([name, amount]) => [name.slice(prefix.length), amount]));
}

/**
 * Selects the rows of `audits` or `findings` to count. What a fork inherited is left out if its parent is audited and
 * meets `parentCondition`, which names the parent's row `origin`.
 */
export function isCounted(table: string, parentCondition: Expression<SqlBool> = sql`true`): Expression<SqlBool> {
  const parent = sql.ref(`${table}.parent`);
  // PostgreSQL may run `not exists` by hashing the whole table, whereas it looks up a scalar subquery by its key.
  return sql`(${parent} = '' or (select 1 from audits as origin
    where origin.session = ${parent} and origin.parent = '' and origin.evidence = 1 and ${parentCondition}) is null)`;
}
