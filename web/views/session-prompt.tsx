import type { JSX } from 'preact';
import { sizeNotesOf } from '../../src/observe/sessions/size-notes.js';
import type { SessionDetail } from '../../src/server/api/sessions.js';
import type { SelectedPrompt } from '../../src/server/api/sessions-prompt.js';
import { Card } from '../components.js';
import { formatCount, formatEstimate, formatNumber, formatTime } from '../format.js';
import { Link } from '../navigation.js';
import { type Column, Path, Table } from '../tables.js';
import { FilePanel } from './session-file.js';
import { fileHref, promptHref } from './session-links.js';
import { SentSize } from './session-size.js';

type PromptProps = { detail: SessionDetail; chosen: SelectedPrompt };
type ListedLoad = SelectedPrompt['loads']['items'][number];

const REASON_LABELS = new Map([
  ['session_start', 'At launch'],
  ['include', 'Imported'],
  ['nested_traversal', 'For its folder'],
  ['path_glob_match', 'For its paths'],
  ['compact', 'Again after compaction'],
  ['restored', 'Restored by Claude Code'],
  ['reinjected', 'Put back by keep'],
]);

/** Explains a prompt that sent nothing to the model. */
function PromptNotice({ detail, chosen }: PromptProps): JSX.Element | null {
  const { refused, isCompactCommand, time, index } = chosen;
  if (refused)
    return (
      <p class="caution">
        {`The gate refused this ${refused.occasion === 'compaction' ? '/compact' : 'prompt'} on ${formatTime(refused.at)}, so it did not reach the model.`}
      </p>
    );
  if (time) return <p class="quiet">The transcript has no prompt for this event, so it is placed by its time.</p>;
  if (!isCompactCommand) return null;
  const [before, after] = [detail.prompts[index - 1], detail.prompts[index + 1]];
  return (
    <p>
      This prompt is a <code>/compact</code>. The list shows what was left after it. Claude Code sends the launch files
      again with the next prompt. {before && <Link href={promptHref(detail, before.id)}>Before it</Link>}{' '}
      {after && <Link href={promptHref(detail, after.id)}>The next prompt</Link>}
    </p>
  );
}

function promptTitle({ prompts }: SessionDetail, { time, index }: SelectedPrompt): string {
  if (time) return `In context on ${formatTime(time)}`;
  return prompts[index] ? `In context at prompt ${formatNumber(index + 1)}` : 'In context at the end';
}

function PromptTotal({ detail, chosen: { loads, texts, tokens, time, index } }: PromptProps): JSX.Element {
  const prompt = time ? undefined : detail.prompts[index];
  const isSplit = [...loads.items, ...texts.items].some(({ isDropped }) => isDropped);
  return (
    <>
      {formatCount(new Set(loads.items.map(({ path }) => path)).size, 'file')}
      {texts.count > 0 && ` and ${formatCount(texts.count, 'other text')}`},{' '}
      {isSplit ? `at most ${formatEstimate(tokens)} tokens at once` : `${formatEstimate(tokens)} tokens`}
      {prompt && ', in prompt '}
      {prompt && <Path path={prompt.id} />}
    </>
  );
}

/** Lists the files in context at the selected prompt, beside the selected file. */
export function PromptContext({ detail, chosen }: PromptProps): JSX.Element {
  const { loads, notes } = chosen;
  const { file, prompts } = detail;
  const fileCell = ({ path, sha256, replaced, isDropped }: ListedLoad): JSX.Element => (
    <>
      <Link href={fileHref(detail, path)} aria-current={path === file?.path}>
        <Path path={path} folders={detail} />
      </Link>{' '}
      {!sha256 && <span class="tag warn">hook only</span>} {replaced && <span class="tag warn">replaced</span>}{' '}
      {notes.items.some((note) => note.path === path) && <span class="tag warn">changed</span>}{' '}
      {isDropped && <span class="tag">until the compaction</span>}
    </>
  );
  const size = (load: ListedLoad): JSX.Element | string =>
    (load.sha256 ?? load.sourceSha256) ? <SentSize tokens={load.tokens} notes={sizeNotesOf(load)} /> : '?';
  const columns: Column<ListedLoad>[] = [
    ['File', fileCell, 'wide'],
    ['Loaded', ({ reason, inherited }) => (inherited ? 'Before the fork' : (REASON_LABELS.get(reason) ?? reason))],
    ['In prompt', ({ since }) => prompts.length > 0 && formatNumber(since + 1), 'number'],
    ['Tokens', size, 'number'],
  ];
  return (
    <div class="columns moment">
      <Card title={promptTitle(detail, chosen)} hint={<PromptTotal detail={detail} chosen={chosen} />}>
        <PromptNotice detail={detail} chosen={chosen} />
        {loads.count > 0 ? (
          <Table label="In context" list={loads} columns={columns} />
        ) : (
          <p>No load is on record at this point.</p>
        )}
      </Card>
      {file && <FilePanel detail={detail} file={file} />}
    </div>
  );
}
