import { groupBy } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { readLedgerTexts } from '../../observe/ledger/queries.js';
import { chunks } from '../../observe/ledger/store.js';
import { MAX_STATEMENT_LENGTH, type ObservationItem } from '../../observe/sessions/observation.js';
import { redactCredentials } from '../../observe/sessions/privacy/credentials.js';
import type { Session } from '../../observe/sessions/session.js';
import { waiverItem } from '../../observe/sessions/waiver-item.js';
import { createSignature } from '../approval/signature.js';
import type { Trust } from '../approval/trust.js';
import { diffTexts } from '../audit/texts.js';
import type { AuditGap, SessionAudit, Violation, Waiver } from '../audit/types.js';
import { verifyWaiver, waiverNamespace } from './signature.js';
import {
  FINDINGS_PER_STATEMENT,
  type FindingName,
  formatStatement,
  nameOfGap,
  nameOfViolation,
  parseStatement,
} from './statement.js';

/** A violation or failing gap that a new waiver could accept. It has a `waiver` if one accepts it already. */
export interface WaivableFinding {
  project?: string;
  name: FindingName;
  finding: (Violation | AuditGap) & { waiver?: Waiver };
}

export interface WaiverTerms {
  reason: string;
  until?: string;
}

/** What a fork inherited is included, because an audit without the parent reports it for the fork. */
export function waivableIn(audit: SessionAudit, session: Session): WaivableFinding[] {
  const { project } = session;
  return [audit, audit.inherited ?? []]
    .flat()
    .flatMap(({ violations, waived, gaps, waivedGaps }) => [
      ...[...violations, ...waived].map((finding) => ({ project, name: nameOfViolation(finding, session), finding })),
      ...[...gaps, ...waivedGaps]
        .filter(({ fails }) => fails)
        .map((finding) => ({ project, name: nameOfGap(finding, session), finding })),
    ]);
}

/** Gives a violation that has no diff its whole text as one, if the ledger has it, so that the signer can read it. */
export async function withWholeTexts(ledger: Ledger, findings: WaivableFinding[]): Promise<WaivableFinding[]> {
  const wanted = ({ finding, name }: WaivableFinding): string =>
    ('verdict' in finding && !finding.diff && name.sha256) || '';
  const texts = await readLedgerTexts(ledger, new Set(findings.map(wanted).filter(Boolean)));
  const diffs = new Map([...texts].map(([sha256, text]) => [sha256, diffTexts('', redactCredentials(text))]));
  return findings.map((each) => {
    const diff = diffs.get(wanted(each));
    return diff ? { ...each, finding: { ...each.finding, diff } } : each;
  });
}

/** Whether the finding is open, or its waiver ends before the new one would. */
export function needsWaiver({ finding: { waiver } }: WaivableFinding, { until }: WaiverTerms): boolean {
  return !waiver || (waiver.until !== undefined && (until === undefined || until > waiver.until));
}

/**
 * Signs the statements for the findings, one or more for each project, and stores nothing.
 * @throws {BriefedError} if the key is not trusted for one of the projects.
 */
export function signWaivers(
  findings: WaivableFinding[],
  terms: WaiverTerms,
  key: string,
  trust: Trust,
): ObservationItem[] {
  return [...groupBy(findings, ({ project }) => project)].flatMap(([project, own]) =>
    [...chunks(own, FINDINGS_PER_STATEMENT)].map((chunk) => {
      const at = new Date().toISOString();
      const statement = formatStatement(
        { ...terms, project, at },
        chunk.map(({ name }) => name),
      );
      if (statement.length > MAX_STATEMENT_LENGTH || !parseStatement(statement))
        throw new BriefedError(
          'refused',
          "Nothing was waived, because the paths are too long for one statement, or the project's name has a control character.",
        );
      const namespace = waiverNamespace(project);
      const signature = createSignature(statement, key, namespace);
      const check = verifyWaiver({ text: statement, signature, namespace }, trust, at);
      if ('signer' in check) return waiverItem({ statement, signatureText: signature }, at);
      throw new BriefedError(
        'refused',
        `Nothing was waived, because the waiver would not count for ${project ?? 'findings of no project'}: ${check.fault}. Use a key that \`briefed trust\` lists for it.`,
      );
    }),
  );
}
