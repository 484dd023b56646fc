import * as v from 'valibot';

const fileList = v.array(v.pipe(v.string(), v.minLength(1)));

/** The `keep` section of `.claude/briefed.json`. It takes effect after `briefed init --keep`. */
export const keepSchema = v.partial(
  v.strictObject({
    budget: v.pipe(
      v.number(),
      v.integer(),
      v.minValue(0),
      v.description('The most tokens to restore after one compaction, or to give one subagent. The default is 12,000.'),
    ),
    always: v.pipe(fileList, v.description('Files to send after every compaction, even if they never loaded.')),
    beforeChange: v.pipe(
      v.picklist(['refuse', 'advise', 'off']),
      v.description(
        'What to do when a file is about to change without its rules: refuse once and send the rules (the default), attach them, or do nothing.',
      ),
    ),
    afterScripts: v.pipe(
      v.picklist(['interpreters', 'all', 'off']),
      v.description(
        'When to ask git what a command changed: after an interpreter, script or patch (the default), after every command whose changes are unknown, or never.',
      ),
    ),
    subagents: v.pipe(
      v.union([fileList, v.record(v.string(), fileList)]),
      v.description('Files for the Explore and Plan subagents, or files for each type of subagent.'),
    ),
  }),
);

export type KeepConfig = v.InferOutput<typeof keepSchema>;

/** What `doctor` needs to know about a project's `keep` and `forbid` sections. */
export interface KeepReview {
  overflow?: KeepOverflow;
  path: string;
  /** True if the sections ask for something that needs `briefed init --keep`. */
  needsKeep: boolean;
  /** Why the configuration file cannot be read. */
  fault?: string;
  /** True if that error may hide a `forbid` entry, so that every change and command is refused. */
  refusesAll: boolean;
  /** A message for each file that `keep` names but cannot send. */
  unsendable: string[];
}

/** A delivery by keep from which the budget left files out. */
export interface KeepOverflow {
  at: string;
  leftOut: number;
  /** The budget that would have held every file. */
  neededTokens: number;
}
