import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removePath } from '../../base/disk.js';
import { BriefedError } from '../../base/errors.js';
import { orUndefined } from '../../base/or-undefined.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { projectFolderName } from '../../loader/project-folder.js';
import { removeFolder } from '../claude-code/executable.js';
import { runChild } from './child-process.js';
import { type RunOptions, requestsIn, runClaude } from './claude-run.js';
import { type Presence, presenceIn } from './presence.js';
import { makeRunCopy, type RunCopy, type Side, withCopyPaths } from './run-copy.js';
import { runFolderName, runMarkerPath } from './run-marker.js';
import type { Snapshot } from './snapshot.js';
import type { ExperimentTarget } from './target.js';

/** A shell's exit codes for a command that is not executable, and for one that is not found. */
const CANNOT_START = [126, 127];
const NO_RECORD =
  'Claude Code saved no request, so the text cannot be confirmed. Update it, and check that managed settings do not set OTEL_LOG_RAW_API_BODIES.';

/** What all the runs of an experiment share. */
export interface TrialSetup {
  context: LaunchContext;
  target: ExperimentTarget;
  options: RunOptions & { check: string };
  snapshot: Snapshot;
  /** The folder in which the copies are made. */
  scratch: string;
  signal: AbortSignal;
}

/** One run. Only those that passed or failed count towards the pass rates. */
export interface Trial {
  side: Side;
  outcome: 'passed' | 'failed' | 'error' | 'over-budget' | 'interrupted';
  error?: string;
  text?: Presence;
  cost: number;
  tokens: number;
  turns: number;
  denied: number;
}

async function withCopy<T>(
  { context, snapshot, target, scratch, signal }: TrialSetup,
  side: Side,
  use: (copy: RunCopy, session: string) => Promise<T>,
): Promise<T> {
  const session = randomUUID();
  const folder = join(scratch, runFolderName(session));
  const marker = runMarkerPath(context.home, session);
  const leftovers = [marker, join(context.configDir, 'session-env', session)];
  try {
    const copy = await makeRunCopy(context, { snapshot, target, side }, folder, signal);
    // Claude Code saves long tool results there, even without a transcript.
    leftovers.push(join(context.configDir, 'projects', projectFolderName(copy.cwd)));
    // Where this cannot be written, hooks cannot record either.
    orUndefined(() => {
      mkdirSync(dirname(marker), { recursive: true, mode: 0o700 });
      writeFileSync(marker, '');
    });
    return await use(copy, session);
  } finally {
    for (const path of leftovers) orUndefined(() => removePath(path, { recursive: true, force: true }));
    removeFolder(folder);
  }
}

/** A check that runs out of time has failed, since the run may have written an endless loop. */
async function runCheck(
  { context, options, signal }: TrialSetup,
  copy: RunCopy,
): Promise<Pick<Trial, 'outcome' | 'error'>> {
  const command = withCopyPaths(options.check, context.root, copy);
  const childOptions = { cwd: copy.cwd, env: copy.env, shell: true, timeoutMs: options.timeoutMs, signal };
  const { status, timedOut, startError, stderr } = await runChild(command, [], childOptions, ({ stdin, stdout }) => {
    stdin.end();
    stdout.resume();
  });
  if (signal.aborted) return { outcome: 'interrupted' };
  if (startError || CANNOT_START.includes(status ?? 0))
    return { outcome: 'error', error: `The check could not start: ${startError ?? (stderr || `exit code ${status}`)}` };
  return { outcome: status === 0 && !timedOut ? 'passed' : 'failed' };
}

/** Runs the check on an unchanged copy, before anything is spent. Returns whether it passes there. */
export async function tryCheck(setup: TrialSetup): Promise<boolean> {
  const { outcome, error } = await withCopy(setup, 'with', (copy) => runCheck(setup, copy));
  const remedy = 'Nothing was spent. Correct --check. If the task creates the program, write "test -x FILE && FILE".';
  if (error) throw new BriefedError('program-failed', `${error}\n${remedy}`);
  return outcome === 'passed';
}

/** Runs the task and then the check in a new copy. `budget` is what the run may spend, in US dollars. */
export function runTrial(setup: TrialSetup, side: Side, budget: number | undefined): Promise<Trial> {
  const { context, target, options, signal } = setup;
  return withCopy(setup, side, async (copy, session): Promise<Trial> => {
    const { error, isOverBudget, ...usage } = await runClaude(context, copy, options, { session, budget, signal });
    const run = { side, ...usage };
    if (signal.aborted) return { ...run, outcome: 'interrupted' };
    if (isOverBudget) return { ...run, outcome: 'over-budget' };
    if (error) return { ...run, outcome: 'error', error };
    const text = presenceIn(requestsIn(copy), target);
    if (!text) return { ...run, outcome: 'error', error: NO_RECORD };
    return { ...run, text, ...(await runCheck(setup, copy)) };
  });
}
