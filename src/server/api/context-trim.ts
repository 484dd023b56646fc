import { identifyProject } from '../../base/git/project-identity.js';
import { commandInFolder } from '../../base/shell/quote.js';
import { withInstalledVersion } from '../../loader/hosts/installed-version.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { filesOfSessions, readSample } from '../../observe/ledger/activity.js';
import type { Ledger } from '../../observe/ledger/ledger.js';
import { projectNames } from '../../observe/reports/project-names.js';
import { Project } from '../../predict/project.js';
import { type PlanReport, reportPlan } from '../../predict/trim/plan-report.js';
import { adviseTrim } from '../../predict/trim/suggest.js';
import { parseTarget, planToTarget } from '../../predict/trim/target-plan.js';
import { withErrorStatus } from '../access.js';

/** The plan of `trim --target`, with each path shortened to a name. */
export interface TrimPreview extends PlanReport {
  plannedAt: string;
  /** The command that plans again, asks, and applies the plan. */
  command: string;
}

/** Plans in memory, as `trim --target` does. Nothing is written. */
export async function previewTrim(ledger: Ledger, cwd: string, written: string): Promise<TrimPreview> {
  // A target that is not valid is refused before any costly work.
  withErrorStatus(400, () => parseTarget(written, 0));
  const projects = await projectNames(
    ledger,
    withErrorStatus(409, () => identifyProject(cwd)),
  );
  const sample = await readSample(ledger, { projects });
  return withErrorStatus(409, () => {
    const machine = thisMachine();
    const project = new Project(machine, withInstalledVersion(machine, { cwd }));
    const advice = adviseTrim(project, filesOfSessions(sample, project.context.root));
    const target = parseTarget(written, project.launchTokens());
    const report = reportPlan(project, planToTarget(project, advice.moves, target), advice, target);
    const named = <T extends { path: string }>(row: T): T => ({ ...row, path: project.show(row.path) });
    return {
      ...report,
      moves: report.moves.map((move) => ({
        ...named(move),
        destination: move.destination && project.show(move.destination),
      })),
      staying: report.staying.map(named),
      manual: report.manual.map(named),
      plannedAt: new Date().toISOString(),
      command: commandInFolder(cwd, `briefed trim --target ${target}`),
    };
  });
}
