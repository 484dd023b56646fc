import { mayForbid } from '../base/config/unparsed.js';
import { causeOf } from '../base/errors.js';
import { findWorktreeRoot } from '../base/git/project-identity.js';
import { HostFiles } from '../loader/host-files.js';
import type { HookCall } from '../observe/sessions/hook-call.js';
import { nonEmptyString } from '../observe/sessions/hook-event.js';
import { HookProject, loaderBundle, startFolderArgument } from '../observe/sessions/hook-project.js';
import { checkForbid } from './forbid/forbid.js';
import { type ForbidConfigFile, ForbidScope, withCommandPatterns } from './forbid/scope.js';
import type { KeepGate } from './gate.js';
import type * as LoaderExports from './loader-exports.js';
import { deliverAfterScript, deliverBeforeChange } from './on-change.js';
import { deliverAfterCompaction, deliverToSubagent, recordResume } from './on-start.js';
import type { HookReply } from './reply.js';
import type { KeepRoute } from './route.js';
import type { KeepRun, KeepSettings } from './settings.js';
import type { ToolCall } from './tool-call.js';
import { currentHookProject } from './worktree.js';

// keep's answer to one event, by either route. It enforces `forbid`, and delivers the rules that the model lacks.

/** Reads a configuration with a function of the loader's bundle, unless the cache has the result. */
function cachedConfig<T>(
  project: HookProject,
  key: string[],
  read: (bundle: typeof LoaderExports, files: HostFiles) => T,
): T {
  return project.cached(key, ({ host }) => ({ head: read(loaderBundle(), new HostFiles(host)), body: null })).head;
}

function settingsOf(project: HookProject): KeepSettings {
  const root = findWorktreeRoot(project.cwd) ?? project.cwd;
  return cachedConfig(project, ['settings', root], (bundle, files) =>
    bundle.readKeepSettings(files, project.cwd, root),
  );
}

/** A worktree lacks a configuration that is not committed, so the starting folder's is used in its place. */
function currentSettings(call: HookCall, project: HookProject): KeepSettings {
  const own = settingsOf(project);
  const started = new HookProject(call);
  return own.exists || started.cwd === project.cwd ? own : { ...settingsOf(started), root: own.root };
}

/** The bans are those of the folder that the session started in, whichever worktree it has entered since. */
function forbidRefusal(call: HookCall, tool: ToolCall): string | undefined {
  const project = new HookProject(call);
  const read = (folder: string): ForbidConfigFile =>
    cachedConfig(project, ['config', folder], (bundle, files) =>
      withCommandPatterns(bundle.readProjectConfig(files, folder), call.home),
    );
  const scope = new ForbidScope(new HostFiles(project.machine.host), project.cwd, read, call.via === 'project');
  return checkForbid(scope, tool, call.home);
}

/** After a crash, a tool call is allowed only if no configuration file mentions `forbid`. */
export function refusalAfterCrash(cause: string, cwd = '.'): string | undefined {
  if (!mayForbid([startFolderArgument() ?? cwd, cwd])) return undefined;
  return `Nothing was run or changed: "forbid" cannot be checked, as briefed failed (${cause}). Tell the user to run briefed doctor.`;
}

/** Never throws. After a failure, `error` is set and the reply says what the user and the model must know. */
export function answerKeepEvent(call: HookCall, route: KeepRoute, gate: KeepGate): HookReply & { error?: unknown } {
  const { hook_event_name: event, source, tool_name, tool_input, cwd } = call.payload;
  let hasPassedForbid = false;
  let settingsProblem: string | undefined;

  function prepare(): KeepRun {
    const project = currentHookProject(call);
    const settings = currentSettings(call, project);
    settingsProblem = settings.problem;
    return {
      call,
      project,
      settings,
      route,
      gate: (files) => gate.filter(call, project, files),
      lacksApproval: (file) => gate.lacksApproval(call, project, file),
      signedRuleFinder: (files) => gate.signedRuleFinder?.(call, project, files),
    };
  }

  function answerEvent(): HookReply {
    if (event === 'SessionStart' && source === 'compact') return deliverAfterCompaction(call, route, prepare);
    if (event === 'SessionStart') return source === 'resume' || source === 'fork' ? recordResume(call) : {};
    const run = prepare();
    if (event === 'SubagentStart') return run.settings.keep.subagents ? deliverToSubagent(run) : {};
    const tool = { tool: String(tool_name), input: tool_input, cwd: nonEmptyString(cwd) ?? run.project.cwd };
    if (event === 'PostToolUse' || event === 'PostToolUseFailure') return deliverAfterScript(run, tool);
    if (event !== 'PreToolUse') return {};
    const refusal = forbidRefusal(call, tool);
    if (refusal) return { refusal };
    hasPassedForbid = true;
    return deliverBeforeChange(run, tool);
  }

  try {
    const answer = answerEvent();
    return { ...answer, notices: [settingsProblem, ...(answer.notices ?? [])] };
  } catch (error) {
    const cause = causeOf(error);
    const notice = `keep failed (${cause}), so rules may be missing from this session. Run briefed doctor.`;
    const isUncheckedCall = event === 'PreToolUse' && !hasPassedForbid;
    const refusal = isUncheckedCall ? refusalAfterCrash(cause, nonEmptyString(cwd)) : undefined;
    return { refusal, notices: [notice], error };
  }
}
