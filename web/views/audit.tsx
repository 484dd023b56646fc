import './audit.css';
import type { JSX } from 'preact';
import { notJudgedPhrases } from '../../src/prove/audit/wording.js';
import type { StoredAudit } from '../../src/server/api/audit.js';
import { useApi, usePageFreshness } from '../api.js';
import {
  ApiResult,
  Card,
  CollectorSetup,
  Filters,
  filterFromUrl,
  KeyFigures,
  MachineFilter,
  type ViewProps,
} from '../components.js';
import { escapeControls, formatCount, formatMoment, formatNumber } from '../format.js';
import { buildHref } from '../navigation.js';
import { AUDIT_SECTIONS, AuditFindings } from './audit-findings.js';
import { LedgerCard, MachinesCard } from './audit-ledger.js';
import { ProjectsCard } from './audit-projects.js';
import { TrustChanges } from './audit-trust.js';

function countGaps({ sections, unread }: StoredAudit): number {
  return sections.gaps.count + unread.length;
}

/** A pass says what it rests on, since waivers and the policy's scope can each turn a failure into one. */
function passedSentence({ sessions, sections: { waived }, outOfScope }: StoredAudit): string {
  return [
    `No ${waived.count > 0 ? 'open ' : ''}violation and no gap in ${formatCount(sessions, 'session')}.`,
    waived.count > 0 && `${formatCount(waived.count, 'finding is', 'findings are')} waived.`,
    outOfScope.sessions > 0 &&
      `${formatCount(outOfScope.sessions, 'other session is', 'other sessions are')} out of scope.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Takes the place of an outcome that may no longer hold. */
function UnknownOutcome({ asOf }: { asOf?: number }): JSX.Element {
  return (
    <section class="card outcome">
      <h2>The audit's result is unknown</h2>
      <p>Nothing had failed{asOf && ` as of ${formatMoment(asOf)}`}, but newer sessions may be missing here.</p>
    </section>
  );
}

function Outcome({ audit, about }: { audit: StoredAudit; about: ViewProps['about'] }): JSX.Element {
  const { outcome, sections, ledger } = audit;
  const nextStep = about.local ? (
    <>
      Run Claude Code in this project, or widen the selection. Loads are checked against the manifest that{' '}
      <code>briefed approve</code> signs.
    </>
  ) : (
    about.projects.length > 0 && 'Widen the selection.'
  );
  const [title, text] = {
    failed: [
      'Audit failed',
      `${formatCount(sections.violations.count, 'violation')} and ${formatCount(countGaps(audit), 'gap')}.`,
    ],
    behind: [
      'The audit is not finished',
      'Nothing has failed so far. The ledger card below shows what is still waiting.',
    ],
    'no-evidence': [
      'No evidence',
      <>No selected session reached the model, so there is nothing to audit. {nextStep}</>,
    ],
    passed: ['Audit passed', passedSentence(audit)],
  }[outcome];
  return (
    <section class={`card outcome ${outcome}`}>
      <h2>{title}</h2>
      <p>{text}</p>
      {ledger.trust === 'unreadable' && (
        <p class="problem">The trust files cannot be read, so the audit has stopped. The server's log says why.</p>
      )}
    </section>
  );
}

function Totals({ audit }: { audit: StoredAudit }): JSX.Element {
  const { sessions, judged, authorised, exempt, sections, outOfScope } = audit;
  return (
    <KeyFigures
      figures={[
        ['Sessions', formatNumber(sessions), 'that reached the model'],
        [
          'Authorised loads',
          formatNumber(authorised),
          `of ${formatNumber(judged)} texts${exempt ? `; ${formatNumber(exempt)} exempt` : ''}`,
        ],
        [
          'Violations',
          formatNumber(sections.violations.count),
          `in ${formatCount(sections.violations.subjects, 'file')}`,
        ],
        ['Gaps', formatNumber(countGaps(audit)), 'that fail the audit'],
        [
          'Pending review',
          formatNumber(sections.pending.count),
          `in ${formatCount(sections.pending.subjects, 'file')}`,
        ],
        ['Waived', formatNumber(sections.waived.count), 'violations and gaps'],
        ['Out of scope', formatNumber(outOfScope.loads), `loads in ${formatCount(outOfScope.sessions, 'session')}`],
      ]}
    />
  );
}

function UnreadFiles({ unread }: Pick<StoredAudit, 'unread'>): JSX.Element {
  return (
    <Card title="Files that may hide a session" hint="Each is a gap.">
      {unread.slice(0, 20).map(({ path = '', message }) => (
        <p key={path}>
          <span class="path">{escapeControls(path)}</span> {message}
        </p>
      ))}
    </Card>
  );
}

function NotJudged({ notJudged }: Pick<StoredAudit, 'notJudged'>): JSX.Element | null {
  const phrases = notJudgedPhrases(notJudged, formatCount);
  if (phrases.length === 0) return null;
  return (
    <Card title="Not judged" hint="The audit did not compare these with a manifest.">
      {phrases.map((phrase) => (
        <p key={phrase}>{phrase}.</p>
      ))}
    </Card>
  );
}

export function AuditView(props: ViewProps): JSX.Element {
  const { url, about } = props;
  const parameters = ['machine', 'silent', ...Object.keys(AUDIT_SECTIONS)].map((name) => [
    name,
    url.searchParams.get(name) ?? undefined,
  ]);
  const query = {
    ...filterFromUrl(props),
    ...Object.fromEntries(parameters),
  };
  const request = useApi<StoredAudit>(buildHref('/api/audit', query), {
    positionParameters: ['silent', ...Object.keys(AUDIT_SECTIONS)],
  });
  const { outage } = usePageFreshness();
  const isCurrent = !request.isStale && !outage && !about.ingestProblem;
  return (
    <>
      <div class="controls">
        <Filters {...props} />
        <MachineFilter {...props} />
      </div>
      <ApiResult request={request}>
        {(audit) => (
          <>
            {isCurrent || audit.outcome === 'failed' ? (
              <Outcome audit={audit} about={about} />
            ) : (
              <UnknownOutcome asOf={request.asOf} />
            )}
            {!about.local && about.projects.length === 0 && audit.sessions === 0 && <CollectorSetup />}
            {(audit.sessions + audit.outOfScope.sessions > 0 || audit.outcome === 'failed') && <Totals audit={audit} />}
            {audit.unread.length > 0 && <UnreadFiles unread={audit.unread} />}
            <AuditFindings sections={audit.sections} showsProject={query.project === undefined} />
            <NotJudged notJudged={audit.notJudged} />
            <TrustChanges {...audit.trustChanges} />
            <ProjectsCard />
            <div class="columns">
              <LedgerCard ledger={audit.ledger} />
              {audit.machines && <MachinesCard machines={audit.machines} />}
            </div>
          </>
        )}
      </ApiResult>
    </>
  );
}
