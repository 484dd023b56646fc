import * as v from 'valibot';

/** For each setting, its values from the loosest to the strictest. */
const VALUES = {
  gate: ['warn', 'enforce', 'block'],
  unsigned: ['allow', 'refuse'],
  pending: ['allow', 'refuse'],
  user: ['allow', 'approve'],
  local: ['allow', 'approve'],
  memory: ['allow', 'refuse'],
  plugins: ['allow', 'pin'],
  nested: ['approve', 'alarm'],
  override: ['allow', 'refuse'],
} as const;

const DESCRIPTIONS: Record<keyof Policy, string> = {
  gate: 'The least strict mode that an installed gate runs in. Without the mod, "enforce" acts as "block".',
  unsigned: 'Whether a manifest without a valid signature authorises the files that it lists.',
  pending: "Whether a branch's own unsigned manifest lets its edits load, as pending review.",
  user: "Whether the user's own instructions load freely, or must be in the user's manifest.",
  local: 'Whether CLAUDE.local.md at launch and settings.local.json load freely, or need approval.',
  memory: 'Whether auto memory may load.',
  plugins: 'Whether installed plugins load freely, or a manifest must pin each by its version and hash.',
  nested: '"alarm" makes every nested_traversal load a violation, approved or not.',
  override: 'Whether "briefed override" opens the gate.',
};

export type Policy = { [Key in keyof typeof VALUES]: (typeof VALUES)[Key][number] };

const DEFAULTS: Policy = {
  gate: 'warn',
  unsigned: 'refuse',
  pending: 'refuse',
  user: 'allow',
  local: 'approve',
  memory: 'allow',
  plugins: 'allow',
  nested: 'approve',
  override: 'allow',
};

const KEYS = Object.keys(VALUES) as (keyof Policy)[];

const SETTINGS = Object.fromEntries(
  KEYS.map((key) => [key, v.optional(v.pipe(v.picklist(VALUES[key]), v.description(DESCRIPTIONS[key])))]),
);

export const policySchema = v.strictObject(SETTINGS) as unknown as v.GenericSchema<Partial<Policy>>;

const projectPattern = v.pipe(
  v.string(),
  v.trim(),
  v.maxLength(1000),
  v.regex(/^!?[^!~.\s]/, 'Expected a pattern such as "github.com/acme/sandbox-*", or a folder\'s absolute path'),
);

/** The policy of an organisation or a machine. Unlike a repository's, it can put projects out of the audit's scope. */
export const machinePolicySchema = v.strictObject({
  ...SETTINGS,
  outOfScope: v.optional(v.pipe(v.array(projectPattern), v.maxLength(1000))),
}) as unknown as v.GenericSchema<MachinePolicy>;

export type MachinePolicy = Partial<Policy> & { outOfScope?: string[] };

/** The organisation's patterns if it governs the machine, and otherwise the user's. Absent if there are none. */
export function effectiveScope(
  managed: MachinePolicy | undefined,
  user: MachinePolicy = {},
): { outOfScope?: string[] } {
  const { outOfScope = [] } = managed ?? user;
  return outOfScope.length > 0 ? { outOfScope } : {};
}

/** For each setting, the stricter value of the two policies. */
export function tightenPolicy<T extends Partial<Policy>>(policy: T, other: Partial<Policy> = {}): T {
  const rank = (key: keyof Policy, value: unknown): number => (VALUES[key] as readonly unknown[]).indexOf(value);
  return Object.fromEntries(
    KEYS.map((key) => [key, rank(key, other[key]) > rank(key, policy[key]) ? other[key] : policy[key]]),
  ) as T;
}

/** If the organisation has a policy, the user can only tighten it, and `override` is refused unless it is allowed there. */
export function effectivePolicy(managed: Partial<Policy> | undefined, user: Partial<Policy> = {}): Policy {
  if (managed) return tightenPolicy({ ...DEFAULTS, override: 'refuse', ...managed }, user);
  return Object.fromEntries(KEYS.map((key) => [key, user[key] ?? DEFAULTS[key]])) as Policy;
}
