import { compareText, getOrCreate } from '../../base/collections.js';
import { absoluteFrom } from '../../base/paths.js';
import { baseModelId } from '../../base/prices.js';
import type { SourceSummary } from '../sessions/source-summary.js';
import type { Action } from './actions/types.js';
import type { MissedRule, ObservedLaunch, PathCount, RankedFile, Report } from './types.js';

const PLACEHOLDER_KINDS: [RegExp, string][] = [
  [/(?:^|[\\/])\.claude[\\/]rules[\\/]/, 'rule'],
  [/(?:^|[\\/])CLAUDE(?:\.local)?\.md$/, 'claude-md'],
  [/(?:^|[\\/])AGENTS\.md$/, 'agents-md'],
  [/[\\/]MEMORY\.md$/, 'memory'],
];
/** Scopes and reasons come from records, which could contain any text, so only the known ones are shown. */
const KNOWN_SCOPE = /^(?:Managed|User|Project|Local|AutoMem)$/;
const KNOWN_REASON = /^(?:session_start|include|nested_traversal|path_glob_match|compact|restored|reinjected)$/;
/** A cloud provider's id for a model can name an account or a deployment. */
const PUBLIC_MODEL = /^claude-(?:[\d-]*)(?:opus|sonnet|haiku|fable|mythos)[\d-]*$/;

const ACTION_SUMMARIES: Record<Action['kind'], string> = {
  scope: 'Scope text whose files were seldom touched',
  skill: 'Hide a skill that was never used',
  agent: 'Switch off an agent that was never used',
  plugin: 'Switch off a plugin that was never used',
  pointer: 'Remove a pointer that was never followed',
  'agent-rules': 'Start an agent without the launch files',
};

/** Gives each name a placeholder such as `rule-1`, and the same name always the same one. */
class Placeholders {
  private readonly assigned = new Map<string, string>();
  private readonly counts = new Map<string, number>();

  path(path: string, defaultKind = 'import'): string {
    const kind = PLACEHOLDER_KINDS.find(([pattern]) => pattern.test(path))?.[1] ?? defaultKind;
    return this.placeholderFor(`path ${path}`, kind);
  }

  name(kind: string, name: string): string {
    return this.placeholderFor(`${kind} ${name}`, kind);
  }

  pathCounts(files: PathCount[]): PathCount[] {
    return files.map(({ path, count }) => ({ path: this.path(path, 'file'), count }));
  }

  private placeholderFor(key: string, kind: string): string {
    return getOrCreate(this.assigned, key, () => {
      const number = (this.counts.get(kind) ?? 0) + 1;
      this.counts.set(kind, number);
      return `${kind}-${number}`;
    });
  }
}

function redactFile(file: RankedFile, names: Placeholders): RankedFile {
  const reasons: RankedFile['reasons'] = {};
  for (const [reason, count] of Object.entries(file.reasons)) {
    const shown = KNOWN_REASON.test(reason) ? reason : 'other';
    reasons[shown] = (reasons[shown] ?? 0) + count;
  }
  const scope = KNOWN_SCOPE.test(file.scope) ? file.scope : 'other';
  return { ...file, path: names.path(file.path), scope, reasons, triggers: names.pathCounts(file.triggers) };
}

function redactSource(source: SourceSummary, names: Placeholders): SourceSummary {
  const { kind, name, path, scope, plugin, sessions, sent, cost, invocations, tokens, bytes, last } = source;
  return {
    kind,
    name: names.name(kind, `${name} ${path} ${source.commandSha256}`),
    scope: scope && (KNOWN_SCOPE.test(scope) ? scope : 'other'),
    plugin: plugin && names.name('plugin', plugin),
    ...{ sessions, sent, cost, invocations, tokens, bytes, last },
  };
}

function redactMissedRule({ rule, edits, files, last, sessionId }: MissedRule, names: Placeholders): MissedRule {
  return {
    rule: names.path(rule),
    edits,
    files: names.pathCounts(files),
    last,
    sessionId: names.name('session', sessionId),
  };
}

function redactAction({ kind, path, saves, cost, usd }: Action, names: Placeholders): Action {
  const placeholder = names.path(path, 'file');
  const summary = `${ACTION_SUMMARIES[kind]}: ${placeholder}.`;
  return { kind, path: placeholder, summary, command: '# Left out by --redact', saves, cost, usd };
}

function redactControl({ control, root }: Report, names: Placeholders): Report['control'] {
  const byPlaceholder = (counts: Record<string, number>): Record<string, number> =>
    Object.fromEntries(
      Object.entries(counts).map(([key, count]) => [names.path(absoluteFrom(root, key), 'file'), count]),
    );
  const { sessions, replaced, withheld, leftOut, suppressed } = control;
  return {
    sessions,
    replaced: byPlaceholder(replaced),
    withheld: byPlaceholder(withheld),
    leftOut: byPlaceholder(leftOut),
    suppressed,
  };
}

function redactModel(model: string, names: Placeholders): string {
  return PUBLIC_MODEL.test(baseModelId(model)) ? baseModelId(model) : names.name('model', model);
}

/** Replaces every name with a placeholder. Fields are listed one by one, so that a new field is omitted by default. */
export function redactReport(report: Report): Report {
  const { neverLoaded, budget, money, sample } = report;
  const names = new Placeholders();
  // Files are numbered by their first load, so that each keeps its placeholder as the history grows.
  for (const { path } of report.files.toSorted((a, b) => compareText(a.first, b.first) || compareText(a.path, b.path)))
    names.path(path);
  const redactLaunch = ({ sessionId, at, tokens }: ObservedLaunch): ObservedLaunch => ({
    sessionId: names.name('session', sessionId),
    at,
    tokens,
  });
  return {
    schema: 1,
    project: report.project && names.name('project', report.project),
    since: report.since,
    sessions: report.sessions,
    requests: report.requests,
    compactions: report.compactions,
    usage: report.usage,
    cost: report.cost,
    totalCost: report.totalCost,
    kinds: report.kinds,
    plugins: report.plugins.map((each) => ({ ...each, plugin: names.name('plugin', each.plugin) })),
    filesOnly: report.filesOnly,
    projects: report.projects.map((each) => ({
      project: names.name('project', each.project),
      sessions: each.sessions,
      cost: each.cost,
      totalCost: each.totalCost,
    })),
    files: report.files.map((file) => redactFile(file, names)),
    sources: report.sources.map((source) => redactSource(source, names)),
    pointers: report.pointers.map((each) => ({
      ...each,
      path: names.path(each.path),
      target: names.path(each.target, 'file'),
    })),
    launches: report.launches,
    neverLoaded: neverLoaded && {
      sessions: neverLoaded.sessions,
      cannot: neverLoaded.cannot.map(({ path, cause }) => ({ path: names.path(path), cause })),
      untouched: neverLoaded.untouched.map(({ path, tokens, matches }) => ({
        path: names.path(path),
        tokens,
        matches,
      })),
      atLaunch: neverLoaded.atLaunch.map(({ path, tokens }) => ({ path: names.path(path), tokens })),
    },
    editsWithoutRule: report.editsWithoutRule?.map((rule) => redactMissedRule(rule, names)),
    readsWithoutRule: report.readsWithoutRule?.map((rule) => redactMissedRule(rule, names)),
    compared: report.compared,
    disagreements: report.disagreements.map(({ kind, path, sessionId }) => ({
      kind,
      path: names.path(path),
      sessionId: names.name('session', sessionId),
    })),
    unsent: report.unsent,
    control: redactControl(report, names),
    gaps: report.gaps,
    money: { ...money, models: money.models.map((each) => ({ ...each, model: redactModel(each.model, names) })) },
    sample: sample && { ...sample, notJudged: [] },
    unused: report.unused.map(({ kind, name, path, tokens }) => ({
      kind,
      name: names.name(kind, name),
      path: names.path(path, 'file'),
      tokens,
    })),
    actions: report.actions.map((action) => redactAction(action, names)),
    budget: budget && { ...budget, worst: redactLaunch(budget.worst), latest: redactLaunch(budget.latest) },
  };
}
