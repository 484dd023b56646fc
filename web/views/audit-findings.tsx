import type { JSX } from 'preact';
import { groupBy, uniqueBy } from '../../src/base/collections.js';
import {
  controlLabel,
  controlSentence,
  gatedTextLabel,
  policyPhrase,
} from '../../src/observe/sessions/control-wording.js';
import { GAP_REMEDIES, routeOf, sentAsSentence, VERDICT_MEANINGS } from '../../src/prove/audit/wording.js';
import type { FindingsPage, ListedFinding, StoredAuditSummary } from '../../src/server/api/audit-summary.js';
import type { AuditSection, StoredFinding } from '../../src/server/jobs/findings.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatProject, formatTime } from '../format.js';
import { currentFilters, currentHrefWith, Link } from '../navigation.js';
import { Path } from '../tables.js';
import { HowToWaive, WaiverNote } from './audit-waivers.js';
import { formatOccasion } from './gate-occasions.js';
import { sessionHref } from './session-links.js';

export const AUDIT_SECTIONS: Record<AuditSection, { title: string; hint: string; tone: string }> = {
  violations: {
    title: 'Violations',
    hint: 'Grouped by file. Files in subfolders come first, because a planted file usually loads from there.',
    tone: 'bad',
  },
  gaps: { title: 'Gaps', hint: 'Missing evidence. Each gap fails the audit.', tone: 'bad' },
  pending: {
    title: 'Pending review',
    hint: 'Edits on a branch that are not in a signed manifest yet. They do not fail the audit.',
    tone: 'warn',
  },
  gate: {
    title: 'The gate',
    hint: 'What the gate replaced, withheld, refused, stopped or warned about, and any overrides.',
    tone: 'warn',
  },
  waived: {
    title: 'Waived',
    hint: 'Violations and gaps that a signed waiver accepts. They do not fail the audit.',
    tone: '',
  },
  control: { title: 'The control', hint: 'How the gate ran in each session, and which sessions had none.', tone: '' },
  remarks: {
    title: 'Gaps that do not fail the audit',
    hint: 'Some details are missing, but every text that the model got is on record.',
    tone: '',
  },
};

export function Diff({ diff, path }: { diff: string; path: string }): JSX.Element {
  const classByPrefix: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'quiet' };
  return (
    <ScrollBox label={`Changes to ${path}`}>
      <pre class="diff">
        {diff.split('\n').map((line, index) => (
          <span key={index} class={classByPrefix[line.charAt(0)]}>{`${line}\n`}</span>
        ))}
      </pre>
    </ScrollBox>
  );
}

function LoadDetails({
  finding,
  latest,
}: {
  finding: StoredFinding & { of: 'load' };
  latest: ListedFinding['latest'];
}): JSX.Element {
  const { verdict, path, policy, permitted, diff, text } = finding;
  const isForbiddenByPolicy = policy !== undefined && verdict !== 'pending';
  const [signatureSeenAt] = latest.flatMap((each) => each.signatureSeenAt ?? []);
  const allRoutes = latest.flatMap((each) => each.routes ?? []);
  const routes = uniqueBy(allRoutes, (route) => JSON.stringify(route)).slice(0, 3);
  return (
    <>
      <p>{isForbiddenByPolicy ? `The policy's "${policy}" setting forbids it.` : VERDICT_MEANINGS[verdict]}</p>
      {text && <p>{escapeControls(sentAsSentence(text))}</p>}
      {signatureSeenAt && <p>The signature was first seen on {formatTime(signatureSeenAt)}.</p>}
      {verdict !== 'missing' &&
        routes.map(({ scope, reason, globs, trigger, lineage }, index) => (
          <p key={index}>
            <span class="quiet">Route:</span> {escapeControls(routeOf({ scope, reason, patterns: globs }))}
            {(trigger || lineage[0]) && (
              <>
                : <Path path={[trigger ?? [], lineage, path].flat().join(' → ')} />
              </>
            )}
          </p>
        ))}
      {permitted && !isForbiddenByPolicy && (
        <p>
          <span class="quiet">Permitted:</span> {escapeControls(permitted.map(routeOf).join('; '))}
        </p>
      )}
      {diff && <Diff diff={diff} path={path} />}
      {verdict === 'changed' && !diff && <p>There is no diff, because the ledger lacks one of the two texts.</p>}
    </>
  );
}

function FindingDetails({ finding, latest }: ListedFinding): JSX.Element {
  if (finding.of === 'load') return <LoadDetails finding={finding} latest={latest} />;
  if (finding.of === 'gap')
    return (
      <p>
        {finding.path && <Path path={finding.path} />} {finding.message} {!finding.waiver && GAP_REMEDIES[finding.kind]}
      </p>
    );
  if (finding.of === 'control') {
    const { control } = finding;
    return (
      <p>
        {control
          ? escapeControls(`${controlSentence(control)} ${policyPhrase(control)}`)
          : 'No record shows that a gate ran during some or all of the prompts.'}
      </p>
    );
  }
  return (
    <>
      {finding.files.map((file, index) => (
        <p key={index}>
          <Path path={gatedTextLabel(file)} /> ({escapeControls(file.verdict)})
        </p>
      ))}
      {finding.more > 0 && <p>And {formatCount(finding.more, 'other file')}.</p>}
      {finding.note && <p>Note: {escapeControls(finding.note)}</p>}
    </>
  );
}

function pathOf(finding: StoredFinding): string | undefined {
  if (finding.of === 'control') return undefined;
  return finding.of === 'gate' ? finding.files[0]?.path : finding.path;
}

function LatestSessions({ finding, latest, sessions }: ListedFinding): JSX.Element {
  return (
    <ul class="latest-sessions" aria-label="Latest sessions">
      {latest.map(({ sessionId, promptId, agentId, ended, at, machine }) => (
        <li key={sessionId}>
          <Link
            class="path"
            href={sessionHref({ sessionId, promptId, agentId, at, path: pathOf(finding) }, currentFilters())}
          >
            {sessionId.slice(0, 8)}
          </Link>{' '}
          {machine && `${escapeControls(machine)}, `}
          {formatTime(at ?? ended)}
        </li>
      ))}
      {sessions > latest.length && <li>and {formatNumber(sessions - latest.length)} earlier</li>}
    </ul>
  );
}

function FindingItem({
  item,
  section,
  showsProject,
}: {
  item: ListedFinding;
  section: AuditSection;
  showsProject: boolean;
}): JSX.Element {
  const { finding, count, sessions, latest } = item;
  const label = finding.of === 'load' ? finding.verdict : finding.of === 'gate' && formatOccasion(finding.occasion);
  return (
    <div class="finding">
      <p class="quiet">
        {label && <span class={`tag ${AUDIT_SECTIONS[section].tone}`}>{label}</span>}{' '}
        {formatCount(count, finding.of === 'load' ? 'load' : 'time')}
        {latest.length > 0 && ` in ${formatCount(sessions, 'session')}`}
        {showsProject && finding.project && (
          <>
            {' '}
            of <Path path={formatProject(finding.project)} />
          </>
        )}
      </p>
      <FindingDetails {...item} />
      <WaiverNote finding={finding} />
      {latest.length > 0 && <LatestSessions {...item} />}
      {(section === 'violations' || section === 'gaps') && <HowToWaive finding={finding} />}
    </div>
  );
}

function PageLinks({ name, listing: { page, pages } }: { name: AuditSection; listing: FindingsPage }): JSX.Element {
  return (
    <nav class="controls" aria-label={`Pages of ${AUDIT_SECTIONS[name].title}`}>
      {page > 1 && <Link href={currentHrefWith({ [name]: String(page - 1) })}>Previous</Link>}
      <span class="quiet">
        Page {formatNumber(page)} of {formatNumber(pages)}
      </span>
      {page < pages && <Link href={currentHrefWith({ [name]: String(page + 1) })}>Next</Link>}
    </nav>
  );
}

function findingHeading(finding: StoredFinding): string {
  if (finding.of === 'load') return finding.path;
  if (finding.of === 'control') return finding.control ? controlLabel(finding.control) : 'none';
  return finding.of === 'gap' ? finding.kind : finding.action;
}

/** Renders a card for each section that has findings. */
export function AuditFindings({
  sections,
  showsProject,
}: Pick<StoredAuditSummary, 'sections'> & { showsProject: boolean }): JSX.Element {
  const names = (Object.keys(AUDIT_SECTIONS) as AuditSection[]).filter((name) => sections[name].count > 0);
  return (
    <>
      {names.map((name) => (
        <Card key={name} title={AUDIT_SECTIONS[name].title} hint={AUDIT_SECTIONS[name].hint}>
          {sections[name].pages > 1 && <PageLinks name={name} listing={sections[name]} />}
          {[...groupBy(sections[name].items, ({ subject }) => subject)].map(([subject, items]) => (
            <article key={subject} class="subject">
              <h3>
                <Path path={findingHeading((items[0] as ListedFinding).finding)} />
              </h3>
              {items.map((item) => (
                <FindingItem key={item.id} item={item} section={name} showsProject={showsProject} />
              ))}
            </article>
          ))}
        </Card>
      ))}
    </>
  );
}
