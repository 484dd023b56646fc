import type { JSX } from 'preact';
import type { MarkedSection } from '../../src/server/api/sessions-findings.js';
import type { ListedSession } from '../../src/server/api/sessions-list.js';
import type { ViewProps } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatTime } from '../format.js';
import { buildHref, Link } from '../navigation.js';
import { type Column, completeList, Path, Table } from '../tables.js';
import { SECTION_LABELS } from './session-findings.js';

/** The parameters of the list that a session's page keeps, for the way back. */
export function listParameters(url: URL): Record<string, string | undefined> {
  const names = ['project', 'since', 'machine', 'with'];
  return Object.fromEntries(names.map((name) => [name, url.searchParams.get(name) || undefined]));
}

function SessionTags({ session: { gaps, used, findings, isOutOfScope } }: { session: ListedSession }): JSX.Element {
  const counts = Object.entries(findings ?? {}).filter(([, count]) => count > 0);
  return (
    <span class="tags">
      {counts.map(([section, count]) => {
        const { one, many, tone } = SECTION_LABELS[section as MarkedSection];
        return <span key={section} class={`tag ${tone}`}>{`${formatCount(count, one, many)} `}</span>;
      })}
      {!findings && <span class="tag">not audited </span>}
      {isOutOfScope && <span class="tag">out of scope </span>}
      {gaps > 0 && <span class="tag">{formatCount(gaps, 'gap')} </span>}
      {!used && <span class="tag">no request</span>}
    </span>
  );
}

interface SessionTableProps extends Pick<ViewProps, 'about'> {
  sessions: ListedSession[];
  hrefOf(id: string): string;
}

export function SessionTable({ sessions, about: { local }, hrefOf }: SessionTableProps): JSX.Element {
  const shortIds = sessions.map(({ id }) => id.replace(/^([0-9a-f]{8})-[0-9a-f-]{27}$/, '$1'));
  const link = (session: ListedSession): JSX.Element => {
    const short = shortIds[sessions.indexOf(session)] as string;
    return (
      <Link href={hrefOf(session.id)}>
        <Path path={shortIds.indexOf(short) === shortIds.lastIndexOf(short) ? short : session.id} />
      </Link>
    );
  };
  const machine = ({ machine: name }: ListedSession): JSX.Element | string =>
    name ? <Link href={machineHref(name)}>{escapeControls(name)}</Link> : 'not on record';
  const namesMachines = !local || sessions.some((session) => session.machine);
  const columns: Column<ListedSession>[] = [
    ['Session', link, 'time'],
    ['Last active', ({ ended }) => ended && formatTime(ended), 'time'],
    ...(namesMachines ? [['Machine', machine] as Column<ListedSession>] : []),
    [
      'Folder',
      ({ cwd, project }) => <Path path={cwd ?? project ?? 'unknown'} folders={{ home: local?.home }} />,
      'wide',
    ],
    ['Prompts', ({ prompts }) => formatNumber(prompts), 'number'],
    ['File loads', ({ loads }) => formatNumber(loads), 'number'],
    ['Compactions', ({ compactions }) => formatNumber(compactions), 'number'],
    ['Record', (session) => <SessionTags session={session} />],
  ];
  return <Table label="Sessions" list={completeList(sessions)} columns={columns} />;
}

/** The list of a machine's sessions, with the current project and period. */
export function machineHref(machine: string): string {
  return buildHref('/sessions', { ...listParameters(new URL(location.href)), machine });
}
