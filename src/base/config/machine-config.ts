import * as v from 'valibot';
import { machinePolicySchema } from './policy.js';

export const MACHINE_CONFIG_NAME = 'config.json';

const dollars = v.pipe(v.number(), v.finite(), v.minValue(0));
const modelPrice = v.strictObject({
  input: dollars,
  cacheWrite5m: dollars,
  cacheWrite1h: dollars,
  cacheRead: dollars,
  output: dollars,
});

/** `config.json` in the data folder or the managed `briefed` folder. Unlike a project's file, it can loosen the policy. */
export const machineConfigSchema = v.strictObject({
  policy: v.optional(machinePolicySchema),
  /** How to get instructions approved, in the organisation's words. It counts only in the managed folder. */
  approvalHelp: v.optional(v.pipe(v.string(), v.trim(), v.nonEmpty(), v.maxLength(1000))),
  /** Sends personal text to the collector too. It counts only in the managed folder. */
  collectPersonalText: v.optional(v.boolean()),
  /** US dollars for a million tokens, by model. They count only in the data folder. */
  prices: v.optional(v.record(v.string(), modelPrice)),
  /** `briefed serve` reads `retainDays` and `outputs`, and only from the data folder. */
  retainDays: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(36_500))),
  outputs: v.optional(
    v.strictObject({
      otlp: v.optional(v.string()),
      webhook: v.optional(v.string()),
      webhookSecret: v.optional(v.string()),
      webhookEvents: v.optional(v.array(v.string())),
      silentDays: v.optional(v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(3650))),
      diffs: v.optional(v.boolean()),
      holdSeconds: v.optional(v.pipe(v.number(), v.integer(), v.minValue(0), v.maxValue(3600))),
    }),
  ),
});

export type MachineConfig = v.InferOutput<typeof machineConfigSchema>;
