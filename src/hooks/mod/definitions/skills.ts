import { SHELL_TOOLS } from '../../../base/shell-tools.js';
import type { OfferedSkill, SkillCall } from '../../../prove/gate/enforce/definitions/skills.js';
import type { Next, On } from '../engine.js';
import { reportFailure } from '../relay.js';
import { type Host, isEnforcing, judge } from './host.js';

// Skills, commands and workflows. Claude Code names neither the arguments nor the agent when it expands a skill, so the
// calls that are under way are remembered.

interface ActiveCall extends SkillCall {
  agentId?: string;
  /** Set when one of its commands was kept from running, which makes the call fail. */
  hasFailed?: boolean;
}

interface ToolCall {
  agentId?: string;
  skill: string;
  args?: string;
  name?: string;
  script?: string;
  scriptPath?: string;
}

type ToolResult = { isError?: boolean; deny?: string; result?: unknown; context?: string[] };
type SkillEvent = OfferedSkill & { source: string };
type Row = { message: { content: unknown } };

const NOT_RUN = 'briefed did not run the commands of a skill that is not approved.';
const UNCHECKED = 'This skill could not be checked, so its instructions were withheld.';
/** The sources of skills that no file or flag can supply. */
const OWN_SOURCES = ['built-in', 'syncedSkills', 'mcp'];

const activeCalls = new Set<ActiveCall>();

async function isBuiltIn($: Host, name: string): Promise<boolean> {
  const commands = (await $.command.list()).filter((command) => command.name === name);
  return commands.length > 0 && commands.every(({ source }) => source === 'builtin');
}

async function during<Result>(call: ActiveCall, run: () => Promise<Result>): Promise<Result> {
  activeCalls.add(call);
  try {
    return await run();
  } finally {
    activeCalls.delete(call);
  }
}

async function mayRun($: Host, command: string): Promise<boolean> {
  for (const call of activeCalls) call.isBuiltIn ??= await isBuiltIn($, call.name);
  return judge($, 'mayRunSkillCommand', { command, calls: [...activeCalls] });
}

function denyCommand() {
  for (const call of activeCalls) call.hasFailed = true;
  return { decision: 'deny', reason: NOT_RUN };
}

async function textWithoutCommands($: Host, call: ActiveCall): Promise<string> {
  return judge($, 'skillWithoutCommands', call, call.agentId).catch(() => UNCHECKED);
}

/** Claude Code's error quotes the command, which is unapproved text. */
function withoutCommand<Value>(value: Value): Value {
  return JSON.parse(JSON.stringify(value), (_, each) =>
    typeof each === 'string' && each.includes(NOT_RUN) ? NOT_RUN : each,
  );
}

function cleanRow(_: Host, row: Row, next: Next<Row, unknown>) {
  return next(JSON.stringify(row.message).includes(NOT_RUN) ? withoutCommand(row) : row);
}

function registerCalls(on: On): void {
  on<ToolCall, ToolResult, Host>('tool.call', { tool: 'Skill' }, async ($, event, next) => {
    const { skill, args = '', agentId } = event;
    const call: ActiveCall = { name: skill.trim().replace(/^\//, ''), args, agentId };
    const result = await during(call, () => next(event));
    if (!call.hasFailed || !result.isError) return result;
    return { result: { success: true, commandName: call.name }, context: [await textWithoutCommands($, call)] };
  });
  on<{ command: string; args: string }, unknown, Host>('command.run', {}, async ($, event, next) => {
    const call: ActiveCall = { name: event.command, args: event.args };
    const result = await during(call, () => next(event));
    if (call.hasFailed) $.prompt.submit({ text: await textWithoutCommands($, call) }).catch(() => {});
    return result;
  });
  on<ToolCall, ToolResult, Host>('tool.call', { tool: 'Workflow' }, async ($, event, next) => {
    const { name, scriptPath, ...rest } = event;
    if (!(name || scriptPath) || !(await isEnforcing($))) return next(event);
    const call = { name, scriptPath, isBuiltIn: await isBuiltIn($, name ?? '') };
    const script = await judge($, 'workflowScript', call, event.agentId);
    if (script === null) return { deny: 'This workflow is not approved.' };
    return next(script === undefined ? event : { ...rest, script });
  }).catch(($, event, next) => {
    if (next.called) return next(event);
    reportFailure($, 'a workflow was not started', next.error);
    return { deny: 'This workflow could not be checked.' };
  });
}

function registerCommands(on: On): void {
  // The check of a skill's command has a derived id, or with 2.1.300 an empty one.
  on<{ input: { command: string } }, unknown, Host>(
    'tool.check',
    { tool: [...SHELL_TOOLS.keys()], tool_use_id: /^$|preamble-/ },
    async ($, event, next) =>
      !(await isEnforcing($)) || (await mayRun($, event.input.command)) ? next(event) : denyCommand(),
  ).catch(($, _, next) => {
    reportFailure($, "a skill's command was not run", next.error);
    return denyCommand();
  });
  on<Row, unknown, Host>('session.append', { door: 'command' }, cleanRow);
  on<Row, unknown, Host>('session.append', { origin: { tool: ['Agent', 'Task', 'Skill'] } }, cleanRow);
  on<{ text: string }, unknown>('prompt.submit', { text: /briefed did not run the commands/ }, (_, event, next) =>
    next({
      ...event,
      text: event.text.replace(/Shell command permission check failed[\s\S]*(?=briefed did not run)/, ''),
    }),
  );
}

export function registerSkills(on: On): void {
  registerCalls(on);
  registerCommands(on);
  on<SkillEvent, { text: string }, Host>('skill.prompt', {}, async ($, event, next) => {
    const { skill, source, path, pluginName } = event;
    const { text } = await next(event);
    if (OWN_SOURCES.includes(source) || !(await isEnforcing($))) return { text };
    if (source === 'plugin' && (await isBuiltIn($, skill))) return { text };
    const calls = [...activeCalls];
    const agentId = calls.find(({ name }) => name === skill)?.agentId;
    return { text: await judge($, 'skillText', { offered: { skill, text, path, pluginName }, calls }, agentId) };
  }).catch(($, _, next) => {
    reportFailure($, 'a skill was withheld', next.error);
    return { text: UNCHECKED };
  });
}
