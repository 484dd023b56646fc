import './context.css';
import type { JSX } from 'preact';
import type { Overview } from '../../src/server/api/context-overview.js';
import { useApi } from '../api.js';
import { Card, Empty, Figures, Loaded, type ViewProps } from '../parts.js';
import { about, counted, number } from '../words.js';
import { SelectedFile } from './context-file.js';
import { Findings, tally } from './context-findings.js';
import { Imports } from './context-imports.js';
import { FileList } from './context-list.js';
import { plain } from './context-names.js';
import { ReadField } from './context-read.js';
import { Treemap } from './context-treemap.js';

function Totals({ tokens, files, skills, firstRead, findings, unchecked }: Overview): JSX.Element {
  const waiting = files.filter(({ awaits }) => awaits).length;
  return (
    <Figures
      figures={[
        ['At launch', about(tokens.launch), `tokens in ${counted(files.length - waiting, 'file')}`],
        ['Waiting', about(tokens.waiting), `tokens in ${counted(waiting, 'file')}`],
        [
          'A first Read adds',
          about(firstRead.typical),
          `typically, and at most ${about(firstRead.worst?.tokens ?? 0)}`,
        ],
        ['Skill listing', about(tokens.skills), `tokens for ${counted(skills, 'skill')}`],
        ['Findings', unchecked ? 'Unknown' : number(findings.length), unchecked ? 'not checked' : tally(findings)],
      ]}
    />
  );
}

function Checkout({ overview, url }: { overview: Overview; url: URL }): JSX.Element {
  const { files, skipped, findings, unchecked, notes, client } = overview;
  const selected = url.searchParams.get('file') || undefined;
  const line = /^[1-9]\d{0,8}$/.exec(url.searchParams.get('line') ?? '')?.[0];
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
          <Card title="Cost">
            <Treemap files={files} findings={findings} selected={selected} />
          </Card>
          <ReadField path={url.searchParams.get('read') ?? ''} costliest={overview.firstRead.worst?.name} />
        </div>
      ) : (
        <Empty title="No instruction file loads here">
          Write a <code>CLAUDE.md</code> in this folder, or start <code>briefed serve</code> in another. Then reload.
        </Empty>
      )}
      {selected && <SelectedFile key={selected} overview={overview} name={selected} line={line} />}
      <div class="columns">
        {!unchecked && (hasFiles || findings.length > 0) && <Findings findings={findings} />}
        {hasFiles && <Imports overview={overview} />}
      </div>
      {hasFiles && <FileList overview={overview} />}
      {notes.length > 0 && (
        <Card title="Notes">
          {notes.map((note) => (
            <p key={note} class="context-problem">
              {plain(note)}
            </p>
          ))}
        </Card>
      )}
      <p class="quiet">Predicted for Claude Code {client} from the files on disk. Reload to read them again.</p>
    </>
  );
}

export function ContextView({ about: { local }, url }: ViewProps): JSX.Element {
  const asked = useApi<Overview>(local && '/api/context');
  if (!local)
    return (
      <Empty title="This view needs a checkout">
        This server is a collector, which opens no project's files. On your own machine, run <code>briefed serve</code>{' '}
        in a clone of the project, and open the address that it prints.
      </Empty>
    );
  return <Loaded asked={asked}>{(overview) => <Checkout overview={overview} url={url} />}</Loaded>;
}
