import { unique } from '../../base/collections.js';
import { moveTargetName } from '../analysis/parts.js';
import type { Project } from '../project.js';
import type { ManualSaving, StayCause, SuggestedKind, TrimAdvice } from './advice/types.js';
import type { TrimPlan } from './target-plan.js';

/** A part that stays in the launch. The cause `refused` is for a suggested move that could not be made safely. */
export interface StayingRow {
  target: string;
  path: string;
  tokens: number;
  cause: StayCause | 'refused';
  reason: string;
}

export interface MoveRow {
  target: string;
  path: string;
  to: SuggestedKind;
  destination?: string;
  patterns: string[];
  matches?: number;
  saves: number;
  evidence: string;
  stopsApplying: string;
}

/** A plan as `trim --target` and the dashboard show it. `target` is the most that the launch should cost, in tokens. */
export interface PlanReport {
  target: number;
  reached: boolean;
  launch: { before: number; after: number };
  moves: MoveRow[];
  staying: StayingRow[];
  manual: ManualSaving[];
  notes: string[];
}

export function stayingRows(project: Project, { staying }: TrimAdvice): StayingRow[] {
  return staying.map(({ part, ...facts }) => ({
    target: moveTargetName(project, part),
    path: part.node.path,
    ...facts,
  }));
}

export function reportPlan(project: Project, plan: TrimPlan, advice: TrimAdvice, target: number): PlanReport {
  const launch = { before: project.launchTokens(), after: plan.edits.project.launchTokens() };
  const moves = plan.moves.map(({ suggestion, destination, saves }) => {
    const { part, to, patterns, matches, evidence, stopsApplying } = suggestion;
    const scope = to === 'rule' ? { patterns, matches } : { patterns: [] };
    const target = moveTargetName(project, part);
    return { target, path: part.node.path, to, destination, ...scope, saves, evidence, stopsApplying };
  });
  const refused = plan.refused.map(({ suggestion: { part, tokens }, reason }): StayingRow => {
    return { target: moveTargetName(project, part), path: part.node.path, tokens, cause: 'refused', reason };
  });
  const staying = [...refused, ...stayingRows(project, advice)].sort((a, b) => b.tokens - a.tokens);
  const notes = unique(plan.moves.flatMap((move) => move.notes));
  return { target, reached: launch.after <= target, launch, moves, staying, manual: advice.manual, notes };
}
