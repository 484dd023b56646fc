import type { JSX } from 'preact';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { MarkedSection, SessionFinding } from '../../src/server/api/sessions-findings.js';
import { Card } from '../components.js';
import { formatNumber, formatTime } from '../format.js';
import { Link } from '../navigation.js';
import { type Column, Path, Table } from '../tables.js';
import { eventHref } from './session-links.js';

export const SECTION_LABELS: Record<MarkedSection, { one: string; many: string; tone: string }> = {
  violations: { one: 'violation', many: 'violations', tone: 'bad' },
  pending: { one: 'pending review', many: 'pending review', tone: 'warn' },
  waived: { one: 'waived', many: 'waived', tone: '' },
};

export function FindingTag({ finding: { section, verdict } }: { finding: SessionFinding }): JSX.Element {
  const { one, tone } = SECTION_LABELS[section];
  return <span class={`tag ${tone}`}>{verdict === 'pending' ? one : `${one}: ${verdict}`}</span>;
}

export function SessionFindings({ detail }: { detail: SessionDetail }): JSX.Element | null {
  if (detail.findings.count === 0) return null;
  const file = (finding: SessionFinding): JSX.Element => (
    <Link href={eventHref(finding)}>
      <Path path={finding.path} folders={detail} />
    </Link>
  );
  const columns: Column<SessionFinding>[] = [
    ['File', file, 'wide'],
    ['Finding', (finding) => <FindingTag finding={finding} />],
    ['Times', ({ count }) => formatNumber(count), 'number'],
    ['First', ({ at, agentId }) => at && `${formatTime(at)}${agentId ? ', in a subagent' : ''}`, 'time'],
  ];
  return (
    <Card title="What the audit found">
      <Table label="What the audit found" list={detail.findings} columns={columns} />
    </Card>
  );
}
