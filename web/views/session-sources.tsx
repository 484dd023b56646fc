import type { JSX } from 'preact';
import { formatShare } from '../../src/base/format.js';
import { SOURCE_KINDS } from '../../src/loader/context/source-kinds.js';
import { gatedTextLabel } from '../../src/observe/sessions/control-wording.js';
import type { Invocation, SessionText } from '../../src/observe/sessions/session.js';
import { sizeNotesOf } from '../../src/observe/sessions/size-notes.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { SelectedPrompt } from '../../src/server/api/sessions-prompt.js';
import { Card } from '../components.js';
import { escapeControls, type Folders, formatEstimate, formatNumber, formatTime } from '../format.js';
import { Link } from '../navigation.js';
import { type Column, completeList, Path, Table } from '../tables.js';
import { fileHref } from './session-links.js';
import { SentSize } from './session-size.js';

type ListedText = SelectedPrompt['texts']['items'][number];

function originColumn(folders: Folders): Column<Pick<SessionText, 'path' | 'plugin' | 'builtIn'>> {
  const cell = ({ path, plugin, builtIn }: Pick<SessionText, 'path' | 'plugin' | 'builtIn'>): JSX.Element | string =>
    plugin ?? (path ? <Path path={path} folders={folders} /> : builtIn ? 'Claude Code' : 'Not on record');
  return ['From', cell, 'wide'];
}

/** Shows the main agent's first launch by source and by plugin, unless it had only instruction files. */
export function LaunchSources({
  detail: { launch, agentId, filesOnly },
}: {
  detail: SessionDetail;
}): JSX.Element | null {
  if (filesOnly) return <p class="quiet">Only instruction files are on record, not listings, skills or hook output.</p>;
  if (!launch || agentId || launch.total === launch.launch) return null;
  const items = [
    ...launch.kinds.map(({ kind, tokens }) => ({ label: SOURCE_KINDS[kind].title, tokens })),
    ...launch.plugins.map(({ plugin, tokens }) => ({ label: `Of these, from ${plugin}`, tokens })),
  ];
  const { total, window, builtIn } = launch;
  const share = window ? `, ${formatShare(total / window)} of the window` : '';
  const ownPart = builtIn ? ` Claude Code's own prompt and tools add ${formatEstimate(builtIn)} tokens on top.` : '';
  return (
    <Card
      title="At launch"
      hint={`The set-up added ${formatEstimate(total)} tokens to the first request${share}.${ownPart}`}
    >
      <Table
        label="At launch"
        list={completeList(items)}
        columns={[
          ['Source', ({ label }) => label, 'wide'],
          ['Tokens', ({ tokens }) => formatEstimate(tokens), 'number'],
        ]}
      />
    </Card>
  );
}

export function OtherTexts({ detail, chosen }: { detail: SessionDetail; chosen: SelectedPrompt }): JSX.Element | null {
  if (chosen.texts.count === 0) return null;
  const source = (text: ListedText): JSX.Element => (
    <>
      <Link href={fileHref(detail, gatedTextLabel({ ...text, path: text.path ?? '' }))}>
        {escapeControls(text.name ?? SOURCE_KINDS[text.kind].noun)}
      </Link>{' '}
      {text.replaced && <span class="tag warn">replaced</span>}{' '}
      {text.rewritten && <span class="tag warn">rewritten by a mod</span>}{' '}
      {text.isDropped && <span class="tag">left during this prompt</span>}
    </>
  );
  const columns: Column<ListedText>[] = [
    ['Source', ({ kind }) => SOURCE_KINDS[kind].title],
    ['Name', source],
    originColumn(detail),
    ['Tokens', (text) => <SentSize tokens={text.tokens} notes={sizeNotesOf(text)} />, 'number'],
    ['Requests', ({ requests }) => formatNumber(requests), 'number'],
  ];
  return (
    <Card
      title="Other texts in context"
      hint="Listings, skills, hook output and the other sources at the selected prompt, the largest first."
    >
      <Table label="Other texts" list={chosen.texts} columns={columns} />
    </Card>
  );
}

export function Invocations({ detail }: { detail: SessionDetail }): JSX.Element | null {
  if (detail.invocations.count === 0) return null;
  const columns: Column<Invocation>[] = [
    ['Invoked', ({ kind, name = '' }) => `${kind} ${name}`],
    originColumn(detail),
    ['Time', ({ at }) => formatTime(at), 'time'],
  ];
  return (
    <Card title="Skills and agents used">
      <Table label="Skills and agents used" list={detail.invocations} columns={columns} />
    </Card>
  );
}
