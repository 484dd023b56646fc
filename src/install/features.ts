import { type BriefedHook, DELIVERY_HOOK_COUNTS, PROJECT_DIR, SEND_FLAG } from '../base/hook-entry.js';
import { STANDBY_ARGUMENTS } from '../base/mod-options.js';
import { FOREGROUND_SHELL_TOOLS, SHELL_TOOLS } from '../base/shell-tools.js';

export interface HookSpec {
  event: string;
  matcher?: string;
  /** The name of a file in dist/hooks. */
  bundle: string;
  /** These come after the arguments that every entry has, such as `--via` and `--data`. */
  args?: string[];
  /** Other fields of the entry in Claude Code's settings. */
  fields?: { async?: true; timeout?: number; onFailure?: 'block' };
  /** True if every run appends to the spool. `doctor` then checks that its test event arrives there. */
  writesToSpool?: true;
  /** True if the entry does nothing while the mod runs. */
  isStandby?: true;
}

interface Feature {
  /** `value` is the value of the feature's flag, or `on` for a flag without a value. */
  hooks(value: string): HookSpec[];
  /** The value that the feature was installed with. Undefined if these hooks do not include the feature. */
  installedValue(hooks: BriefedHook[]): string | undefined;
}

function keepHook(event: string, matcher: string | undefined, ...args: string[]): HookSpec {
  return { event, matcher, bundle: 'keep.cjs', args: ['--cwd', PROJECT_DIR, ...args] };
}

function keepHookParts(event: string, matcher: string | undefined, length: number): HookSpec[] {
  return Array.from({ length }, (_, index) => keepHook(event, matcher, '--part', String(index + 1)));
}

/** The same hook with a matcher that has no shell tool but Bash, as earlier versions of briefed wrote it. */
export function forBashOnly(spec: HookSpec): HookSpec {
  const tools = spec.matcher?.split('|').filter((tool) => tool === 'Bash' || !SHELL_TOOLS.has(tool));
  return { ...spec, matcher: tools?.join('|') };
}

const REFUSABLE_EVENTS = ['UserPromptSubmit', 'PreToolUse', 'PreCompact'];

const FEATURES = {
  record: {
    hooks: () => [
      { event: 'InstructionsLoaded', bundle: 'record.cjs', writesToSpool: true },
      // This records compactions. A SessionStart hook for startup would open the launch gap, and the command line of a
      // PreCompact or PostCompact hook would reach the model (docs/loader/hooks.md).
      { event: 'SessionStart', matcher: 'compact', bundle: 'record.cjs', writesToSpool: true },
      { event: 'Stop', bundle: 'capture.cjs', fields: { async: true }, writesToSpool: true },
      { event: 'SubagentStop', bundle: 'capture.cjs', fields: { async: true }, writesToSpool: true },
      { event: 'SessionEnd', bundle: 'capture.cjs', fields: { timeout: 10 }, writesToSpool: true },
    ],
    // Recording is always installed.
    installedValue: () => 'on',
  },
  keep: {
    hooks: () => [
      keepHook('PreToolUse', ['Write', 'Edit', 'MultiEdit', 'NotebookEdit', ...SHELL_TOOLS.keys()].join('|')),
      keepHook('PostToolUse', FOREGROUND_SHELL_TOOLS.join('|')),
      keepHook('PostToolUseFailure', FOREGROUND_SHELL_TOOLS.join('|')),
      keepHook('SessionStart', 'resume|fork'),
      ...keepHookParts('SessionStart', 'compact', DELIVERY_HOOK_COUNTS.compaction),
      ...keepHookParts('SubagentStart', undefined, DELIVERY_HOOK_COUNTS.subagent),
    ],
    installedValue: (hooks) => (hooks.some(({ bundle }) => bundle === 'keep.cjs') ? 'on' : undefined),
  },
  gate: {
    hooks: (mode) =>
      ['SessionStart', ...REFUSABLE_EVENTS, 'Stop', 'SubagentStop'].map((event) => ({
        event,
        bundle: 'gate.cjs',
        args: ['--cwd', PROJECT_DIR, '--mode', mode],
        fields: mode !== 'warn' && REFUSABLE_EVENTS.includes(event) ? { onFailure: 'block' } : undefined,
      })),
    installedValue: (hooks) => {
      const { args } = hooks.find(({ bundle }) => bundle === 'gate.cjs') ?? {};
      return args && (['warn', 'enforce'].find((mode) => mode === args[args.indexOf('--mode') + 1]) ?? 'block');
    },
  },
  mod: {
    hooks: () => [],
    installedValue: (hooks) => (hooks.some(({ isStandby }) => isStandby) ? 'on' : undefined),
  },
  collector: {
    hooks: () => [],
    installedValue: (hooks) => (hooks.some(({ args }) => args.includes(SEND_FLAG)) ? 'on' : undefined),
  },
} satisfies Record<string, Feature>;

export type HookFeatures = Partial<Record<keyof typeof FEATURES, string>>;

const FEATURE_LIST = Object.entries(FEATURES) as [keyof HookFeatures, Feature][];

/** The requested features, together with those that are already installed. */
export function resolveFeatures(installed: BriefedHook[], requested: HookFeatures = {}): HookFeatures {
  const values = FEATURE_LIST.map(([name, feature]) => [name, requested[name] ?? feature.installedValue(installed)]);
  return Object.fromEntries(values.filter(([, value]) => value !== undefined));
}

/** Whether any of the features runs through the mod where the mod can load. */
export function canUseMod({ keep, gate }: HookFeatures): boolean {
  return keep !== undefined || gate === 'enforce';
}

export type RemovableFeature = 'keep' | 'gate';

export function hasAnyFeature(hooks: BriefedHook[], features: RemovableFeature[]): boolean {
  return features.some((name) => FEATURES[name].installedValue(hooks) !== undefined);
}

/** The mod goes with the last feature that uses it. */
export function withoutFeatures(features: HookFeatures, removed: RemovableFeature[]): HookFeatures {
  const rest = { ...features };
  for (const name of removed) delete rest[name];
  if (!canUseMod(rest)) delete rest.mod;
  return rest;
}

/** Beside the mod, the hooks for its work are standby entries, and nothing runs for each loaded file. */
function besideMod(specs: HookSpec[], { gate }: HookFeatures): HookSpec[] {
  const standsBy = ({ bundle }: HookSpec): boolean =>
    bundle === 'keep.cjs' || (bundle === 'gate.cjs' && gate === 'enforce');
  // One entry checks at each prompt that the mod runs. Under `enforce`, the gate's does.
  return [...specs, ...(gate === 'enforce' ? [] : [keepHook('UserPromptSubmit', undefined)])]
    .filter(({ event }) => event !== 'InstructionsLoaded')
    .map((spec) =>
      standsBy(spec) ? { ...spec, args: [...(spec.args ?? []), ...STANDBY_ARGUMENTS], isStandby: true } : spec,
    );
}

export function hookSpecsFor(features: HookFeatures): HookSpec[] {
  const usual = FEATURE_LIST.flatMap(([name, { hooks }]) => (features[name] ? hooks(features[name]) : []));
  const specs = features.mod ? besideMod(usual, features) : usual;
  return features.collector ? specs.map((spec) => ({ ...spec, args: [...(spec.args ?? []), SEND_FLAG] })) : specs;
}
