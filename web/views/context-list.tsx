import type { JSX } from 'preact';
import type { ContextOverview } from '../../src/server/api/context-overview.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatEstimate } from '../format.js';
import { FileLink } from './context-links.js';

/** Lists every file, including skipped ones. Failed imports are shown in the import graph instead. */
export function FileList({ overview: { files, skipped } }: { overview: ContextOverview }): JSX.Element {
  const sorted = files.toSorted((a, b) => Number(Boolean(a.awaits)) - Number(Boolean(b.awaits)) || b.tokens - a.tokens);
  return (
    <Card title="All files">
      <ScrollBox label="The list of files">
        <table class="context-rows context-files">
          <thead>
            <tr>
              <th>File</th>
              <th>Loads</th>
              <th class="number">Tokens</th>
            </tr>
          </thead>
          <tbody>
            {sorted.map(({ name, awaits, tokens, cut }) => (
              <tr key={name}>
                <td>
                  <FileLink name={name} /> {cut && <span class="tag bad">cut</span>}
                </td>
                <td class="quiet">{awaits ? `for ${escapeControls(awaits)}` : 'at launch'}</td>
                <td class="number">{formatEstimate(tokens)}</td>
              </tr>
            ))}
            {skipped
              .filter(({ parent }) => !parent)
              .map(({ name, explanation, remedy }) => (
                <tr key={name}>
                  <td class="path">{escapeControls(name)}</td>
                  <td colSpan={2}>
                    <span class="tag warn">skipped</span> {escapeControls(explanation)} {escapeControls(remedy)}
                  </td>
                </tr>
              ))}
          </tbody>
        </table>
      </ScrollBox>
    </Card>
  );
}
