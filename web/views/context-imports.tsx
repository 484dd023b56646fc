import type { JSX } from 'preact';
import { getOrCreate } from '../../src/base/collections.js';
import type { ContextFile, ContextOverview, SkippedContextFile } from '../../src/server/api/context-overview.js';
import { Card, ScrollBox } from '../components.js';
import { escapeControls, formatEstimate } from '../format.js';
import { FileLink } from './context-links.js';

type Edge = ContextFile | SkippedContextFile;

interface Graph {
  files: Map<string, ContextFile>;
  /** Each file's imports, in the order of its lines. */
  imports: Map<string, Edge[]>;
}

function buildImportGraph({ files, skipped }: ContextOverview): Graph {
  const imports = new Map<string, Edge[]>();
  for (const edge of [...files, ...skipped]) if (edge.parent) getOrCreate(imports, edge.parent, () => []).push(edge);
  for (const edges of imports.values()) edges.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  return { files: new Map(files.map((file) => [file.name, file])), imports };
}

function ImportNode({ name, graph }: { name: string; graph: Graph }): JSX.Element {
  const file = graph.files.get(name);
  const edges = graph.imports.get(name);
  const when = file?.awaits ? 'waiting' : 'launch';
  return (
    <>
      <span class={`context-node ${file ? when : 'failed'}`}>
        <FileLink name={name} /> <small>{file ? formatEstimate(file.tokens) : 'does not load'}</small>
      </span>
      {edges && (
        <ul>
          {edges.map((edge) => (
            <li key={`${edge.line} ${edge.name}`}>
              <FileLink name={name} line={edge.line}>
                <span class="context-edge">line {edge.line}</span>
              </FileLink>{' '}
              {'explanation' in edge ? <FailedImport {...edge} /> : <ImportNode name={edge.name} graph={graph} />}
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function FailedImport({ name, explanation, remedy }: SkippedContextFile): JSX.Element {
  return (
    <>
      <span class="context-node failed">
        <span class="path">{escapeControls(name)}</span> <small>not imported</small>
      </span>
      <p class="quiet">
        {escapeControls(explanation)} {escapeControls(remedy)}
      </p>
    </>
  );
}

export function ImportsCard({ overview }: { overview: ContextOverview }): JSX.Element {
  const graph = buildImportGraph(overview);
  const roots = [...graph.imports.keys()].filter((name) => !graph.files.get(name)?.parent);
  return (
    <Card title="Imports">
      {roots.length === 0 ? (
        <p class="quiet">
          No file imports another. To import one, add a line such as <code>@docs/style.md</code>.
        </p>
      ) : (
        <ScrollBox label="The import graph">
          <ul class="context-list context-graph">
            {roots.map((name) => (
              <li key={name}>
                <ImportNode name={name} graph={graph} />
              </li>
            ))}
          </ul>
        </ScrollBox>
      )}
    </Card>
  );
}
