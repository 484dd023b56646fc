import { localTime } from '../../observe/reports/time.js';
import type { ProjectCoverage } from '../../prove/audit/coverage.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { type Cells, dim, headingRow, PATH, table } from '../terminal/table.js';
import { formatNumber, plural } from '../terminal/text.js';

function projectRow({ project, manifest, outOfScope, lastSession }: ProjectCoverage): Cells {
  const standing = outOfScope ? dim(`${manifest}, out of scope`) : { text: manifest };
  return [
    project,
    outOfScope ? standing : { ...standing, style: manifest === 'signed' ? 'green' : 'yellow' },
    lastSession?.gate ?? '',
    lastSession ? localTime(lastSession.ended).slice(0, 16) : dim('none'),
    lastSession?.machine ?? '',
  ];
}

export function projectsView(projects: ProjectCoverage[], screen: Screen): string[] {
  if (projects.length === 0)
    return paragraph(screen, "No project is recorded. `briefed projects --all` reads every project's transcripts.");
  const hasMachines = projects.some(({ lastSession }) => lastSession?.machine);
  const heading = headingRow('Project', 'Manifest', 'Gate', 'Last session', hasMachines ? 'Machine' : '');
  const inScope = projects.filter(({ outOfScope }) => !outOfScope);
  const signed = inScope.filter(({ manifest }) => manifest === 'signed').length;
  const counts = [`${formatNumber(signed)} signed`, `${formatNumber(inScope.length - signed)} not signed`];
  if (inScope.length < projects.length) counts.push(`${formatNumber(projects.length - inScope.length)} out of scope`);
  return sections(
    table(screen, [PATH, {}, {}, {}, { shrink: 'end', minScreen: 80 }], [heading, ...projects.map(projectRow)]),
    paragraph(screen, `${plural(projects.length, 'project')}: ${counts.join(', ')}.`),
  );
}
