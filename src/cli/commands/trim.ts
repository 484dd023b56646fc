import { resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { invalidArgument } from '../../base/errors.js';
import { totalTokens } from '../../loader/context/entry.js';
import { withInstalledVersion } from '../../loader/hosts/installed-version.js';
import { createLoader, thisMachine } from '../../loader/hosts/machine.js';
import { spelledAsLoaded } from '../../loader/loaded-spelling.js';
import { moveTargetName } from '../../predict/analysis/parts.js';
import { Project } from '../../predict/project.js';
import type { SuggestedKind, TrimAdvice } from '../../predict/trim/advice/types.js';
import { planMove } from '../../predict/trim/move.js';
import { launchCost, type TrimOutcome } from '../../predict/trim/outcome.js';
import { stayingRows } from '../../predict/trim/plan-report.js';
import { scopeRule } from '../../predict/trim/scope.js';
import { adviseTrim } from '../../predict/trim/suggest.js';
import type { MoveRequest } from '../../predict/trim/target.js';
import type { ScopeFlags, TrimFlags } from '../declare/predict.js';
import { resolveFileArgument } from '../input.js';
import { sections } from '../terminal/layout.js';
import { printJson, printLines, printText, screenFor } from '../terminal/output.js';
import { printable } from '../terminal/text.js';
import {
  changeList,
  launchView,
  manualView,
  outcomeView,
  type RankedPart,
  rankingView,
  stayingView,
} from '../views/trim.js';
import { recordedSessions } from './trim-sessions.js';
import { trimToTarget } from './trim-target.js';

const DESTINATIONS: SuggestedKind[] = ['rule', 'skill', 'pointer', 'delete'];

/** Writes the edit that `trim` or `scope` has planned, unless this is a dry run, and reports it. */
function applyEdit(project: Project, outcome: TrimOutcome, flags: TrimFlags | ScopeFlags): void {
  const { dryRun = false, json } = flags;
  const { plan, ...facts } = outcome;
  const launch = { before: launchCost(project), after: launchCost(plan.project) };
  if (!dryRun) plan.write();
  if (json) {
    const changes = changeList(plan);
    const written = !dryRun && changes.length > 0;
    printJson({ schema: 1, written, ...facts, launch, changes, diff: dryRun ? plan.diff() : undefined });
    return;
  }
  if (dryRun && plan.changes.length > 0) printText(`${plan.diff()}\n`);
  printLines(outcomeView(outcome, launch, dryRun, screenFor(project.loader.context)));
}

function rankedParts(project: Project, { moves }: TrimAdvice): RankedPart[] {
  return moves.map(({ part, ...suggestion }, index) => ({
    rank: index + 1,
    target: moveTargetName(project, part),
    path: part.node.path,
    heading: part.section?.heading,
    line: part.section?.line,
    ...suggestion,
  }));
}

/** Asks which move to make. Undefined when the user wants none, or closes the input. */
async function askForMove(parts: RankedPart[]): Promise<MoveRequest | undefined> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answers = terminal[Symbol.asyncIterator]();
  const ask = async (question: string, suggested = ''): Promise<string | undefined> => {
    terminal.setPrompt(`${question}${suggested && ` [${printable(suggested)}]`} `);
    terminal.prompt();
    const { done, value } = await answers.next();
    return done ? undefined : value.trim() || suggested;
  };
  try {
    printLines(['']);
    const rank = await ask('Move which number? (Enter for none)');
    if (!rank) return undefined;
    const part = parts[Number(rank) - 1];
    if (!part) throw invalidArgument(`There is no rank ${rank}. Give a number from 1 to ${parts.length}.`);
    const destination = await ask('To a rule, skill or pointer?', part.to);
    if (!destination) return undefined;
    const to = DESTINATIONS.find((each) => each.startsWith(destination.toLowerCase()));
    if (!to) throw invalidArgument(`Unknown destination "${destination}". Answer rule, skill or pointer.`);
    if (to !== 'rule') return { target: String(part.rank), to };
    const patterns = await ask('For which patterns, with commas?', part.patterns.join(', '));
    return patterns ? { target: String(part.rank), to, paths: [patterns] } : undefined;
  } finally {
    terminal.close();
  }
}

function openProject(dir: string): Project {
  const machine = thisMachine();
  return new Project(machine, withInstalledVersion(machine, { cwd: resolve(dir) }));
}

export async function runTrim(dir: string, flags: TrimFlags): Promise<void> {
  if (flags.target !== undefined && flags.move !== undefined)
    throw invalidArgument('--target plans several moves, and --move makes one. Leave one of them out.');
  const project = openProject(dir);
  const { context } = project.loader;
  const resolveFile = (file: string): string => spelledAsLoaded(project.loader, resolveFileArgument(file, dir));
  const recorded = await recordedSessions(project);
  const makeMove = (move: MoveRequest): void =>
    applyEdit(project, planMove(project, move, resolveFile, recorded), flags);
  if (flags.move !== undefined) return makeMove({ ...flags, target: flags.move });
  if (flags.to || flags.paths || flags.name)
    throw invalidArgument('--to, --paths and --name describe a move. Add --move with what to move.');

  const advice = adviseTrim(project, recorded);
  if (flags.target !== undefined) return trimToTarget(project, advice, flags.target, flags);
  if (flags.yes) throw invalidArgument('--yes applies a plan. Add --target, as in: briefed trim --target 50% --yes');

  const launch = launchCost(project);
  const breakdown = project.launchBreakdown();
  const parts = rankedParts(project, advice);
  const staying = stayingRows(project, advice);
  const { manual } = advice;
  if (flags.json) return printJson({ schema: 1, cwd: context.cwd, launch, breakdown, parts, staying, manual });
  const screen = screenFor(context, flags.all);
  const totalHere = totalTokens(createLoader({ cwd: dir }).contextAtLaunch());
  printLines(
    sections(
      launchView(launch.total, breakdown, totalHere, screen),
      stayingView(staying, screen),
      manualView(manual, screen),
      rankingView(parts, screen),
    ),
  );
  const isInteractive = process.stdin.isTTY && process.stdout.isTTY && !process.env.CI;
  const move = isInteractive && parts.length > 0 ? await askForMove(parts) : undefined;
  if (move) makeMove(move);
}

export function runScope(rule: string, patterns: string[], flags: ScopeFlags): void {
  if (flags.always ? patterns.length > 0 : patterns.length === 0)
    throw invalidArgument("Give either patterns or --always, as in: briefed scope api 'src/api/**'");
  const project = openProject(flags.dir);
  const path = spelledAsLoaded(project.loader, resolveFileArgument(rule, flags.dir));
  const outcome = scopeRule(project, rule, flags.always ? undefined : patterns, path);
  applyEdit(project, outcome, flags);
}
