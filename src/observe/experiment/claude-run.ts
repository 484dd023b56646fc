import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { sumBy } from '../../base/collections.js';
import { costOfUsage, type ModelPrice, priceOf } from '../../base/prices.js';
import { POWERSHELL_VARIABLE, SHELL_TOOLS } from '../../base/shell-tools.js';
import type { LaunchContext } from '../../loader/launch-context.js';
import { isObject } from '../../loader/settings/keys.js';
import { HEADLESS_FLAGS, ISOLATION_FLAGS, parseMessage, type StreamMessage } from '../claude-code/conversation.js';
import { type ChildOutcome, runChild } from './child-process.js';
import { isPermitted, offeredTools, permissionRules } from './permissions.js';
import { type RunCopy, withCopyPaths } from './run-copy.js';
import { memoryIn } from './snapshot.js';

const TOKEN_FIELDS = ['inputTokens', 'cacheCreationInputTokens', 'cacheReadInputTokens', 'outputTokens'];
/** The model whose price is used for one that has no list price. */
export const STAND_IN_MODEL = 'claude-opus-5';
const REFUSAL = 'This is not permitted here. Work only on the files in the project folder.';

/** How Claude Code is run. It is the same for every run of an experiment. */
export interface RunOptions {
  program: string;
  task: string;
  /** The tools that the user has allowed, beyond reading and editing the copy. */
  allow: string[];
  hooks: boolean;
  timeoutMs: number;
}

export interface ClaudeRun {
  /** In US dollars, as Claude Code reports it. */
  cost: number;
  tokens: number;
  turns: number;
  /** How many tool calls were refused. */
  denied: number;
  isOverBudget: boolean;
  /** Why the run did not finish, if it did not. */
  error?: string;
}

/** The folder in which Claude Code saves each request of a run. */
export function requestsIn({ folder }: RunCopy): string {
  return join(folder, 'requests');
}

function writeSettings(context: LaunchContext, copy: RunCopy, { allow, hooks }: RunOptions): string {
  // Managed settings outrank these, so memory is switched off if they keep it in the user's own folder.
  const hasManagedMemory = context.settings.some(({ layer, data }) => layer === 'managed' && data.autoMemoryDirectory);
  const shells = allow.flatMap((tool) => SHELL_TOOLS.get(tool)?.shell ?? []);
  const settings = {
    ...(!hooks && { disableAllHooks: true }),
    ...(shells.length === 0 && { disableSkillShellExecution: true }),
    permissions: permissionRules(context),
    claudeMdExcludes: copy.excludes,
    autoMemoryDirectory: memoryIn(copy.folder),
    autoDreamEnabled: false,
    // A repository could otherwise have the user's older transcripts deleted.
    cleanupPeriodDays: 36_500,
    env: {
      OTEL_LOG_RAW_API_BODIES: `file:${requestsIn(copy)}`,
      // The check must not start while a subagent is still at work.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // An update between two runs would change more than the text.
      DISABLE_AUTOUPDATER: '1',
      ...(shells.includes('powershell') && { [POWERSHELL_VARIABLE]: '1' }),
      ...(hasManagedMemory && { CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }),
    },
  };
  const path = join(copy.folder, 'settings.json');
  writeFileSync(path, JSON.stringify(settings));
  return path;
}

function errorOf(result: StreamMessage | undefined, outcome: ChildOutcome): string | undefined {
  if (outcome.startError) return `Claude Code could not be started (${outcome.startError}).`;
  if (!result && outcome.timedOut) return 'Claude Code did not finish in time. Raise --timeout.';
  if (!result) return `Claude Code ended without an answer. ${outcome.stderr}`.trim();
  if (result.is_error) return `Claude Code failed: ${result.result ?? result.subtype}`;
  // A hook that blocks the prompt or ends the turn gives a result that is marked as a success.
  const wasStopped = result.num_turns === 0 || /hook/.test(String(result.terminal_reason));
  return wasStopped ? `Claude Code did not carry out the task: ${result.result || result.terminal_reason}` : undefined;
}

/** A run that is killed reports no cost, so its responses are priced in order to count towards `--max-cost`. */
function costOfResponse({ model, usage }: StreamMessage): number {
  const count = (field: string): number => (isObject(usage) && Number(usage[field])) || 0;
  const tokens = {
    input: count('input_tokens'),
    cacheWrite: count('cache_creation_input_tokens'),
    cacheRead: count('cache_read_input_tokens'),
    output: count('output_tokens'),
  };
  return costOfUsage(tokens, priceOf(String(model)) ?? (priceOf(STAND_IN_MODEL) as ModelPrice));
}

/** Gives the task to Claude Code in a copy, and answers its requests for permission. */
export async function runClaude(
  context: LaunchContext,
  copy: RunCopy,
  options: RunOptions,
  { session, budget, signal }: { session: string; budget?: number; signal: AbortSignal },
): Promise<ClaudeRun> {
  const { model } = context.options;
  const args = [
    ...HEADLESS_FLAGS,
    ...ISOLATION_FLAGS,
    ...['--session-id', session, '--settings', writeSettings(context, copy, options)],
    ...['--tools', offeredTools(options.allow).join(',')],
    ...['--permission-mode', 'acceptEdits', '--permission-prompt-tool', 'stdio'],
    ...copy.pluginDirs.map((folder) => `--plugin-dir=${folder}`),
    ...(model ? [`--model=${model}`] : []),
    ...(budget === undefined ? [] : [`--max-budget-usd=${budget}`]),
  ];
  const temporary = join(copy.folder, 'tmp');
  mkdirSync(temporary);
  const env = { ...copy.env, CLAUDE_CODE_TMPDIR: temporary };
  let result: StreamMessage | undefined;
  // A response is repeated for each of its blocks.
  const responses = new Map<unknown, StreamMessage>();

  const answer = (request: Record<string, unknown>): Record<string, unknown> => {
    const input = isObject(request.input) ? request.input : {};
    const permitted = isPermitted(context, copy, options.allow, { tool: String(request.tool_name), input });
    return permitted ? { behavior: 'allow', updatedInput: input } : { behavior: 'deny', message: REFUSAL };
  };
  const childOptions = { cwd: copy.cwd, env, timeoutMs: options.timeoutMs, signal };
  const outcome = await runChild(options.program, args, childOptions, ({ stdin, stdout }) => {
    const send = (message: unknown): boolean => stdin.write(`${JSON.stringify(message)}\n`);
    createInterface({ input: stdout }).on('line', (line) => {
      const message = parseMessage(line);
      if (message.type === 'control_request' && isObject(message.request)) {
        const response = { subtype: 'success', request_id: message.request_id, response: answer(message.request) };
        send({ type: 'control_response', response });
      } else if (message.type === 'assistant' && isObject(message.message)) {
        responses.set(message.message.id, message.message);
      } else if (message.type === 'result') {
        result = message;
        stdin.end();
      }
    });
    send({ type: 'user', message: { role: 'user', content: withCopyPaths(options.task, context.root, copy) } });
  });

  const usages = Object.values(isObject(result?.modelUsage) ? result.modelUsage : {}).filter(isObject);
  return {
    cost: result ? Number(result.total_cost_usd) || 0 : sumBy([...responses.values()], costOfResponse),
    tokens: sumBy(usages, (usage) => sumBy(TOKEN_FIELDS, (field) => Number(usage[field]) || 0)),
    turns: Number(result?.num_turns) || 0,
    denied: Array.isArray(result?.permission_denials) ? result.permission_denials.length : 0,
    isOverBudget: result?.subtype === 'error_max_budget_usd',
    error: errorOf(result, outcome),
  };
}
