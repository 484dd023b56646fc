import { resolve } from 'node:path';
import { unique } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { withInstalledVersion } from '../../loader/hosts/installed-version.js';
import { thisMachine } from '../../loader/hosts/machine.js';
import { spelledAsLoaded } from '../../loader/loaded-spelling.js';
import { findClaude } from '../../observe/claude-code/executable.js';
import { runExperiment } from '../../observe/experiment/experiment.js';
import { planExperiment } from '../../observe/experiment/plan.js';
import { moveTargetName } from '../../predict/analysis/parts.js';
import { Project } from '../../predict/project.js';
import { adviseTrim } from '../../predict/trim/suggest.js';
import { findMoveTarget } from '../../predict/trim/target.js';
import type { ExperimentFlags } from '../declare/experiment.js';
import { nonEmpty, resolveFileArgument } from '../input.js';
import { confirm } from '../terminal/confirm.js';
import { printJson, printLines, screenFor } from '../terminal/output.js';
import { experimentView, planView, progressLine } from '../views/experiment.js';
import { refuseUnderBlockingGate } from './experiment-gate.js';
import { recordedSessions } from './trim-sessions.js';

/** Turns a rank into the name of its text. `trim` ranks the project without the user's personal files. */
async function nameOfTarget(written: string, cwd: string): Promise<string> {
  if (!/^\d+$/.test(written)) return written;
  const machine = thisMachine();
  const project = new Project(machine, withInstalledVersion(machine, { cwd }));
  const { moves } = adviseTrim(project, await recordedSessions(project));
  const part = findMoveTarget(project, { target: written }, moves);
  if ('node' in part) return moveTargetName(project, part);
  throw new BriefedError('not-found', `The text of rank ${written} has moved to ${project.show(part.holder)}.`);
}

export async function run(target: string, flags: ExperimentFlags): Promise<void> {
  const cwd = resolve(flags.dir);
  const project = new Project(thisMachine(), { cwd, model: flags.model, personal: true });
  const options = {
    task: nonEmpty('--task', flags.task) ?? '',
    check: nonEmpty('--check', flags.check) ?? '',
    program: findClaude(project.context, flags.claude),
    allow: unique(flags.allow ?? []).sort(),
    hooks: flags.hooks ?? false,
    timeoutMs: flags.timeout * 60_000,
  };
  refuseUnderBlockingGate(project.context, options.hooks);
  const { runs, maxCost, restart = false } = flags;
  const request = { target: await nameOfTarget(target, cwd), options, runs, maxCost, restart };
  const locate = (file: string): string => spelledAsLoaded(project.loader, resolveFileArgument(file, flags.dir));
  const plan = planExperiment(project, request, locate);
  const screen = screenFor(project.context);
  process.stderr.write(`${planView(plan, screen).join('\n')}\n`);
  if (!flags.yes) await confirm('Go ahead?', 'Nothing was spent');

  // If the terminal is closed, the copies must still be removed.
  process.stderr.on('error', () => {});
  const result = await runExperiment(plan, (event) => process.stderr.write(progressLine(event, runs * 2)));
  if (flags.json) printJson(result);
  else printLines(['', ...experimentView(result, screen)]);
  if (result.stopped) process.exitCode = result.stopped === 'max-cost' ? 1 : 2;
}
