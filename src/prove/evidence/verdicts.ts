import { effectivePolicy } from '../../base/config/policy.js';
import type { Checkpoint } from '../../observe/ledger/checkpoint.js';
import { deriveSessionOrGap } from '../../observe/ledger/deriver.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { Observation, TextInfo } from '../../observe/sessions/observation.js';
import { classifyTexts } from '../../observe/sessions/privacy/classify.js';
import { abbreviateHome, restoreHome } from '../../observe/sessions/privacy/home.js';
import type { Session } from '../../observe/sessions/session.js';
import { combineAudits } from '../audit/combine.js';
import { type AuditLogEntry, observationsInEntries, sendingMachineOf, toAuditLogEntry } from '../audit/entries.js';
import { sessionlessGap, spoolLossGaps } from '../audit/gaps.js';
import { ManifestLog } from '../audit/manifest-log.js';
import { trustChangesIn, withSignatureDates } from '../audit/trust-log.js';
import type { Audit, SessionAudit } from '../audit/types.js';
import { outsideFindings } from '../waiver/apply.js';
import type { BundleFolder } from './folder.js';
import { BUNDLE_FILES, type BundleMetadata, type WithheldText } from './format.js';

export interface BundleContents {
  audit: Audit;
  about: BundleMetadata;
  checkpoint: Checkpoint;
  entries: number;
}

/** Writes SUMMARY.md. The result must depend only on the argument, since a verifier has to reproduce the same bytes. */
export type SummariseBundle = (contents: BundleContents) => string;

/** Yields the entries of one session at a time. A session's entries are adjacent in the file. */
function* sessionsIn(folder: BundleFolder): Generator<{ id: string; entries: AuditLogEntry[] }> {
  let current: { id: string; entries: AuditLogEntry[] } | undefined;
  let line = 0;
  for (const bytes of folder.lines(BUNDLE_FILES.entries)) {
    const entry = toAuditLogEntry(line++, JSON.parse(bytes.toString()));
    const id = entry.observation.session;
    if (id === NO_SESSION) continue;
    if (current?.id !== id) {
      if (current) yield current;
      current = { id, entries: [] };
    }
    current.entries.push(entry);
  }
  if (current) yield current;
}

/** Entries from an earlier release spell out the home folder, but their verdicts must still show it as `~`. */
function withoutHome(stored: Observation[]): Observation[] {
  // A session that was resumed after an upgrade has entries of both kinds.
  const isMixed = stored.some((each) => each.kind === 'place' && !each.homeSha256);
  const observations = isMixed ? restoreHome(stored, () => undefined) : stored;
  const home = observations.find((each) => each.kind === 'place')?.home;
  return home === undefined ? observations : observations.map((each) => abbreviateHome(each, home));
}

/** Returns the exporter's comparisons of the texts that the bundle omits. They are accepted for personal files only. */
function textInfoForWithheld(observations: Observation[], folder: BundleFolder, compared: WithheldText[]): TextInfo[] {
  if (compared.length === 0) return [];
  const classes = classifyTexts(observations, folder.textOf);
  return compared.flatMap(({ sha256, bytes = 0, renderings, sources }): TextInfo[] => {
    if (!sources) return [{ sha256, bytes, renderings }];
    if (classes.get(sha256) !== 'personal') return [];
    // A note is also listed as its own source, so that one which matches no approved source is a violation and not a gap.
    return [sha256, ...sources].map((source) => ({ sha256, bytes, source }));
  });
}

/**
 * Both export and verification audit the folder itself, so the stored verdicts depend on nothing outside the bundle.
 * @param now Decides which waivers have expired.
 */
export function auditBundle(
  folder: BundleFolder,
  sessionless: AuditLogEntry[],
  about: BundleMetadata,
  now = about.exportedAt,
): Audit {
  const { textOf } = folder;
  const policy = effectivePolicy(undefined, about.trust.policy);
  const trust = withSignatureDates({ ...about.trust, signersPath: '', policy }, sessionless);
  const log = new ManifestLog(sessionless);
  const compared = about.withheld.filter(({ renderings, sources }) => renderings ?? sources);
  const results: SessionAudit[] = [];
  for (const { id, entries } of sessionsIn(folder)) {
    const observations = about.personal ? observationsInEntries(entries) : withoutHome(observationsInEntries(entries));
    const derived = deriveSessionOrGap(id, observations, textOf);
    const textInfo = [...(derived.textInfo ?? []), ...textInfoForWithheld(observations, folder, compared)];
    const session: Session = { ...derived, textInfo };
    results.push(log.audit(session, sendingMachineOf(entries), textOf, trust, now));
  }
  const missed = about.unread.map((note) => ({ ...sessionlessGap(note.kind, note), at: note.at }));
  const losses = spoolLossGaps(observationsInEntries(sessionless));
  const audit = combineAudits(results, outsideFindings(losses, missed, log.waivers, { trust, now }));
  const { selection } = about;
  const since = (selection.session ?? selection.commit) ? results[0]?.started : selection.since;
  return { ...audit, trustChanges: trustChangesIn(sessionless, { since }) };
}

export function verdictFiles(contents: BundleContents, summarise: SummariseBundle): [string, string][] {
  return [
    [BUNDLE_FILES.verdicts, `${JSON.stringify(contents.audit, null, 2)}\n`],
    [BUNDLE_FILES.summary, summarise(contents)],
  ];
}
