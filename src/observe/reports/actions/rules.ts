import { getOrCreate } from '../../../base/collections.js';
import { absoluteFrom } from '../../../base/paths.js';
import { matchesPatterns, pathForPatterns } from '../../../loader/patterns/match.js';
import { globsOfPaths } from '../../../loader/patterns/paths-key.js';
import {
  baseFolderOf,
  type LaunchPart,
  moveTargetArgument,
  moveTargetName,
  partImports,
  sharedLaunchFiles,
} from '../../../predict/analysis/parts.js';
import type { Project } from '../../../predict/project.js';
import { governedFiles } from '../../../predict/trim/advice/governed-files.js';
import { judgeLaunch } from '../../../predict/trim/advice/judge.js';
import { subsections } from '../../../predict/trim/advice/text.js';
import type { MoveSuggestion } from '../../../predict/trim/advice/types.js';
import { isRule } from '../../../predict/trim/scope.js';
import { filesOfSessions } from '../../ledger/activity.js';
import { commandInRoot } from './commands.js';
import { type CarryingSession, requestsCarrying, sessionsCarrying } from './sample.js';
import { type Action, type Evidence, MIN_SESSIONS } from './types.js';

type RuleAction = Action & { part: LaunchPart };

/** Text is worth scoping if, at 95% confidence, fewer than this share of sessions touch its files. */
const MAX_SHARE = 1 / 3;

/** The upper end of Wilson's 95% interval for a share. */
function upperBound(count: number, total: number): number {
  const z = 1.96;
  return (count + (z * z) / 2 + z * Math.sqrt((count * (total - count)) / total + (z * z) / 4)) / (total + z * z);
}

function sessionsWithoutMatch(root: string, project: Project, move: MoveSuggestion, sessions: CarryingSession[]) {
  const base = baseFolderOf(project, move.part.node);
  const globs = globsOfPaths(move.patterns, project.context.claudeCode) ?? [];
  const known = new Map<string, boolean>();
  const matches = (path: string): boolean =>
    getOrCreate(known, path, () => matchesPatterns(globs, pathForPatterns(base, absoluteFrom(root, path))));
  return sessions.filter(({ touched }) => !touched.some(matches));
}

function scopeCommand(project: Project, { part, patterns }: MoveSuggestion): string[] {
  const target = moveTargetArgument(project, part);
  const isPlainRule =
    !part.section && !part.node.parent && isRule(part.node) && partImports(project, part).length === 0;
  return isPlainRule
    ? ['briefed', 'scope', target, ...patterns]
    : ['briefed', 'trim', '--move', target, '--to', 'rule', '--paths', ...patterns];
}

function governsFiles(project: Project, part: LaunchPart): boolean {
  return (
    governedFiles(project, part) !== undefined || subsections(part).some((section) => governsFiles(project, section))
  );
}

/** Of the moves to a scoped rule that `trim` finds safe, those whose files the sessions seldom touched. */
export function actionsForRules(evidence: Evidence, project: Project): RuleAction[] {
  const { root, sample, notJudged } = evidence;
  // The full judgement is slow, and can suggest a rule only for text that governs some files.
  if (!sharedLaunchFiles(project).some(({ node }) => governsFiles(project, { node }))) return [];
  const { moves } = judgeLaunch(project, filesOfSessions(sample, root));
  return moves.flatMap((move): RuleAction[] => {
    if (move.to !== 'rule') return [];
    const { part, patterns, saves } = move;
    const target = moveTargetName(project, part);
    const carrying = sessionsCarrying(evidence, part.node);
    if (carrying.length < MIN_SESSIONS) {
      notJudged.push(`${target} loaded in ${carrying.length} of these sessions, and advice needs ${MIN_SESSIONS}.`);
      return [];
    }
    const idle = sessionsWithoutMatch(root, project, move, carrying);
    const touching = carrying.length - idle.length;
    if (upperBound(touching, carrying.length) > MAX_SHARE) return [];
    return [
      {
        part,
        kind: 'scope',
        path: part.node.path,
        summary: `Load ${target} only for ${patterns.join(', ')}. Such files were touched in ${touching} of ${carrying.length} sessions.`,
        command: commandInRoot(evidence, scopeCommand(project, move)),
        saves,
        cost: Math.round(saves * requestsCarrying(idle)),
      },
    ];
  });
}
