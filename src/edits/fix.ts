import type { Finding, Fix } from '../checks/finding.js';
import { type Found, findAll } from '../checks/findings.js';
import type { Project } from '../checks/project.js';
import { BriefedError } from '../config/errors.js';
import { Plan } from './plan.js';

type Fixable = Found & { fix: Fix };

export interface Fixes {
  plan: Plan;
  fixed: Finding[];
  /** The fixes that were tried and not kept. */
  refused: { finding: Finding; reason: string }[];
}

/** A file takes one fix a round, and a fix can bring further files to light. */
const MAX_ROUNDS = 200;

function applied(plan: Plan, { fix: { change } }: Fixable): Plan {
  return 'text' in change ? plan.with(change.path, change.text) : plan.withRename(change.path, change.renameTo);
}

function holds({ model }: Project, { expect }: Fix): boolean {
  if (!expect) return true;
  const real = model.context.files.realPath(expect.path);
  const atLaunch = model.launch.visits.some(({ realPath }) => realPath === real);
  const waiting = model.survey().waiting.find(({ visit }) => visit.realPath === real);
  return expect.scoped ? !atLaunch && waiting?.file.scoped === true : atLaunch || waiting !== undefined;
}

/** Applies fixes in memory and asks the model. Returns the new state, or why the fixes cannot be kept. */
function attempt(plan: Plan, before: Found[], batch: Fixable[]): { plan: Plan; found: Found[] } | string {
  try {
    const next = batch.reduce(applied, plan);
    const found = findAll(next.project);
    const inFile = (all: Found[], { code, path }: Finding): number =>
      all.filter(({ finding }) => finding.code === code && finding.path === path).length;
    const isMended = ({ finding, fix }: Fixable): boolean =>
      inFile(found, finding) < inFile(before, finding) && holds(next.project, fix);
    return batch.every(isMended) ? { plan: next, found } : 'the model shows that the change would not be enough';
  } catch (error) {
    if (error instanceof BriefedError) return error.message;
    throw error;
  }
}

/** Plans every fix that the model confirms. Nothing is written. */
export function planFixes(project: Project): Fixes {
  const result: Fixes = { plan: new Plan(project), fixed: [], refused: [] };
  let found = findAll(project);
  const keep = (batch: Fixable[]): string | undefined => {
    const outcome = attempt(result.plan, found, batch);
    if (typeof outcome === 'string') return outcome;
    result.plan = outcome.plan;
    result.fixed.push(...batch.map(({ finding }) => finding));
    found = outcome.found;
    return undefined;
  };

  for (let round = 0; round < MAX_ROUNDS; round++) {
    const refused = new Set(result.refused.map(({ finding }) => finding.fingerprint));
    const open = found.filter(
      (each): each is Fixable => each.fix !== undefined && !refused.has(each.finding.fingerprint),
    );
    const realPathOf = ({ fix }: Fixable): string => project.model.context.files.realPathSoFar(fix.change.path);
    const batch = [...new Map(open.toReversed().map((each) => [realPathOf(each), each])).values()].reverse();
    if (batch.length === 0) break;
    // Building the model is the cost, so a round is first tried as a whole.
    if (batch.length > 1 && keep(batch) === undefined) continue;
    for (const each of batch) {
      const reason = keep([each]);
      if (reason) result.refused.push({ finding: each.finding, reason });
    }
  }
  const left = new Set(found.map(({ finding }) => finding.fingerprint));
  return { ...result, refused: result.refused.filter(({ finding }) => left.has(finding.fingerprint)) };
}
