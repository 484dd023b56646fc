import type { JSX } from 'preact';
import { formatDollars } from '../../src/base/prices.js';
import type { Action, UnusedSource } from '../../src/observe/reports/actions/types.js';
import { sampleSentence } from '../../src/observe/reports/actions/wording.js';
import type { HistoryActions } from '../../src/server/api/history-actions.js';
import { useApi } from '../api.js';
import { ApiResult, Card } from '../components.js';
import { escapeControls, type Folders, formatCount, formatEstimate } from '../format.js';
import { buildHref } from '../navigation.js';
import { type Column, Path, Table, TruncationNote } from '../tables.js';

function ActionItem({ action: { summary, command, saves, cost, usd } }: { action: Action }): JSX.Element {
  const price = usd === undefined ? '' : ` (${formatDollars(usd)})`;
  return (
    <li>
      <p>{escapeControls(summary)}</p>
      {saves > 0 && (
        <p class="quiet">{`Saves ${formatEstimate(saves)} tokens a session; ${formatEstimate(cost)}${price} over these sessions' requests.`}</p>
      )}
      <pre>{command}</pre>
    </li>
  );
}

function Actions({ advice: { sample, sessions, actions } }: { advice: HistoryActions }): JSX.Element | null {
  if (!sample) return null;
  return (
    <Card
      title="Actions"
      hint={actions.count > 0 && "Run each command in the project's root. This page changes nothing."}
    >
      <p>
        {sampleSentence(sample, sessions, actions.count)}
        {actions.count > 0 && ':'}
      </p>
      {actions.count > 0 && (
        <ol class="actions">
          {actions.items.map((action) => (
            <ActionItem key={action.command} action={action} />
          ))}
        </ol>
      )}
      <TruncationNote list={actions} />
      {sample.notJudged.map((note) => (
        <p key={note} class="quiet">
          {escapeControls(note)}
        </p>
      ))}
    </Card>
  );
}

function Unused({
  advice: { sample, unused },
  folders,
}: {
  advice: HistoryActions;
  folders: Folders;
}): JSX.Element | null {
  if (!sample || unused.count === 0) return null;
  const columns: Column<UnusedSource>[] = [
    ['Name', ({ kind, name }) => `${kind} ${escapeControls(name)}`],
    ['From', ({ path }) => <Path path={path} folders={folders} />, 'wide'],
    ['Tokens in the listing', ({ tokens }) => formatEstimate(tokens), 'number'],
  ];
  const caveat = sample.sessions < sample.needed ? ' So few sessions prove little.' : '';
  return (
    <Card
      title="Unused definitions"
      hint={`Listed in each of ${formatCount(sample.sessions, 'complete session')}, and never used in this period.${caveat}`}
    >
      <Table label="Unused definitions" list={unused} columns={columns} />
    </Card>
  );
}

interface AdviceProps {
  filter: { project?: string; since?: string };
  /** The folders of the selected project, if its files are on this machine. */
  folders?: Folders;
}

/** The actions and unused definitions of `briefed report`. */
export function Advice({ filter, folders }: AdviceProps): JSX.Element {
  const request = useApi<HistoryActions>(folders && buildHref('/api/history/actions', filter));
  if (!folders)
    return (
      <Card title="Actions">
        <p>
          Actions and unused definitions depend on a project's files as they are today: what is still installed, what is
          pinned, and what an instruction names. The ledger has only what was sent. Run <code>briefed serve</code> or{' '}
          <code>briefed report</code> in the project's folder, and choose that project.
        </p>
      </Card>
    );
  return (
    <ApiResult request={request}>
      {(advice) => (
        <>
          <Actions advice={advice} />
          <Unused advice={advice} folders={folders} />
        </>
      )}
    </ApiResult>
  );
}
