import type { JSX } from 'preact';
import type { ProjectCoverage } from '../../src/prove/audit/coverage.js';
import type { ProjectList } from '../../src/server/api/projects.js';
import { useApi } from '../api.js';
import { ApiResult, Card } from '../components.js';
import { escapeControls, formatCount, formatNumber, formatProject, formatTime } from '../format.js';
import { buildHref, currentFilters, Link } from '../navigation.js';
import { type Column, Path, Table } from '../tables.js';
import { sessionHref } from './session-links.js';

const MAX_LISTED_PROJECTS = 200;

const MANIFEST_TONES: Record<ProjectCoverage['manifest'], string> = {
  signed: 'good',
  unsigned: 'warn',
  invalid: 'bad',
  none: 'warn',
};

const lacksCoverage = ({ manifest, outOfScope }: ProjectCoverage): boolean => !outOfScope && manifest !== 'signed';

const COLUMNS: Column<ProjectCoverage>[] = [
  [
    'Project',
    ({ project }) => (
      <Link href={buildHref('/audit', { ...currentFilters(), project })}>
        <Path path={formatProject(project)} />
      </Link>
    ),
    'wide',
  ],
  [
    'Manifest',
    ({ manifest, outOfScope }) => (
      <span class={`tag ${outOfScope ? '' : MANIFEST_TONES[manifest]}`}>
        {outOfScope ? `${manifest}, out of scope` : manifest}
      </span>
    ),
  ],
  ['Gate', ({ lastSession }) => escapeControls(lastSession?.gate ?? '')],
  [
    'Last session',
    ({ lastSession: last }) =>
      last ? (
        <>
          <Link href={sessionHref({ sessionId: last.id }, currentFilters())}>{formatTime(last.ended)}</Link>
          {last.machine && ` on ${escapeControls(last.machine)}`}
        </>
      ) : (
        'None'
      ),
    'time',
  ],
];

function Coverage({ projects }: ProjectList): JSX.Element {
  if (projects.length === 0) return <p class="quiet">No project has a session or a manifest yet.</p>;
  const inScope = projects.filter(({ outOfScope }) => !outOfScope).length;
  const uncovered = projects.filter(lacksCoverage);
  const items = [...uncovered, ...projects.filter((each) => !lacksCoverage(each))].slice(0, MAX_LISTED_PROJECTS);
  return (
    <>
      <p>
        Signed: {formatNumber(inScope - uncovered.length)} of {formatCount(inScope, 'project')} in scope.{' '}
        {inScope < projects.length && `Out of scope: ${formatNumber(projects.length - inScope)}. `}
        {projects.length > items.length && (
          <>
            <code>briefed projects</code> lists them all.
          </>
        )}
      </p>
      <div class="projects">
        <Table label="Projects" list={{ items, count: projects.length }} columns={COLUMNS} />
      </div>
    </>
  );
}

export function ProjectsCard(): JSX.Element {
  const request = useApi<ProjectList>('/api/projects');
  return (
    <Card title="Projects" hint="All projects, whatever the filter. Those without a signed manifest come first.">
      <ApiResult request={request}>{(list) => <Coverage {...list} />}</ApiResult>
    </Card>
  );
}
