import { existsSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { causeOf } from '../config/errors.js';
import { attempt, realPathOf } from '../keep/forbid/disk.js';
import { fileOf, refusalOf, type ToolCall } from '../keep/forbid/forbid.js';
import type { Setup } from '../keep/setup.js';
import { textIn } from '../witness/event.js';
import { worktreeOf } from '../witness/place.js';
import { argument, type HookCall, hookCall } from './call.js';
import { afterScript, beforeChange } from './keep-change.js';
import { afterCompaction, atSubagentStart, noteResume } from './keep-parts.js';
import { HookProject } from './project.js';
import { type Reply, reply } from './reply.js';

function setupIn(project: HookProject): Setup {
  const root = worktreeOf(project.cwd) ?? project.cwd;
  return project.ask(['setup', root], ({ host }) => {
    const { Files, setupOf } = project.heavy;
    return { head: setupOf(new Files(host), project.cwd, root), body: null };
  }).head;
}

/** A guard that cannot be evaluated refuses, but for the edit that would mend it. */
function forbidden({ forbid, path, root, problem }: Setup, tool: ToolCall, home: string): string | undefined {
  const unknown = (cause: string): string =>
    `Nothing was run or changed: "forbid" cannot be checked. ${cause} Tell the user.`;
  if (!forbid) {
    const file = fileOf(tool, home);
    return file !== undefined && realPathOf(file) === realPathOf(path) ? undefined : unknown(problem ?? '');
  }
  try {
    return refusalOf(forbid, tool, { root, home });
  } catch (error) {
    return unknown(`briefed failed (${causeOf(error)}).`);
  }
}

function mayForbid(path: string): boolean {
  if (!existsSync(path)) return false;
  // Opening a FIFO would wait for ever.
  const text = attempt(() => (statSync(path).isFile() ? readFileSync(path, 'utf8') : undefined));
  return text === undefined || /forbid/i.test(text.replaceAll('\0', ''));
}

/** When even the configuration cannot be had, only a project that names no `forbid` may go on. */
function refusalAfterCrash(cause: string, usual = '.'): string | undefined {
  const given = argument('cwd');
  const cwd = given && !given.startsWith('${') ? given : usual;
  const isGuarded = [cwd, worktreeOf(cwd) ?? cwd].some((folder) => mayForbid(join(folder, '.claude', 'briefed.json')));
  return isGuarded
    ? `Nothing was run or changed: "forbid" cannot be checked, as briefed failed (${cause}). Tell the user to run briefed doctor.`
    : undefined;
}

class Keeper {
  /** True once `forbid` has let the call pass. */
  isChecked = false;
  problem: string | undefined;

  constructor(private readonly call: HookCall) {}

  answer(): Reply {
    const { call } = this;
    const { hook_event_name: event, source, tool_name, tool_input, cwd } = call.payload;
    if (event === 'SessionStart' && source !== 'compact')
      return source === 'resume' || source === 'fork' ? noteResume(call) : {};
    if (event === 'SessionStart') return afterCompaction(call, (project) => this.setup(project));

    const project = new HookProject(call);
    const setup = this.setup(project);
    if (event === 'SubagentStart') return setup.keep.subagents ? atSubagentStart(call, project, setup) : {};
    const tool = { tool: String(tool_name), input: tool_input, cwd: textIn(cwd) ?? project.cwd };
    if (event === 'PostToolUse') return afterScript(call, project, setup, tool);
    if (event !== 'PreToolUse') return {};
    const refusal = forbidden(setup, tool, call.home);
    this.isChecked = true;
    return refusal ? { refusal } : beforeChange(call, project, setup, tool);
  }

  private setup(project: HookProject): Setup {
    const setup = setupIn(project);
    this.problem = setup.problem;
    return setup;
  }
}

function run(call: HookCall): void {
  const keeper = new Keeper(call);
  try {
    const answer = keeper.answer();
    reply(call, { ...answer, notices: [keeper.problem, ...(answer.notices ?? [])] });
  } catch (error) {
    const cause = causeOf(error);
    const notice = `keep failed (${cause}), so rules may be missing from this session. Run briefed doctor.`;
    const isOpen = !keeper.isChecked && call.payload.hook_event_name === 'PreToolUse';
    const refusal = isOpen ? refusalAfterCrash(cause, textIn(call.payload.cwd)) : undefined;
    reply(call, { refusal, notices: [notice] });
  }
}

try {
  run(hookCall());
} catch (error) {
  // Not even the event is known. Of those that keep answers, this code stops only a tool call.
  const refusal = refusalAfterCrash(causeOf(error));
  process.exitCode = refusal ? 2 : 1;
  writeSync(2, `briefed: ${refusal ?? `keep failed (${causeOf(error)}). Run briefed doctor.`}\n`);
}
