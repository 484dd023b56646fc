import type { JSX } from 'preact';
import { gatedTextLabel } from '../../src/observe/sessions/control-wording.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { TruncatedList } from '../../src/server/api/truncated-list.js';
import { Card } from '../components.js';
import { escapeControls, formatEstimate, formatNumber, formatTime } from '../format.js';
import { Link } from '../navigation.js';
import { type Column, completeList, Path, Table, TruncationNote } from '../tables.js';
import { formatOccasion } from './gate-occasions.js';
import { eventHref, promptHref } from './session-links.js';

type GateAction = SessionDetail['gate']['items'][number];
type Compaction = SessionDetail['compactions'][number];

const ACTIONS: Record<GateAction['action'], [words: string, tone: string]> = {
  refused: ['Refused', 'bad'],
  stopped: ['Stopped', 'bad'],
  warned: ['Warned', 'warn'],
  overridden: ['Overridden', 'warn'],
  replaced: ['Replaced', 'warn'],
  withheld: ['Withheld', 'warn'],
};

export function ActionTag({ action }: Pick<GateAction, 'action'>): JSX.Element {
  const [words, tone] = ACTIONS[action];
  return <span class={`tag ${tone}`}>{words}</span>;
}

function ItemLines<T>({ list, children }: { list: TruncatedList<T>; children(item: T): JSX.Element }): JSX.Element {
  return (
    <>
      {list.items.map((item, index) => (
        <div key={index}>{children(item)}</div>
      ))}
      <TruncationNote list={list} />
    </>
  );
}

export function SessionGaps({ detail: { gaps } }: { detail: SessionDetail }): JSX.Element | null {
  if (gaps.count === 0) return null;
  return (
    <div>
      <ItemLines list={gaps}>
        {({ kind, agentId, message }) =>
          kind === 'no-hook' ? (
            <p class="quiet">{message}</p>
          ) : (
            <p class="caution">{`Gap${agentId ? ` in subagent ${agentId}` : ''}: ${message}`}</p>
          )
        }
      </ItemLines>
    </div>
  );
}

export function GateActions({ detail }: { detail: SessionDetail }): JSX.Element | null {
  const hrefOf = ({ at, promptId, agent }: GateAction, path?: string): string =>
    eventHref({ at, promptId, agentId: agent, path });
  const files = (record: GateAction): JSX.Element => (
    <>
      <ItemLines list={record.files}>
        {(file) => (
          <>
            <Link href={hrefOf(record, gatedTextLabel(file))}>
              <Path path={gatedTextLabel(file)} folders={detail} />
            </Link>{' '}
            <span class="tag">{escapeControls(file.verdict)}</span>
          </>
        )}
      </ItemLines>
      {record.note && escapeControls(record.note)}
    </>
  );
  const occasion = ({ occasion: name, agent }: GateAction): string =>
    formatOccasion(name) +
    (detail.agents.some(({ id }) => id === agent) ? escapeControls(`, in subagent ${agent}`) : '');
  const columns: Column<GateAction>[] = [
    ['Action', ({ action }) => <ActionTag action={action} />],
    ['Files', files, 'wide'],
    ['Occasion', occasion],
    ['When', (record) => <Link href={hrefOf(record)}>{formatTime(record.at)}</Link>, 'time'],
  ];
  return detail.gate.count === 0 ? null : (
    <Card title="What the gate did">
      <Table label="What the gate did" list={detail.gate} columns={columns} />
    </Card>
  );
}

export function Compactions({ detail }: { detail: SessionDetail }): JSX.Element | null {
  const prompt = ({ position }: Compaction): JSX.Element | undefined => {
    const index = Math.floor(position);
    const at = detail.prompts[index]?.id;
    return at ? <Link href={promptHref(detail, at)}>Prompt {formatNumber(index + 1)}</Link> : undefined;
  };
  // A forked session copies nothing from before its parent's last compaction, so what that compaction lost is unknown.
  const outcome = ({ lost, inherited }: Compaction): JSX.Element | string => {
    if (lost?.count) return <ItemLines list={lost}>{(path) => <Path path={path} folders={detail} />}</ItemLines>;
    return lost && !inherited ? 'Nothing' : 'Unknown';
  };
  const columns: Column<Compaction>[] = [
    ['In', prompt, 'time'],
    ['Lost', outcome, 'wide'],
    ['Trigger', ({ trigger }) => trigger],
    ['When', ({ at }) => formatTime(at), 'time'],
  ];
  return detail.compactions.length === 0 ? null : (
    <Card title="Compactions">
      <Table label="Compactions" list={completeList(detail.compactions)} columns={columns} />
    </Card>
  );
}

export function OmittedFiles({ detail }: { detail: SessionDetail }): JSX.Element | null {
  return detail.omissions.count === 0 ? null : (
    <Card title="Left out by keep">
      <Table
        label="Left out by keep"
        list={detail.omissions}
        columns={[
          ['File', ({ path }) => <Path path={path} folders={detail} />, 'wide'],
          ['Why', ({ cause }) => (cause === 'budget' ? 'Over the budget' : 'A second copy')],
          ['Tokens', ({ tokens }) => formatEstimate(tokens), 'number'],
          ['When', ({ at }) => formatTime(at), 'time'],
        ]}
      />
    </Card>
  );
}

export function UnsentFiles({ detail }: { detail: SessionDetail }): JSX.Element | null {
  return detail.unsent.count === 0 ? null : (
    <Card title="Reported by a hook, but not sent" hint="The transcript contradicts these events.">
      <Table
        label="Not sent"
        list={detail.unsent}
        columns={[
          ['File', ({ path }) => <Path path={path} folders={detail} />, 'wide'],
          ['When', ({ at }) => formatTime(at), 'time'],
        ]}
      />
    </Card>
  );
}
