import type { JSX } from 'preact';
import { SOURCE_KINDS } from '../../src/loader/context/source-kinds.js';
import type { GroupCost, SourceCosts } from '../../src/observe/reports/types.js';
import { sizeNotesOf } from '../../src/observe/sessions/size-notes.js';
import type { CostedSource, HistoryResponse } from '../../src/server/api/history.js';
import { Card } from '../components.js';
import { escapeControls, formatEstimate, formatNumber, formatProject } from '../format.js';
import { type Column, completeList, Path, Table } from '../tables.js';
import { SentSize } from './session-size.js';

type LabelledCost = GroupCost & { label: string };

function CostTable({ title, heading, items }: { title: string; heading: string; items: LabelledCost[] }): JSX.Element {
  const columns: Column<LabelledCost>[] = [
    [heading, ({ label }) => escapeControls(label), 'wide'],
    ['Cost', ({ cost }) => formatEstimate(cost), 'number'],
    ['Average at launch', ({ launch }) => formatEstimate(launch), 'number'],
    ['Sessions', ({ sessions }) => formatNumber(sessions), 'number'],
    ['Invoked', ({ invocations }) => (invocations > 0 ? formatNumber(invocations) : ''), 'number'],
  ];
  return (
    <Card title={title}>
      <Table label={title} list={completeList(items)} columns={columns} />
    </Card>
  );
}

/** Shows the total by kind of source and by plugin, unless there were only instruction files. */
export function CostsBySource({ history: { kinds, plugins } }: { history: SourceCosts }): JSX.Element | null {
  if (kinds.every(({ kind }) => SOURCE_KINDS[kind].isInstructionFile)) return null;
  return (
    <>
      <CostTable
        title="By source"
        heading="Source"
        items={kinds.map((each) => ({ ...each, label: SOURCE_KINDS[each.kind].title }))}
      />
      {plugins.length > 0 && (
        <CostTable
          title="By plugin"
          heading="Plugin"
          items={plugins.map((each) => ({ ...each, label: each.plugin }))}
        />
      )}
    </>
  );
}

interface OtherSourcesProps {
  history: HistoryResponse;
  home?: string;
  showsProject: boolean;
}

/** Lists each listing line, skill, agent, hook, server and setting, as `briefed report` does. */
export function OtherSources({ history: { sources }, home, showsProject }: OtherSourcesProps): JSX.Element | null {
  if (sources.count === 0) return null;
  const sourceCell = ({ kind, name = '', path, plugin, project }: CostedSource): JSX.Element => (
    <>
      {escapeControls(`${SOURCE_KINDS[kind].noun} ${name}`)}{' '}
      <small class="quiet">
        {plugin ? escapeControls(plugin) : path && <Path path={path} folders={{ home }} />}
        {showsProject && project && ` in ${escapeControls(formatProject(project))}`}
      </small>
    </>
  );
  const columns: Column<CostedSource>[] = [
    ['Source', sourceCell, 'wide'],
    ['Cost', ({ cost }) => formatEstimate(cost), 'number'],
    ['Latest size', (source) => <SentSize tokens={source.tokens} notes={sizeNotesOf(source)} />, 'number'],
    ['Sessions', ({ sessions }) => formatNumber(sessions), 'number'],
    ['Invoked', ({ kind, invocations }) => (/^(?:skill|agent)/.test(kind) ? formatNumber(invocations) : ''), 'number'],
  ];
  return (
    <Card title="Other sources" hint="Everything besides instruction files that the set-up sent, the costliest first.">
      <Table label="Other sources" list={sources} columns={columns} />
    </Card>
  );
}
