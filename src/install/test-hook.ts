import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isExecutableFile, readTextFile, removePath } from '../base/disk.js';
import { causeOf } from '../base/errors.js';
import { findOnPath } from '../base/find-on-path.js';
import { defaultDataDir } from '../base/folders.js';
import { EMPTY_ENVIRONMENT, hasUnknownShell, PROJECT_DIR, PROJECT_LAUNCHER } from '../base/hook-entry.js';
import { OLDEST_NODE } from '../base/node-runtime.js';
import { orUndefined } from '../base/or-undefined.js';
import { isInside } from '../base/paths.js';
import type { LaunchContext } from '../loader/launch-context.js';
import type { SettingsLayer } from '../loader/settings/read.js';
import { effectiveVariable } from '../loader/settings/switches.js';
import { type HookBundles, isCopyOf } from './bundles.js';
import type { InstalledHook } from './hook-list.js';
import { hasCurrentLauncher, resolveHookScript } from './launchers.js';
import { managedHooksDataDir, managedHooksHome } from './managed-folders.js';
import { type DoctorProblem, doctorError } from './problems.js';
import { visibleSettings } from './targets.js';

export const TIMEOUT_MS = 15_000;

export interface HookTest {
  context: LaunchContext;
  /** The data folder that briefed's commands read. */
  data: string;
  bundles: HookBundles;
  layer: SettingsLayer;
  initCommand: string;
  /** All hooks of a file share a session id, because the hooks of one of keep's deliveries wait for the first of them. */
  session: string;
}

/** Runs a hook as Claude Code would, with a made-up event. Returns undefined if the hook works. */
export function testHook(test: HookTest, hook: InstalledHook, writesToSpool: boolean): DoctorProblem | undefined {
  const { context, initCommand } = test;
  const script = resolveHookScript(hook, context);
  if (hook.via === 'managed' && test.layer !== 'managed') {
    const message = 'A managed entry is outside managed settings, so it was not run.';
    return doctorError('hook-untried', script, message, 'Remove it from those settings.');
  }
  const node = findNode(context, hook.command);
  if (!node) {
    const message = `${hook.command} ${isAbsolute(hook.command) ? 'does not exist' : "is not on the hooks' PATH"}.`;
    return doctorError('node-missing', undefined, message, `Put Node on the PATH, and run ${initCommand}.`);
  }
  const spool = writesToSpool ? join(hookDataDir(context, hook), 'spool') : undefined;
  return (
    installationProblem(test, hook, script) ??
    untrustedCodeProblem(test, hook, script, node) ??
    (spool ? spoolProblem(spool) : undefined) ??
    resultProblem(runHook(test, hook, script, node), { script, node, initCommand, writesToSpool })
  );
}

/** The Node to test with. The PATH that a session has, which a project can set, must lead to a Node too. */
function findNode(context: LaunchContext, command: string): string | undefined {
  if (isAbsolute(command)) return isExecutableFile(command) ? command : undefined;
  const sessionPath = effectiveVariable(visibleSettings(context), context.machine.env, 'PATH')?.value;
  return findOnPath(command, sessionPath) && findOnPath(command, hookEnvironment(context).PATH);
}

function installationProblem(test: HookTest, hook: InstalledHook, script: string): DoctorProblem | undefined {
  const { context, data, initCommand } = test;
  const launcher = join(context.cwd, PROJECT_LAUNCHER);
  if (hook.launcher && !existsSync(launcher))
    return doctorError('bundle-missing', launcher, 'This file is missing.', `Run ${initCommand}, and commit the file.`);
  const reinstall = hook.via === 'project' ? 'npm install' : initCommand;
  if (!existsSync(script)) return doctorError('bundle-missing', script, 'This file is missing.', `Run ${reinstall}.`);
  const hookData = hookDataDir(context, hook);
  // Managed hooks may use another data folder, because briefed's commands also read their spool.
  if (hookData === data || hook.via === 'managed') return undefined;
  const message = `The hooks write to ${hookData}, but briefed reads ${data}.`;
  const remedy = hook.data ? `Set BRIEFED_HOME to ${hookData}, or run ${initCommand}.` : 'Unset BRIEFED_HOME.';
  return doctorError('data-elsewhere', undefined, message, remedy);
}

/** A repository can imitate one of briefed's entries, and `doctor` must never run a repository's code. */
function untrustedCodeProblem(
  { context, bundles, initCommand }: HookTest,
  hook: InstalledHook,
  script: string,
  node: string,
): DoctorProblem | undefined {
  const notRun = (path: string, reason: string, remedy = `Run ${initCommand}.`): DoctorProblem =>
    doctorError('hook-untried', path, `${reason}, so the hook was not run.`, remedy);
  if (isInProject(context, node)) return notRun(node, 'This Node is inside the project');
  if (hasUnknownShell(hook)) return notRun(script, 'Its entry has a shell script that this briefed does not write');
  if (hook.via === 'project' && !isCopyOf(bundles, dirname(script))) {
    const remedy = 'Run doctor with the briefed that they belong to, such as node_modules/.bin/briefed.';
    return notRun(dirname(script), 'These bundles differ from those of the running briefed', remedy);
  }
  if (hook.launcher && !hasCurrentLauncher(context, bundles))
    return notRun(
      join(context.cwd, PROJECT_LAUNCHER),
      'This file differs from the one that the running briefed writes',
    );
  return undefined;
}

function hookDataDir({ home, configDir, machine }: LaunchContext, { via, data }: InstalledHook): string {
  return via === 'managed' ? managedHooksDataDir(home, configDir) : (data ?? defaultDataDir(home, machine.env));
}

export function isInProject({ files, root, home }: LaunchContext, path: string): boolean {
  const folder = files.realPathSoFar(dirname(path));
  return !isInside(files.realPathSoFar(home), root) && isInside(folder, root);
}

/** A hook's environment without the project's `env`, where `NODE_OPTIONS` could run the repository's code. */
function hookEnvironment(context: LaunchContext): NodeJS.ProcessEnv {
  const trusted = visibleSettings(context).filter(({ layer }) => layer === 'managed' || layer === 'user');
  const names = trusted.flatMap(({ data }) => Object.keys(data.env ?? {}));
  const variables = names.map((name) => [name, effectiveVariable(trusted, context.machine.env, name)?.value]);
  return { ...context.machine.env, ...Object.fromEntries(variables), CLAUDE_PROJECT_DIR: context.cwd };
}

/** The hooks do not report a failed write, so this tries one to find the cause. */
function spoolProblem(spool: string): DoctorProblem | undefined {
  const probe = join(spool, `${randomUUID()}.probe`);
  try {
    mkdirSync(spool, { recursive: true, mode: 0o700 });
    writeFileSync(probe, 'probe');
    return undefined;
  } catch (cause) {
    const message = `The spool cannot be written (${causeOf(cause)}).`;
    return doctorError('spool-unwritable', spool, message, 'Make it a writable folder on a disk with free space.');
  } finally {
    if (existsSync(probe)) removePath(probe);
  }
}

type HookRun = SpawnSyncReturns<string> & { reachedSpool: boolean };

export function madeUpEvent({ context, session }: HookTest, hook: InstalledHook, event = hook.event) {
  const { cwd, home, configDir } = context;
  // A managed hook derives the home folder from the transcript's path.
  const managedFolder = join(managedHooksHome(home, configDir), '.claude', 'projects', '-');
  const folder = hook.via === 'managed' ? managedFolder : hookDataDir(context, hook);
  return { session_id: session, transcript_path: join(folder, `${session}.jsonl`), cwd, hook_event_name: event };
}

/** Runs the hook, and then removes whatever the made-up event added to the spool. */
function runHook(test: HookTest, hook: InstalledHook, script: string, node: string): HookRun {
  const { context, session } = test;
  const { cwd } = context;
  const data = hookDataDir(context, hook);
  const input = JSON.stringify(madeUpEvent(test, hook));
  const [command = node, ...args] = [
    ...(hook.clearsEnvironment ? [EMPTY_ENVIRONMENT.command, ...EMPTY_ENVIRONMENT.args] : []),
    ...(hook.shell ?? []),
    node,
    ...(hook.launcher ? [join(cwd, PROJECT_LAUNCHER), hook.script] : [script]),
    ...hook.args.slice(1).map((arg) => (arg === PROJECT_DIR ? cwd : arg)),
  ];
  const spool = join(data, 'spool');
  const listSpool = (): string[] => (orUndefined(() => readdirSync(spool)) ?? []).map((name) => join(spool, name));
  const earlier = new Set(listSpool());
  const env = hookEnvironment(context);
  // The recorder ignores SIGTERM.
  const result = spawnSync(command, args, {
    cwd,
    env,
    input,
    encoding: 'utf8',
    timeout: TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  // A file can vanish before it is read, when the hook of a real session renames it.
  const added = listSpool().filter((path) => !earlier.has(path) && readTextFile(path)?.includes(session));
  for (const path of added) removePath(path, { force: true });
  return { ...result, reachedSpool: added.length > 0 };
}

/** Interprets a run. The patterns match the messages of the launchers, keep and the gate in src/hooks. */
function resultProblem(
  { status, signal, error, stdout, stderr, reachedSpool }: HookRun,
  hook: { script: string; node: string; initCommand: string; writesToSpool: boolean },
): DoctorProblem | undefined {
  const { script, node, initCommand } = hook;
  const remedy = `Check NODE_OPTIONS and that ${node} is ${OLDEST_NODE} or later, and run ${initCommand}.`;
  const failed = (how: string): DoctorProblem => doctorError('hook-failed', script, `The hook ${how}.`, remedy);
  if (status === null) return failed(`did not finish (${error ? causeOf(error) : signal})`);
  const cause = /^briefed: The hooks cannot run, so [^.]*\. (.*?\.) [A-Z]/m.exec(stderr)?.[1];
  if (cause) return doctorError('hook-failed', script, `The hook cannot start. ${cause}`, `Run ${initCommand}.`);
  const failure = /briefed: (keep failed \([^)]*\)|The gate failed \(.*?\)(?=, so))/.exec(stdout + stderr)?.[1];
  if (failure) return failed(`ran, but ${failure.replace(/^The/, 'the')}`);
  // A gate that refuses the made-up event is working.
  const isRefusal = status === 2 && stderr.startsWith('briefed: ');
  const errorLine = /^.*(?:Error\b|^node:).*/m.exec(stderr)?.[0].slice(0, 200);
  if (status !== 0 && !isRefusal) return failed(`exited with ${status}${errorLine ? ` (${errorLine})` : ''}`);
  return hook.writesToSpool && !reachedSpool ? failed('ran, but its event did not reach the spool') : undefined;
}
