import { groupBy, unique } from '../../base/collections.js';
import {
  controlLabel,
  controlSentence,
  gatedTextLabel,
  NO_CONTROL,
  policyPhrase,
} from '../../observe/sessions/control-wording.js';
import { NO_SESSION } from '../../observe/sessions/manifest-item.js';
import type { SessionControl } from '../../observe/sessions/session.js';
import { describeTrustChange } from '../../prove/approval/trust-wording.js';
import type { Audit, AuditGap, GateRecord, TrustChange, Violation, Waiver } from '../../prove/audit/types.js';
import {
  GAP_REMEDIES,
  notJudgedPhrases,
  routeOf,
  sentAsSentence,
  VERDICT_MEANINGS,
  waiverFaultSentence,
  waiverSentence,
} from '../../prove/audit/wording.js';
import { paragraph, type Screen, type Style, sections } from '../terminal/layout.js';
import { formatNumber, plural, printableWithTabs } from '../terminal/text.js';
import { describeSelection } from './selection.js';

// An audit's outline is shared by the terminal and Markdown. Every text in it is untrusted, and each format escapes it.

export interface OutlineItem {
  label: string;
  subject: string;
  fails: boolean;
  facts: string[];
  diff?: string[];
}

interface AuditOutline {
  headline: string;
  summary: string[];
  /** The last line of every audit. */
  notJudged: string;
  /** `more` says how many items were left out. */
  parts: { title: string; items: OutlineItem[]; more?: string }[];
}

/** `isProposal` is set when the findings are shown to someone who is about to waive them. */
export type Viewer = Pick<Screen, 'verbose' | 'showPath'> & { isProposal?: boolean };
type WithWaiver<Finding> = Finding & { waiver?: Waiver };
type ItemBuilder<T> = (group: T[], viewer: Viewer) => OutlineItem;

const DIFF_STYLES: Record<string, Style> = { '+': 'green', '-': 'red' };
/** How much is shown without --verbose. */
const LIMITS = { items: 25, listed: 3, diffLines: 20, lineLength: 400 };

function shortList(texts: string[], { verbose }: Viewer): string {
  const shown = verbose ? texts : texts.slice(0, LIMITS.listed);
  const hidden = texts.length - shown.length;
  return shown.join(', ') + (hidden > 0 ? ` and ${formatNumber(hidden)} more` : '');
}

/** Such as "In 2 sessions (1a2b3c4d, 5e6f7a8b) and 1 prompt (9c0d1e2f)." Other commands accept the start of an id. */
function affectedSessions(records: { sessionId: string; promptId?: string }[], viewer: Viewer): string[] {
  const parts = (['session', 'prompt'] as const).flatMap((noun) => {
    const ids = unique(records.flatMap((record) => record[`${noun}Id`] || [])).filter((id) => id !== NO_SESSION);
    const shown = viewer.verbose ? ids : ids.map((id) => id.slice(0, 8));
    return ids.length > 0 ? `${plural(ids.length, noun)} (${shortList(shown, viewer)})` : [];
  });
  return parts.length > 0 ? [`In ${parts.join(' and ')}.`] : [];
}

function describeRoute({ scope, reason, lineage, trigger, globs, path }: Violation, { showPath }: Viewer): string {
  const chain = [trigger ?? [], lineage, path].flat().map(showPath);
  return routeOf({ scope, reason, patterns: globs }) + (chain.length > 1 ? `: ${chain.join(' → ')}` : '');
}

function lastCommitLines({ lastCommit }: Violation): string[] {
  if (!lastCommit) return [];
  if (lastCommit === 'untracked') return ['Last commit: none, untracked.'];
  const { sha, author, at, modified } = lastCommit;
  const since = modified ? ' The file has changed since.' : '';
  return [`Last commit: ${sha.slice(0, 10)} by ${author} on ${at.slice(0, 10)}.${since}`];
}

function diffLines(diff: string, { verbose }: Viewer): string[] {
  const lines = diff.split('\n');
  if (verbose) return lines;
  const shown = lines
    .slice(0, LIMITS.diffLines)
    .map((line) => (line.length > LIMITS.lineLength ? `${line.slice(0, LIMITS.lineLength).toWellFormed()}…` : line));
  return shown.join('\n') === diff ? shown : [...shown, '… --verbose shows the rest'];
}

function waiverLines(group: WithWaiver<Violation | AuditGap>[]): string[] {
  const faults = unique(group.flatMap(({ waiverFault }) => waiverFault ?? []));
  return group[0]?.waiver ? [waiverSentence(group[0].waiver)] : faults.map(waiverFaultSentence);
}

function violationItem(group: WithWaiver<Violation>[], viewer: Viewer): OutlineItem {
  const first = group[0] as WithWaiver<Violation>;
  const { verdict, path, policy, permitted, diff, listedBy, signatureSeenAt } = first;
  const fails = verdict !== 'pending' && !first.waiver;
  const sha256 = first.sha256 ?? first.sourceSha256;
  const breaksPolicy = verdict !== 'pending' && policy !== undefined;
  const routes = unique(group.map((violation) => describeRoute(violation, viewer)));
  const facts: string[] = [];
  if (breaksPolicy) facts.push(`The policy's "${policy}" setting forbids it.`);
  else facts.push(listedBy && verdict === 'unlisted' ? 'No valid manifest lists it.' : VERDICT_MEANINGS[verdict]);
  if (listedBy)
    facts.push(`The manifest ${listedBy.manifest.slice(0, 12)} has it, but does not count: ${listedBy.fault}.`);
  if (signatureSeenAt) facts.push(`The signature was first seen at ${signatureSeenAt.slice(0, 19)}Z.`);
  if (first.text) facts.push(sentAsSentence(first.text));
  if (verdict !== 'missing') facts.push(`Route: ${shortList(routes, viewer)}`);
  if (permitted && !breaksPolicy) facts.push(`Permitted: ${permitted.map(routeOf).join('; ')}`);
  facts.push(...affectedSessions(group, viewer), ...lastCommitLines(first));
  if (verdict === 'changed' && !diff) facts.push('There is no diff, as the ledger lacks one of the two texts.');
  if (viewer.isProposal && sha256) facts.push(`SHA-256 of the text: ${sha256}`);
  facts.push(...waiverLines(group));
  const subject = viewer.showPath(path);
  return { label: verdict, subject, fails, facts, diff: diff ? diffLines(diff, viewer) : undefined };
}

function gapItem(group: WithWaiver<AuditGap>[], viewer: Viewer): OutlineItem {
  const { kind, path, message, fails, waiver } = group[0] as WithWaiver<AuditGap>;
  const remedy = waiver || viewer.isProposal ? [] : (GAP_REMEDIES[kind] ?? []);
  const facts = [message, remedy, affectedSessions(group, viewer), waiverLines(group)].flat();
  return { label: kind, subject: path ? viewer.showPath(path) : '', fails: fails && !waiver, facts };
}

function outOfScopeItem([entry]: [string, Audit['outOfScope'][string]][]): OutlineItem {
  const [project, { sessions, loads }] = entry as NonNullable<typeof entry>;
  const facts = [`The policy leaves out its ${plural(sessions, 'session')}, with ${plural(loads, 'load')}.`];
  return { label: 'project', subject: project, fails: false, facts };
}

/** Says what was waived, and how to close what was not. */
function waivedLines({ passed, violations, gaps, waived, waivedGaps }: Audit): string[] {
  const counts = `${plural(waived.length, 'violation')} and ${plural(waivedGaps.length, 'gap')}`;
  const isWaivable = violations.length > 0 || gaps.some(({ fails, sessionId }) => fails && sessionId !== NO_SESSION);
  return [
    ...(waived.length + waivedGaps.length > 0 ? [`Waived: ${counts}.`] : []),
    ...(!passed && isWaivable ? ['To accept a finding that you have reviewed, sign a waiver with briefed waive.'] : []),
  ];
}

function gateItem(group: GateRecord[], viewer: Viewer): OutlineItem {
  const { action, occasion, files, note } = group[0] as GateRecord;
  const named = files.map((file) => `${gatedTextLabel(file, viewer.showPath)} (${file.verdict})`);
  const count = `${plural(group.length, 'time')}, at: ${occasion}.`;
  const facts = [count, note ? `Note: ${note}` : [], affectedSessions(group, viewer)].flat();
  return { label: action, subject: shortList(named, viewer), fails: false, facts };
}

function trustItem(group: TrustChange[], { verbose }: Viewer): OutlineItem {
  const shown = group.slice(0, verbose ? undefined : LIMITS.items).map(describeTrustChange);
  const more = group.length > shown.length ? [`… and ${formatNumber(group.length - shown.length)} more.`] : [];
  return { label: `${group[0]?.at.slice(0, 19)}Z`, subject: '', fails: false, facts: [...shown, ...more] };
}

function selectionLines({ selection }: Audit): string[] {
  return selection ? [`Selected: ${describeSelection(selection)}.`] : [];
}

function collectorLines({ judgedBy }: Audit): string[] {
  if (!judgedBy) return [];
  return [`Judged by the signers and policy of ${judgedBy.collector}, as of the sync at ${judgedBy.at.slice(0, 19)}Z.`];
}

/** One control of one session. Without `control`, it stands for the session's prompts that had no gate. */
type ControlUse = { sessionId: string; control?: SessionControl; isPartial?: boolean };

/** Empty when no session had a control, which the summary then says in one line. */
function controlUses({ controls: sessions }: Audit): ControlUse[] {
  if (sessions.every(({ controls }) => controls.length === 0)) return [];
  return sessions.flatMap(({ sessionId, controls, prompts, ungated }) => [
    ...controls.map((control) => ({ sessionId, control })),
    ...(ungated > 0 || controls.length === 0 ? [{ sessionId, isPartial: ungated < prompts }] : []),
  ]);
}

function controlItem(group: ControlUse[], viewer: Viewer): OutlineItem {
  const { control, isPartial } = group[0] as ControlUse;
  const without = isPartial ? 'No record shows that a gate ran during some of the prompts.' : NO_CONTROL;
  const facts = control ? [controlSentence(control), policyPhrase(control)] : [without];
  const label = control ? controlLabel(control) : 'none';
  return { label, subject: '', fails: false, facts: [...facts, ...affectedSessions(group, viewer)] };
}

function summaryLines({ judged, authorised, sessions, exempt, manifests, controls }: Audit, viewer: Viewer): string[] {
  const exempted = Object.entries(exempt).map(([key, count]) => `${formatNumber(count)} ${key}`);
  const signers = unique(manifests.flatMap(({ signer }) => signer ?? []));
  const signed = signers.length > 0 ? ` Signed by ${shortList(signers, viewer)}.` : '';
  const gated = controls.filter(({ prompts, ungated }) => prompts > 0 && ungated === 0).length;
  return [
    `${formatNumber(authorised)} of ${plural(judged, 'load')} authorised, in ${plural(sessions, 'session')}.${signed}`,
    ...(sessions > 0 ? [`The gate is on record for ${formatNumber(gated)} of ${plural(sessions, 'session')}.`] : []),
    ...(exempted.length > 0 ? [`Exempt by policy: ${exempted.join(', ')}.`] : []),
  ];
}

export function auditOutline(audit: Audit, viewer: Viewer): AuditOutline {
  /** Records with the same key become one item. */
  const part = <T>(title: string, records: T[], keyOf: (record: T) => unknown[], itemOf: ItemBuilder<T>) => {
    const groups = [...groupBy(records, (record) => JSON.stringify(keyOf(record))).values()];
    const items = groups.slice(0, viewer.verbose ? undefined : LIMITS.items).map((group) => itemOf(group, viewer));
    const rest = groups.length - items.length;
    return { title, items, more: rest > 0 ? `… and ${formatNumber(rest)} more; --verbose shows them.` : undefined };
  };
  const byText = (each: Violation) => [each.verdict, each.path, each.sha256 ?? each.sourceSha256, each.diff];
  const byMessage = ({ kind, path, message }: AuditGap) => [kind, path, message];
  const byAction = ({ action, occasion, files, note }: GateRecord) => [
    action,
    occasion,
    files.map((file) => [gatedTextLabel(file), file.verdict, file.trigger, file.sourceSha256]),
    note,
  ];
  const byControl = ({ control, isPartial }: ControlUse) => [control && { ...control, at: '' }, isPartial];
  const failing = audit.gaps.filter(({ fails }) => fails);
  const harmless = audit.gaps.filter(({ fails }) => !fails);
  const counts = `${plural(audit.violations.length, 'violation')}, ${plural(failing.length, 'gap')}`;
  return {
    headline: audit.passed ? 'Audit passed' : `Audit failed: ${counts}`,
    summary: [
      ...summaryLines(audit, viewer),
      ...waivedLines(audit),
      ...selectionLines(audit),
      ...collectorLines(audit),
    ],
    notJudged: `Not judged: ${notJudgedPhrases(audit.notJudged, plural).join('; ') || 'nothing'}.`,
    parts: [
      part('Violations', audit.violations, byText, violationItem),
      part('Gaps', failing, byMessage, gapItem),
      part('Pending review', audit.pending, byText, violationItem),
      part('Waived violations', audit.waived, (each) => [byText(each), each.waiver.sha256], violationItem),
      part('Waived gaps', audit.waivedGaps, (each) => [byMessage(each), each.waiver.sha256], gapItem),
      part('Out of scope', Object.entries(audit.outOfScope), ([project]) => [project], outOfScopeItem),
      part('The gate', audit.gate, byAction, gateItem),
      part('The control', controlUses(audit), byControl, controlItem),
      part(
        'Changes of signers and policy',
        (audit.trustChanges ?? []).toReversed(),
        ({ at }) => [at],
        (group) => trustItem(group.toReversed(), viewer),
      ),
      part('Gaps that do not fail the audit', harmless, byMessage, gapItem),
    ].filter(({ items }) => items.length > 0),
  };
}

function itemView({ label, subject, fails, facts, diff = [] }: OutlineItem, screen: Screen): string[] {
  return [
    ...paragraph(screen, `${label} ${subject}`.trimEnd(), 2, fails ? 'red' : 'yellow'),
    ...facts.flatMap((fact) => paragraph(screen, fact, 4)),
    // Spaces matter in a diff, so its lines are not wrapped.
    ...diff.map((line) => `    │ ${screen.paint(DIFF_STYLES[line.charAt(0)] ?? 'dim', printableWithTabs(line))}`),
  ];
}

export function partsView(parts: AuditOutline['parts'], screen: Screen): string[] {
  return sections(
    ...parts.map(({ title, items, more }) => [
      screen.paint('bold', title),
      ...sections(...items.map((item) => itemView(item, screen)), more ? paragraph(screen, more, 2, 'dim') : []),
    ]),
  );
}

export function auditView(audit: Audit, screen: Screen): string[] {
  const { headline, summary, notJudged, parts } = auditOutline(audit, screen);
  return sections(partsView(parts, screen), [
    ...paragraph(screen, `${headline}.`, 0, audit.passed ? 'green' : 'red'),
    ...[...summary, notJudged].flatMap((line) => paragraph(screen, line)),
  ]);
}
