// Compares what `briefed explain` predicts for a case with what Claude Code was recorded to load.
import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { isForWindows, runJobs } from '../windows/jobs.mjs';
import { contextMismatches } from './context.mjs';
import { briefed } from './product.mjs';
import { digest } from './request.mjs';
import { inSandbox, layOut } from './sandbox.mjs';

const FIXED_NAME = /(^<|[\\/](CLAUDE|CLAUDE\.local|AGENTS|MEMORY)\.md$)/;
const SHARED_OPTIONS = ['--add-dir', '--setting-sources', '--model', '--plugin-dir'];

/** Claude Code's flags that `explain` shares. `--add-dir A B` becomes `--add-dir A --add-dir B`. */
export function loaderFlags(args) {
  let flag;
  return args.flatMap((arg) => {
    if (!arg.startsWith('--')) return SHARED_OPTIONS.includes(flag) ? [flag, arg] : [];
    flag = arg;
    return ['--bare', '--safe-mode'].includes(flag) ? [flag] : [];
  });
}

/**
 * Splits a case into launches, each with its Reads and the subagents that it starts before them. It ends at the first step
 * that does anything else.
 */
export function launchesOf(testCase) {
  const launches = [];
  for (const [index, step] of (testCase.steps ?? [{}]).entries()) {
    const { shell, restart, tools = [], ...other } = step;
    const observed = testCase.observed.steps[index];
    const agent = testCase.context && tools[0]?.tool === 'Agent' ? tools[0].input.subagent_type : undefined;
    const calls = agent ? tools.slice(1) : tools;
    const plain = calls.every((call) => call?.tool === 'Read') && Object.keys(other).length === 0;
    if (!plain || restart?.includes('--continue') || (shell && !restart)) break;
    if (index === 0 || restart) {
      const args = [...(testCase.args ?? []), ...(restart ?? [])];
      launches.push({ step: index, shell, args, reads: [], entered: [], events: [], context: [], subagents: [] });
    }
    const current = launches.at(-1);
    const reads = calls.map((call) => call.input.file_path);
    current.entered.push(...observed.entered);
    current.events.push(...observed.events);
    // A prompt's hooks run again for each prompt, and `explain` lists them once.
    const isRepeat = ({ name }) => name === 'UserPromptSubmit' && index > current.step;
    // Claude Code does not always wait for an MCP server, whose instructions then come with a later request.
    const withTiming = (source) =>
      source.kind === 'mcp-instructions' && index > current.step ? { ...source, late: true } : source;
    current.context.push(...(observed.context ?? []).filter((source) => !isRepeat(source)).map(withTiming));
    if (!agent) current.reads.push(...reads);
    // A subagent inherits the skills that earlier Reads have found, which `explain --agent` does not assume.
    else if (current.reads.length === 0 && observed.subagent)
      current.subagents.push({ agent, reads, ...observed.subagent });
    // The subagent's own Reads can find skills for the main agent too.
    if (agent && reads.length > 0) break;
  }
  return launches;
}

/** For a rule or its import, the batch that it arrived in, judged from the recording. A linked rule's folder is unknown. */
function batchOf(path, events) {
  const eventOf = (file) => events.find((event) => event.file_path === file);
  const lineage = new Set([path]);
  for (const file of lineage) lineage.add(eventOf(file)?.parent_file_path ?? file);
  const root = [...lineage].at(-1);
  const folder = root.match(/^.*?(?:\/rules\/|\\rules\\)/i)?.[0];
  if (!folder && FIXED_NAME.test(root)) return undefined;
  return { folder, trigger: eventOf(path)?.trigger_file_path, scoped: Boolean(eventOf(path)?.globs) };
}

/** The order within a rules folder is the disk's, so the files of one batch may change places. */
function interchangeable(pathA, pathB, events) {
  const [a, b] = [batchOf(pathA, events), batchOf(pathB, events)];
  return (
    a && b && a.trigger === b.trigger && a.scoped === b.scoped && (!a.folder || !b.folder || a.folder === b.folder)
  );
}

/** A file that one rules folder reaches by several routes takes the first on the disk, so any of them is right. */
function isOtherRoute({ path, parent }, event, events) {
  const folder = batchOf(path, events)?.folder;
  if (!folder || (parent ?? undefined) === event.parent_file_path) return false;
  return parent
    ? parent !== path && batchOf(parent, events)?.folder === folder
    : path.startsWith(folder) && path.endsWith('.md');
}

function isReportOf(event, { path, trigger, parent }) {
  return event.file_path === path && event.trigger_file_path === trigger && event.parent_file_path === parent;
}

/** Yields each difference between the files that a recording shows and the predicted ones. */
export function* mismatches({ entered, events }, predicted) {
  // A file can arrive twice: once through an AGENTS.md, and once by another route.
  for (const [index, { path, text }] of entered.entries()) {
    const earlier = entered.slice(0, index).filter((other) => other.path === path).length;
    const file = predicted.filter((f) => f.path === path)[earlier];
    if (!file) yield `${path} loads but is not predicted`;
    else if (!isDeepStrictEqual(digest((file.text ?? '').trim()), text)) yield `${path}: the text differs`;
  }
  for (const file of predicted) {
    if (!entered.some(({ path }) => path === file.path)) yield `${file.path} is predicted but does not load`;
    const own = events.filter((e) => e.file_path === file.path);
    // Older versions do not report the copy that arrives through an AGENTS.md, so it is not held to the other copy's report.
    const event = own.find((e) => isReportOf(e, file)) ?? own.find((e) => !predicted.some((f) => isReportOf(e, f)));
    if (!event) continue;
    const expected = {
      scope: event.memory_type,
      reason: event.load_reason,
      trigger: event.trigger_file_path,
      globs: event.globs,
    };
    // Every import below an AGENTS.md reports that file as its parent, however deep it is.
    if (!event.parent_file_path?.endsWith('AGENTS.md')) expected.parent = event.parent_file_path;
    if (isOtherRoute(file, event, events)) {
      delete expected.parent;
      if (expected.reason !== 'path_glob_match')
        expected.reason = file.parent ? 'include' : event.trigger_file_path ? 'nested_traversal' : 'session_start';
    }
    for (const [key, value] of Object.entries(expected)) {
      if (!isDeepStrictEqual(file[key] ?? undefined, value))
        yield `${file.path}: ${key} is ${JSON.stringify(file[key])}, not ${JSON.stringify(value)}`;
    }
  }
  const inPlace = ({ path }, i) => path === predicted[i].path || interchangeable(path, predicted[i].path, events);
  if (entered.length !== predicted.length) yield `${predicted.length} files are predicted, but ${entered.length} load`;
  else if (!entered.every(inPlace)) yield 'the order differs';
}

/** Compares a launch and its subagents with what `explain({ touch, agent })` answers. */
export function launchMismatches(testCase, launch, explain) {
  return [launch, ...launch.subagents].flatMap((recorded) => {
    const { reads, agent } = recorded;
    const explanation = explain({ touch: reads, agent });
    if (explanation.error) return [explanation.error];
    // A subagent's launch files are not reported to the hook, so the main agent's reports give their order.
    const files = mismatches({ ...recorded, events: launch.events }, explanation.loaded);
    const found = [...files, ...(testCase.context ? contextMismatches(recorded.context, explanation) : [])];
    return found.map((difference) => (agent ? `subagent ${agent}: ${difference}` : difference));
  });
}

function explainCommand(testCase, launch, { touch, agent }) {
  const query = [...touch.flatMap((path) => ['--touch', path]), ...(agent ? ['--agent', agent] : [])];
  return ['explain', '--json', '--text', '--client', testCase.observed.version, ...loaderFlags(launch.args), ...query];
}

function explanationFrom({ status, stdout, stderr }) {
  return status === 0 ? JSON.parse(stdout) : { error: `explain exited ${status}: ${stderr.slice(0, 200)}` };
}

function differencesOnLinux(packageDir, testCase) {
  const dir = layOut(testCase);
  try {
    return launchesOf(testCase).flatMap((launch) => {
      if (launch.shell) inSandbox(dir, testCase, ['sh', '-ec', launch.shell]);
      return launchMismatches(testCase, launch, (query) =>
        explanationFrom(briefed(packageDir, dir, testCase, explainCommand(testCase, launch, query))),
      );
    });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}

/** The commands that `launchMismatches` needs for a case, in the order in which it asks for them. */
function explainCommands(testCase) {
  return launchesOf(testCase).flatMap((launch) =>
    [launch, ...launch.subagents].map(({ reads, agent }) => explainCommand(testCase, launch, { touch: reads, agent })),
  );
}

/** The differences of each case. Those for Windows share one start of Wine. */
export function allDifferences(packageDir, testCases) {
  const jobs = testCases.filter(isForWindows).map((testCase) => ({ testCase, commands: explainCommands(testCase) }));
  const results = runJobs(jobs, { packageDir }).flat();
  const nextExplanation = () => explanationFrom(results.shift());
  return testCases.map((testCase) =>
    isForWindows(testCase)
      ? launchesOf(testCase).flatMap((launch) => launchMismatches(testCase, launch, nextExplanation))
      : differencesOnLinux(packageDir, testCase),
  );
}

export function differences(packageDir, testCase) {
  return allDifferences(packageDir, [testCase])[0];
}
