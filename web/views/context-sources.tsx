import type { JSX } from 'preact';
import { groupBy } from '../../src/base/collections.js';
import { totalTokens } from '../../src/loader/context/entry.js';
import { SOURCE_KINDS } from '../../src/loader/context/source-kinds.js';
import type { ContextOverview, ContextSource } from '../../src/server/api/context-overview.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatEstimate, formatNumber } from '../format.js';
import { FileLink } from './context-links.js';

function Subtotals({ overview: { breakdown } }: { overview: ContextOverview }): JSX.Element {
  const kinds = breakdown.bySource
    .map((group) => ({ ...group, title: SOURCE_KINDS[group.kind].title }))
    .sort((a, b) => b.tokens - a.tokens);
  const plugins = breakdown.byPlugin.map((group) => ({ ...group, title: `Of these, the plugin ${group.plugin}` }));
  return (
    <Card title="The launch by source">
      <ScrollBox label="The launch by source">
        <table>
          <thead>
            <tr>
              <th>Source</th>
              <th class="number">Texts</th>
              <th class="number">Tokens</th>
            </tr>
          </thead>
          <tbody>
            {[...kinds, ...plugins].map(({ title, entries, uncounted, tokens }) => (
              <tr key={title}>
                <td>{escapeControls(title)}</td>
                <td class="number">{formatNumber(entries)}</td>
                <td class="number">{entries > uncounted ? formatEstimate(tokens) : 'not counted'}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </ScrollBox>
    </Card>
  );
}

/** The hooks of one event in one file differ only in their lines, so they share a row. */
function SourceRow({ alike }: { alike: ContextSource[] }): JSX.Element {
  const { kind, name = '', origin = '', file, line, tokens, nameOnly } = alike[0] as ContextSource;
  return (
    <tr>
      <td>{SOURCE_KINDS[kind].title}</td>
      <td>
        <span class="path">{escapeControls(name)}</span> {alike.length > 1 && `× ${alike.length} `}
        {nameOnly && <span class="tag warn">name only</span>}{' '}
        <small class="path">
          {file ? (
            <FileLink name={file} line={line}>
              {escapeControls(origin)}
            </FileLink>
          ) : (
            escapeControls(origin)
          )}
        </small>
      </td>
      <td class="number">{tokens === null ? 'not counted' : formatEstimate(totalTokens(alike))}</td>
    </tr>
  );
}

function OtherSources({ overview: { sources, breakdown } }: { overview: ContextOverview }): JSX.Element {
  // A text of unknown size could be the largest, so it comes first.
  const sorted = sources.toSorted(
    (a, b) => (b.tokens ?? Number.MAX_SAFE_INTEGER) - (a.tokens ?? Number.MAX_SAFE_INTEGER),
  );
  const rows = groupBy(sorted, ({ kind, name, file, tokens }) => JSON.stringify([kind, name, file, tokens === null]));
  const hint = breakdown.uncounted > 0 && 'Text that is produced at run time is not counted. Sessions shows its size.';
  return (
    <Card title="Besides instruction files" hint={hint}>
      <ScrollBox label="The texts besides instruction files">
        <table class="context-rows context-sources">
          <thead>
            <tr>
              <th>Source</th>
              <th>Name</th>
              <th class="number">Tokens</th>
            </tr>
          </thead>
          <tbody>
            {[...rows].map(([key, alike]) => (
              <SourceRow key={key} alike={alike} />
            ))}
          </tbody>
        </table>
      </ScrollBox>
    </Card>
  );
}

export function SourceCards({ overview }: { overview: ContextOverview }): JSX.Element | null {
  if (overview.breakdown.bySource.length === 0) return null;
  return (
    <div class="columns">
      <Subtotals overview={overview} />
      {overview.sources.length > 0 && <OtherSources overview={overview} />}
    </div>
  );
}
