import { compareText, getOrCreate, unique } from '../../base/collections.js';
import type { ObservationOf } from '../../observe/sessions/observation.js';
import { sha256Of } from '../../observe/sessions/texts.js';
import type { SignatureCheck } from '../approval/signature.js';
import type { Trust } from '../approval/trust.js';
import type { AuditLogEntry } from '../audit/entries.js';
import type { Waiver } from '../audit/types.js';
import { verifyWaiver, waiverNamespace } from './signature.js';
import { parseStatement, type WaiverStatement } from './statement.js';

export interface LoggedWaiver extends AuditLogEntry<ObservationOf<'waiver'>> {
  /** The hash of the statement's text. */
  sha256: string;
  statement: WaiverStatement;
  sessions: string[];
}

export type WaiverStatus =
  { state: 'valid'; waiver: Waiver } | { state: 'expired' | 'untrusted'; fault: string; waiver?: undefined };

/** What decides whether a waiver counts: the signers, and the time of the audit. */
export interface WaiverContext {
  trust: Trust;
  now: string;
}

/** An index of the waivers in a log. */
export class WaiverLog {
  readonly all: LoggedWaiver[] = [];
  private readonly bySession = new Map<string, LoggedWaiver[]>();
  private readonly checks = new WeakMap<Trust, Map<LoggedWaiver, SignatureCheck>>();

  /** Entries of other kinds are ignored, and so is a statement that cannot be read. */
  add(entry: AuditLogEntry): void {
    const { observation } = entry;
    if (observation.kind !== 'waiver') return;
    const statement = parseStatement(observation.statement);
    if (!statement) return;
    const sessions = unique(statement.accepts.map(({ session }) => session));
    const logged = { ...entry, observation, sha256: sha256Of(observation.statement), statement, sessions };
    this.all.push(logged);
    for (const session of sessions) getOrCreate(this.bySession, session, () => []).push(logged);
  }

  /** The waivers that name a session, with the one that lasts longest first. */
  naming(session: string): LoggedWaiver[] {
    const endOf = ({ statement }: LoggedWaiver): string => statement.until ?? 'never';
    return (this.bySession.get(session) ?? []).toSorted((a, b) => compareText(endOf(b), endOf(a)));
  }

  /** The key must have been valid when the log got the waiver, because the signer could state any time. */
  checkSignature(logged: LoggedWaiver, trust: Trust): SignatureCheck {
    const checks = this.checks.get(trust) ?? new Map<LoggedWaiver, SignatureCheck>();
    this.checks.set(trust, checks);
    const { statement: text, signatureText: signature } = logged.observation;
    const namespace = waiverNamespace(logged.statement.project);
    return getOrCreate(checks, logged, () => verifyWaiver({ text, signature, namespace }, trust, logged.receivedAt));
  }

  statusOf(logged: LoggedWaiver, { trust, now }: WaiverContext): WaiverStatus {
    const { reason, at, until } = logged.statement;
    const check = this.checkSignature(logged, trust);
    if ('fault' in check) return { state: 'untrusted', fault: check.fault };
    if (until !== undefined && until <= now) return { state: 'expired', fault: `it expired at ${until.slice(0, 19)}Z` };
    return { state: 'valid', waiver: { sha256: logged.sha256, reason, signer: check.signer, at, until } };
  }
}
