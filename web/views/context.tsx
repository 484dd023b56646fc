import './context.css';
import type { JSX } from 'preact';
import { formatShare } from '../../src/base/format.js';
import type { ContextOverview } from '../../src/server/api/context-overview.js';
import { useApi } from '../api.js';
import { ApiResult, Card, EmptyState, KeyFigures, type ViewProps } from '../components.js';
import { escapeControls, formatCount, formatEstimate, formatNumber } from '../format.js';
import { buildHref } from '../navigation.js';
import { SelectedFile } from './context-file.js';
import { CheckFindings, countBySeverity } from './context-findings.js';
import { useFileLinks } from './context-focus.js';
import { ImportsCard } from './context-imports.js';
import { FileList } from './context-list.js';
import { ReadPreviewCard } from './context-read.js';
import { SourceCards } from './context-sources.js';
import { Treemap } from './context-treemap.js';
import { TrimCard } from './context-trim.js';

function Totals({ tokens, breakdown, files, firstRead, findings, unchecked }: ContextOverview): JSX.Element {
  const waiting = files.filter(({ awaits }) => awaits).length;
  return (
    <KeyFigures
      figures={[
        [
          'At launch',
          formatEstimate(tokens.total),
          `tokens, ${formatShare(tokens.total / breakdown.window)} of the window`,
        ],
        ["Claude Code's own", formatEstimate(breakdown.builtIn ?? 0), 'tokens on top, for its prompt and tools'],
        ['Waiting', formatEstimate(tokens.waiting), `tokens in ${formatCount(waiting, 'file')}`],
        [
          'A first Read adds',
          formatEstimate(firstRead.typical),
          firstRead.worst?.tokens ? `typically, and at most ${formatEstimate(firstRead.worst.tokens)}` : 'for any file',
        ],
        [
          'Findings',
          unchecked ? 'Unknown' : formatNumber(findings.length),
          unchecked ? 'not checked' : countBySeverity(findings),
        ],
      ]}
    />
  );
}

function OverviewPage({ overview, url }: { overview: ContextOverview; url: URL }): JSX.Element {
  const { files, skipped, findings, unchecked, notes, client, tokenizer } = overview;
  const parameter = (name: string): string | undefined => url.searchParams.get(name) || undefined;
  // The previous response stays while the next one loads, but a file that has been closed goes at once.
  const selected = parameter('file') ? overview.selected : undefined;
  const hasFiles = files.length + skipped.length > 0;
  return (
    <>
      <Totals {...overview} />
      {unchecked && (
        <p class="card problem context-problem" role="alert">
          The checks did not run. {unchecked}
        </p>
      )}
      {files.length > 0 ? (
        <div class="context-top">
          <Card title="Cost of the instruction files">
            <Treemap files={files} findings={findings} selected={selected?.loadsAs} listed={parameter('smaller')} />
          </Card>
          <ReadPreviewCard path={url.searchParams.get('read') ?? ''} costliest={overview.firstRead.worst?.name} />
        </div>
      ) : (
        <EmptyState title="No instruction file loads here">
          Write a <code>CLAUDE.md</code> in this folder, or start <code>briefed serve</code> in another.
        </EmptyState>
      )}
      {selected && <SelectedFile overview={overview} selected={selected} />}
      <div class="columns">
        {!unchecked && (hasFiles || findings.length > 0) && <CheckFindings findings={findings} />}
        {hasFiles && <ImportsCard overview={overview} />}
      </div>
      <SourceCards overview={overview} />
      {overview.tokens.total > 0 && <TrimCard target={parameter('trim')} />}
      {hasFiles && <FileList overview={overview} />}
      {notes.length > 0 && (
        <Card title="Notes">
          {notes.map((note) => (
            <p key={note} class="context-problem">
              {escapeControls(note)}
            </p>
          ))}
        </Card>
      )}
      <p class="quiet">
        Sizes are predicted for Claude Code {client} from the files on disk now, with the{' '}
        {tokenizer === 'v3' ? 'older' : 'current'} tokenizer. History and Sessions show the sizes that were sent.
      </p>
    </>
  );
}

export function ContextView({ about: { local }, url }: ViewProps): JSX.Element {
  const file = url.searchParams.get('file') ?? undefined;
  const line = /^[1-9]\d{0,8}$/.exec(url.searchParams.get('line') ?? '')?.[0];
  const finding = url.searchParams.get('finding') ?? undefined;
  const request = useApi<ContextOverview>(local && buildHref('/api/context', { file, line, finding }));
  useFileLinks(request.refetch);
  if (!local)
    return (
      <EmptyState title="This view needs a checkout">
        This server is a collector, which opens no project's files. On your own machine, run <code>briefed serve</code>{' '}
        in a clone of the project, and open the address that it prints.
      </EmptyState>
    );
  return <ApiResult request={request}>{(overview) => <OverviewPage overview={overview} url={url} />}</ApiResult>;
}
