import { moveTargetName } from '../../predict/analysis/parts.js';
import type { Project } from '../../predict/project.js';
import type { TrimAdvice } from '../../predict/trim/advice/types.js';
import { reportPlan } from '../../predict/trim/plan-report.js';
import { parseTarget, planToTarget, type TrimPlan } from '../../predict/trim/target-plan.js';
import type { TrimFlags } from '../declare/predict.js';
import { askWhichToKeep } from '../terminal/checklist.js';
import { paragraph, sections } from '../terminal/layout.js';
import { printJson, printLines, printText, screenFor } from '../terminal/output.js';
import { plural } from '../terminal/text.js';
import { changeList } from '../views/trim.js';
import { checklistView, planTotalView, planView } from '../views/trim-plan.js';

/** Runs `trim --target`. It writes only with `--yes`, or after the user has agreed on a terminal. */
export async function trimToTarget(
  project: Project,
  advice: TrimAdvice,
  written: string,
  flags: TrimFlags,
): Promise<void> {
  const target = parseTarget(written, project.launchTokens());
  const plan = planToTarget(project, advice.moves, target);
  const report = reportPlan(project, plan, advice, target);
  const hasMoves = plan.moves.length > 0;
  const writes = hasMoves && flags.yes === true && !flags.dryRun;
  if (writes) plan.edits.write();
  if (flags.json) {
    const diff = flags.dryRun ? plan.edits.diff() : undefined;
    return printJson({ schema: 1, written: writes, ...report, changes: changeList(plan.edits), diff });
  }

  const screen = screenFor(project.context, flags.all);
  const say = (text: string): void => printLines(['', ...paragraph(screen, text)]);
  const done = ({ edits }: TrimPlan): string =>
    `Done: ${plural(edits.changes.length, 'file')} changed. Review them with git.`;
  if (flags.dryRun && hasMoves) printText(`${plan.edits.diff()}\n`);
  printLines(planView(report, screen));
  if (!hasMoves) return;
  if (writes) return say(done(plan));
  if (flags.dryRun) return say('Nothing was written.');
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    return say('Nothing was written. Add --yes to apply the plan, or --dry-run to see its diff.');

  printLines(['']);
  const ticked = await askWhichToKeep(plan.moves.length, (now) => checklistView(report, now, screen));
  if (!ticked?.size) return say('Nothing was written.');
  const kept = plan.moves.filter((_, index) => ticked.has(index)).map(({ suggestion }) => suggestion);
  const chosen = kept.length === plan.moves.length ? plan : planToTarget(project, kept, 0);
  const [refused] = chosen === plan ? [] : chosen.refused;
  if (refused) {
    const name = moveTargetName(project, refused.suggestion.part);
    return say(`Nothing was written, because ${name} cannot move without the unticked moves. ${refused.reason}`);
  }
  chosen.edits.write();
  printLines([
    '',
    ...sections(planTotalView(reportPlan(project, chosen, advice, target), screen), paragraph(screen, done(chosen))),
  ]);
}
