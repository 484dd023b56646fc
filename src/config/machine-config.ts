import * as v from 'valibot';
import { POLICY } from './policy.js';

export const MACHINE_CONFIG_NAME = 'config.json';

/** `config.json` in the data folder, and in `briefed/` in the managed folder. Only these may loosen or name anything. */
export const MACHINE_CONFIG = v.strictObject({
  policy: v.optional(POLICY),
});

export type MachineConfig = v.InferOutput<typeof MACHINE_CONFIG>;
