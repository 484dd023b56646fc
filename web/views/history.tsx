import './history.css';
import type { JSX } from 'preact';
import type { CostedFile, HistoryResponse } from '../../src/server/api/history.js';
import { useApi } from '../api.js';
import { percent } from '../chart-position.js';
import {
  ApiResult,
  Card,
  CollectorSetup,
  EmptyState,
  Filters,
  filterFromUrl,
  KeyFigures,
  type ViewProps,
} from '../components.js';
import { type Folders, formatCount, formatEstimate, formatNumber, formatProject, formatTime } from '../format.js';
import { buildHref } from '../navigation.js';
import { type Column, Path, Table } from '../tables.js';
import { Advice } from './history-actions.js';
import { formatCompact, formatDay, LaunchChart } from './history-chart.js';
import { CostsBySource, OtherSources } from './history-sources.js';
import { SentSize } from './session-size.js';

interface SectionProps {
  history: HistoryResponse;
  folders?: Folders;
  file: Column<CostedFile>;
}

const GAP_PHRASES: Record<string, string> = {
  'no-transcript': 'without a whole transcript',
  'no-launch': 'without a record of the launch files',
  'no-project': 'without a project',
  'unreadable-record': 'with an unreadable record',
  pruned: 'pruned',
};

/** Says what the figures leave out. The `no-hook` gap is not listed, because it does not affect costs. */
function GapNotice({ history: { gaps, uncosted, filesOnly } }: Pick<SectionProps, 'history'>): JSX.Element | null {
  const kinds = Object.entries(gaps).flatMap(([kind, count]) =>
    GAP_PHRASES[kind] ? `${formatCount(count, 'session')} ${GAP_PHRASES[kind]}` : [],
  );
  if (uncosted > 0) kinds.push(`${formatCount(uncosted, 'load')} that only a hook saw, of unknown cost`);
  if (filesOnly > 0) kinds.push(`${formatCount(filesOnly, 'session')} with only instruction files on record`);
  return kinds.length > 0 ? <p class="caution">The record has gaps: {kinds.join('; ')}.</p> : null;
}

function CostliestFiles({ history: { costliest, cost, sessions }, file }: SectionProps): JSX.Element {
  const top = costliest.items[0]?.cost || 1;
  const costOf = (each: CostedFile): string =>
    each.uncosted > 0 && each.cost === 0
      ? 'unknown'
      : `${formatEstimate(each.cost)}${each.uncosted > 0 ? ' or more' : ''}`;
  const sizeOf = ({ tokens, uncosted, sizeNotes, tokensToday }: CostedFile): JSX.Element | string =>
    tokens === 0 && uncosted > 0 ? '?' : <SentSize tokens={tokens} notes={sizeNotes} today={tokensToday} />;
  const columns: Column<CostedFile>[] = [
    file,
    ['Cost', costOf, 'number'],
    [
      'Share of all files',
      (each) => (
        <span class="share">
          <span style={{ width: percent(each.cost / top) }} />
          {Math.round((each.cost / (cost || 1)) * 100)}%
        </span>
      ),
    ],
    ['Latest size', sizeOf, 'number'],
    ['Loads', ({ loads }) => formatNumber(loads), 'number'],
    ['Sessions', (each) => `${formatNumber(each.sessions)} of ${formatNumber(sessions)}`, 'number'],
  ];
  return (
    <Card
      title="Costliest files"
      hint="A file's cost is its estimated tokens times the requests that carried it, cached or not. Its size is that of its latest load, as it was sent."
    >
      {costliest.count > 0 ? (
        <Table label="Costliest files" list={costliest} columns={columns} />
      ) : (
        <p>No instruction file loaded.</p>
      )}
    </Card>
  );
}

function LostFiles({ history: { lost, compactions }, file }: SectionProps): JSX.Element {
  const hint = (
    <>
      These files were in context before a compaction, and missing from the next request.{' '}
      <code>briefed init --keep</code> brings such files back.
    </>
  );
  return (
    <Card title="Lost at compaction" hint={hint}>
      {lost.count > 0 ? (
        <Table
          label="Lost at compaction"
          list={lost}
          columns={[file, ['Times lost', (each) => formatNumber(each.lost), 'number']]}
        />
      ) : (
        <p>No loss is on record in {formatCount(compactions, 'compaction')}.</p>
      )}
    </Card>
  );
}

function NeverLoadedFiles({ history: { never, sessions }, folders }: SectionProps): JSX.Element {
  if (!never)
    return (
      <Card title="Never loaded">
        <p>
          This needs a project's files, and the ledger has only what loaded. Run <code>briefed serve</code> or{' '}
          <code>briefed report</code> in the project's folder.
        </p>
      </Card>
    );
  const { cannot, untouched, atLaunch } = never;
  const file: Column<{ path: string }> = ['File', ({ path }) => <Path path={path} folders={folders} />, 'wide'];
  const size: Column<{ tokens: number }> = ['Tokens today', ({ tokens }) => formatEstimate(tokens), 'number'];
  const sample = formatCount(sessions, 'session');
  return (
    <>
      <Card title="Cannot load" hint="Claude Code skips these files, or their patterns match nothing.">
        {cannot.count > 0 ? (
          <Table
            label="Cannot load"
            list={cannot}
            columns={[file, ['Why', ({ message, cause }) => message ?? cause, 'wide']]}
          />
        ) : (
          <p>None.</p>
        )}
      </Card>
      <Card
        title="Not touched yet"
        hint={`These load when Claude reads a matching file, which did not happen in ${sample}. A few sessions prove little.`}
      >
        {untouched.count > 0 ? (
          <Table
            label="Not touched yet"
            list={untouched}
            columns={[file, size, ['Matching files', ({ matches }) => formatNumber(matches), 'number']]}
          />
        ) : (
          <p>None.</p>
        )}
      </Card>
      {atLaunch.count > 0 && (
        <Card
          title="Expected at launch"
          hint={`These load at launch today, but did not in ${sample}. Usually they are new.`}
        >
          <Table label="Expected at launch" list={atLaunch} columns={[file, size]} />
        </Card>
      )}
    </>
  );
}

function HistoryPage({
  day,
  filter,
  ...props
}: SectionProps & { day?: string; filter: { project?: string; since?: string } }): JSX.Element {
  const { from, sessions, requests, compactions, totalCost: cost, launches } = props.history;
  const latest = launches.at(-1);
  return (
    <div class="history stack">
      <KeyFigures
        figures={[
          [
            'Sessions',
            formatNumber(sessions),
            from ? `active since ${formatTime(from)}` : formatCount(requests, 'request'),
          ],
          [
            'Tokens at launch',
            latest ? formatEstimate(latest.mean) : 'unknown',
            latest && `average on ${formatDay(latest.day, 'numeric')}`,
          ],
          ['Cost in tokens', cost < 1e6 ? formatEstimate(cost) : `~${formatCompact(cost)}`, 'over all requests'],
          ['Compactions', formatNumber(compactions)],
        ]}
      />
      <p class="quiet">This shows cost, not value. A rule that loads once a month may prevent the worst mistake.</p>
      <GapNotice history={props.history} />
      <Card
        title="Launch cost over time"
        hint="Estimated tokens that the set-up added to the first request, by the UTC day on which a session ended. The solid bar is the average and the pale bar the largest. Click a day, or use the arrow keys."
      >
        {latest ? <LaunchChart launches={launches} day={day} /> : <p>No launch of known size is on record.</p>}
      </Card>
      <Advice filter={filter} folders={props.history.never && props.folders} />
      <CostsBySource history={props.history} />
      <CostliestFiles {...props} />
      <OtherSources history={props.history} home={props.folders?.home} showsProject={!filter.project} />
      <div class="columns pairs">
        <LostFiles {...props} />
        <NeverLoadedFiles {...props} />
      </div>
    </div>
  );
}

/** Explains how to get sessions into the ledger. */
export function NoSessions({ about: { local, projects } }: ViewProps): JSX.Element {
  if (!local && projects.length === 0) return <CollectorSetup />;
  return (
    <EmptyState title="No sessions to show">
      {projects.length > 0 && 'Choose another project or a longer period. '}
      {local && 'Run Claude Code in this project, and its sessions appear here.'}
    </EmptyState>
  );
}

export function HistoryView(props: ViewProps): JSX.Element {
  const filter = filterFromUrl(props);
  const request = useApi<HistoryResponse>(buildHref('/api/history', filter));
  const folders = props.about.local;
  const fileCell = ({ path, project }: CostedFile): JSX.Element => (
    <>
      <Path path={path} folders={{ home: folders?.home }} />
      {!filter.project && project && (
        <small class="quiet">
          <Path path={formatProject(project)} />
        </small>
      )}
    </>
  );
  return (
    <>
      <Filters {...props} />
      {props.url.searchParams.get('machine') && <p class="quiet">History adds up the sessions of all machines.</p>}
      <ApiResult request={request}>
        {(history) =>
          history.sessions > 0 ? (
            <HistoryPage
              history={history}
              folders={folders}
              filter={filter}
              file={['File', fileCell, 'wide']}
              day={props.url.searchParams.get('day') ?? undefined}
            />
          ) : (
            <>
              <GapNotice history={history} />
              <NoSessions {...props} />
            </>
          )
        }
      </ApiResult>
    </>
  );
}
