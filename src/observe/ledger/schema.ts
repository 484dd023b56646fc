import type { Kysely } from 'kysely';

export interface EntryRow {
  idx: number;
  id: string;
  session: string;
  /** The canonical JSON that was hashed. It is null after pruning. */
  leaf: string | null;
  hash: string;
  /** The root of the largest complete subtree that ends with this entry. */
  subtree: string;
  /** A keyed hash of the row, which shows which entry was changed. */
  seal: string;
}

export type OutputName = 'otlp' | 'webhook';

type MetaName =
  | 'schema' // The number of migrations that have been applied.
  | 'head' // The signed checkpoint of the whole log.
  | 'moved' // When the log was moved to another database.
  | 'derivation' // The version of the code that computed the derived tables.
  | 'audited' // How many entries have had their sessions queued for audit.
  | 'basis' // The settings that the stored audits were made with.
  | 'waivers-expired' // The stored audits reflect the waivers that had expired by this time.
  | 'pruned' // The log's size after the latest pruning or erasure.
  | 'unread' // The unreadable files that may hide a session.
  | 'webhook events' // The types of event that the webhook gets, and since when.
  | `output ${OutputName}`; // The status of an exporter.

/**
 * A session's audit has one part with an empty `parent`, and a fork has a second part for what it inherited.
 * `project` is a digest of the project's name.
 */
type AuditPart = { session: string; parent: string; project: string; ended: string };

type FindingAmounts = { count: number; sessions: number };

/** The ledger's tables, as migrations.ts creates them. Hashes are hex, and times are ISO 8601 in UTC. */
export interface LedgerTables {
  meta: { name: MetaName; value: string };
  entries: EntryRow;
  /** Each text is stored as a JSON string, because neither database keeps a NUL in text. */
  texts: { sha256: string; json: string };
  /**
   * An erased text is stored again only for a session's observation from after `until`, or any if `until` is empty.
   * `info` is the text's size as JSON, which preserves the costs of the sessions that loaded it.
   */
  erased_texts: { sha256: string; until: string; info: string };
  checkpoints: { size: number; at: string; note: string; seal: string };

  // Tables that only a collector uses.
  /** `seen` is when the token last sent anything. */
  tokens: {
    id: string;
    name: string;
    role: 'ingest' | 'read' | 'admin' | 'enrol';
    hash: string;
    created: string;
    revoked: string | null;
    seen: string | null;
    /** Only an enrolment token has an expiry, and may have a limit on its uses. */
    expires: string | null;
    max_uses: number | null;
    /** The id of the token with which the machine enrolled. */
    enrolled_by: string | null;
  };
  /** The name of the token that first wrote to each session. */
  owners: { session: string; name: string };

  // Tables that the background jobs of `briefed serve` fill.
  /** `mark` is the log's size when the session was queued. `rank` is 0 if it has new entries or no audit, and 1 for a repeat audit. */
  stale_audits: { session: string; mark: number; rank: number; since: string };
  /** `evidence` is 1 if anything reached the model. `clean` is 1 if nothing fails or is pending. `not_judged` is JSON. */
  audits: AuditPart &
    Record<'evidence' | 'judged' | 'authorised' | 'exempt' | 'clean', number> & {
      not_judged: string;
      /** The violations that are not waived. */
      violations: number;
      /** The loads that were not judged because the policy puts their project out of scope. */
      loads_left_out: number;
      /** The name in `owners`. It is empty for a session of the ledger's own machine. */
      machine: string;
      /** One of `COVERED`. */
      covered: number;
    };
  /** How often a finding occurs in a session. Its wording and diff are stored once, in `finding_texts`. */
  findings: AuditPart & { finding: string; count: number; json: string };
  finding_texts: { finding: string; json: string };
  /** The running totals of `audits` and `findings`, which audit-counters.ts describes. */
  audit_totals: { project: string; day: string; name: string; amount: number };
  /** `ended` is when the finding's latest session ended. */
  finding_totals: Record<'finding' | 'subject' | 'rank' | 'project' | 'ended', string> & FindingAmounts;
  finding_days: { finding: string; day: string } & FindingAmounts;
  /** The lengths of the queues. Only triggers write to this table. */
  row_counts: { name: string; amount: number };
  /** The export queue. A sent row stays, with a null `json`, so that it is not queued again. */
  outputs: {
    session: string;
    output: OutputName;
    id: string;
    state: 'waiting' | 'refused' | 'sent';
    due: string;
    attempts: number;
    json: string | null;
  };

  // Derived tables, which can be computed again from the log and the transcripts.
  /** `stamp` identifies the state that a transcript had when it was read to its end. */
  cursors: { path: string; stamp: string; json: string };
  /** The sessions whose derived rows are out of date ("dirty"). `last` is the index of the session's latest entry. */
  dirty_sessions: { session: string; last: number };
  dirty_days: { project: string; day: string };
  sessions: {
    id: string;
    /** Empty when unknown. */
    project: string;
    root: string | null;
    cwd: string | null;
    started: string;
    ended: string;
    requests: number;
    prompts: number;
    loads: number;
    compactions: number;
    gaps: number;
    /** 1 if the session sent a request to the model. */
    used: number;
    /** 1 if the session's latest entry is a pruning. */
    pruned: number;
    summary: string;
  };
  days: { project: string; day: string; costs: string; summary: string };
  months: { project: string; month: string; costs: string };
  commits: { sha: string; session: string };
  prompts: { id: string; session: string };
}

export async function readMeta(db: Kysely<LedgerTables>, name: MetaName): Promise<string | undefined> {
  return (await db.selectFrom('meta').select('value').where('name', '=', name).executeTakeFirst())?.value;
}

export async function writeMeta(db: Kysely<LedgerTables>, name: MetaName, value: string): Promise<void> {
  await db
    .insertInto('meta')
    .values({ name, value })
    .onConflict((conflict) => conflict.column('name').doUpdateSet({ value }))
    .execute();
}
