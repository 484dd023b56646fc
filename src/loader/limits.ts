import type { Tokenizer } from '../base/tokens/estimate.js';
import { tokenizerOf } from '../base/tokens/tokenizer.js';
import { isSwitchOn, type SettingValue } from './settings/switches.js';

/** A larger instruction file is skipped whole. */
export const MAX_FILE_BYTES = 4 * 1024 * 1024;
export const MAX_IMPORT_HOPS = 4;

/** The limits that depend on the model that the session uses. */
export interface ModelLimits {
  tokenizer: Tokenizer;
  /** The context window, in tokens. */
  window: number;
  /** The tokens of Claude Code's own prompt, tools, skills and agents in the first request of an empty project. */
  builtIn: number;
  /** The most characters of one on-demand file that reach the model. */
  onDemandFile: number;
  /** The context window in characters. Claude Code counts 3 or 4 characters for a token, depending on the tokenizer. */
  windowCharacters: number;
}

/** Claude Code has the PowerShell tool in place of the Bash tool on Windows without Git Bash. */
export type ShellTool = 'Bash' | 'PowerShell';

/** Older models get a longer prompt and longer tool descriptions. docs/tokens.md says how these figures are measured. */
const BUILT_IN_TOKENS = {
  Bash: { current: 19_000, longPrompt: 31_000, olderTokenizer: 23_000 },
  PowerShell: { current: 21_000, longPrompt: 31_000, olderTokenizer: 22_000 },
};

function builtInTokens(model: string | undefined, tokenizer: Tokenizer, shellTool: ShellTool): number {
  const { current, longPrompt, olderTokenizer } = BUILT_IN_TOKENS[shellTool];
  if (tokenizer === 'v3') return olderTokenizer;
  return /(?:opus-4-7|sonnet-5)(?![-.]?\d{1,2}\b)/i.test(model ?? '') ? longPrompt : current;
}

export function modelLimits(
  model: string | undefined,
  largeWindowOff: boolean,
  customWindow?: number,
  shellTool: ShellTool = 'Bash',
): ModelLimits {
  const tokenizer = tokenizerOf(model);
  const large = !largeWindowOff && (tokenizer === 'v47' || /\[1m\]$/i.test(model ?? ''));
  const window = customWindow ?? (large ? 1_000_000 : 200_000);
  const windowCharacters = window * (tokenizer === 'v47' ? 3 : 4);
  const onDemandFile = Math.max(40_000, windowCharacters / 20);
  return { tokenizer, window, builtIn: builtInTokens(model, tokenizer, shellTool), onDemandFile, windowCharacters };
}

/** The limits of a model, given the environment variables that redefine an alias or the window. */
export function configuredModelLimits(
  chosen: string | undefined,
  variable: (name: string) => SettingValue<string> | undefined,
  shellTool: ShellTool,
): ModelLimits {
  const [, family, suffix = ''] = /^(opus|sonnet|haiku)(\[1m\])?$/i.exec(chosen ?? 'opus') ?? [];
  const pinned = family && variable(`ANTHROPIC_DEFAULT_${family.toUpperCase()}_MODEL`)?.value;
  const model = pinned ? pinned + suffix : chosen;
  const isUnknownModel = model !== undefined && !/claude|opus|sonnet|haiku|^default$/i.test(model);
  const customWindow = isUnknownModel ? Number(variable('CLAUDE_CODE_MAX_CONTEXT_TOKENS')?.value) : 0;
  const largeWindowOff = isSwitchOn(variable('CLAUDE_CODE_DISABLE_1M_CONTEXT'));
  return modelLimits(model, largeWindowOff, customWindow > 0 ? customWindow : undefined, shellTool);
}

/** Every value that `onDemandFile` can have. */
export const ON_DEMAND_FILE_LIMITS = ['opus', 'opus-4-6', 'opus-4-6[1m]'].map(
  (model) => modelLimits(model, false).onDemandFile,
);
