// Runs one case against the real Claude Code and reduces the run to what entered the model's context.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isForWindows, runJobs } from '../windows/jobs.mjs';
import { addedBySetup, filesIn, isListing, sourcesIn } from './request.mjs';
import { claudeCode, inSandbox, layOut } from './sandbox.mjs';

export const VERSION = '2.1.358';

/** A new launch, /clear or a compaction replaces the context. The effect of a slash command shows one step later. */
function startsAfresh(raw, steps, step) {
  const compactedIn = (index) => raw.output.some((m) => m.step === index && m.subtype === 'compact_boundary');
  const { restart, prompt } = steps[step];
  const previous = steps[step - 1]?.prompt;
  if (restart && !restart.includes('--continue')) return true;
  return (
    previous === '/clear' ||
    (previous === '/compact' && compactedIn(step - 1)) ||
    (prompt !== '/compact' && compactedIn(step))
  );
}

export const isSubagent = ({ headers }) => 'x-claude-code-agent-id' in headers;

/** The requests of a step that offer tools. The others only ask for a title or a summary. */
export function requestsOf(raw, step) {
  return raw.requests.filter((r) => r.step === step && r.path === '/v1/messages' && r.body.tools?.length);
}

export function emptyProject(platform) {
  return platform === 'windows' ? { platform, cwd: 'C:\\repo', files: { 'C:/repo/a.txt': '' } } : {};
}

const builtInListings = new Map();

/** The skills and agents that an empty project lists for a model. */
export function builtInListing(version, model, platform) {
  const key = `${version} ${model} ${platform}`;
  if (!builtInListings.has(key)) {
    const [first] = requestsOf(run({ ...emptyProject(platform), args: ['--model', model] }, { version }).raw, 0);
    builtInListings.set(key, sourcesIn(first.body).filter(isListing));
  }
  return builtInListings.get(key);
}

/** Adds to each step the texts that are new in it, and the whole context of a subagent that it started. */
function withContext(observedSteps, raw, version, { files = {}, platform }) {
  const paths = Object.keys(files);
  const workflows = paths.filter((path) => /\/workflows\/[^/]+\.js$/.test(path)).map((path) => files[path]);
  const added = ({ body }) => addedBySetup(body, builtInListing(version, body.model, platform), paths, workflows);
  let before = [];
  return observedSteps.map((observed, step) => {
    // An agent may have no tools, so every request counts here.
    const requests = raw.requests.filter((r) => r.step === step && r.path === '/v1/messages');
    const main = requestsOf(raw, step).findLast((request) => !isSubagent(request));
    const subagent = requests.findLast(isSubagent);
    const all = main ? added(main) : before;
    const context = observed.fresh ? all : all.slice(before.length);
    before = all;
    return {
      ...observed,
      context,
      ...(subagent && { subagent: { entered: filesIn(subagent.body), context: added(subagent) } }),
    };
  });
}

function reduce(raw, steps) {
  let before = [];
  return steps.map((_, step) => {
    const last = requestsOf(raw, step).at(-1);
    const context = last ? filesIn(last.body) : before;
    const kept = JSON.stringify(context.slice(0, before.length)) === JSON.stringify(before);
    const fresh = !kept || startsAfresh(raw, steps, step);
    const entered = fresh ? context : context.slice(before.length);
    before = context;
    const events = raw.events
      .filter((event) => event.step === step)
      .map(({ file_path, memory_type, load_reason, globs, trigger_file_path, parent_file_path }) => ({
        file_path,
        memory_type,
        load_reason,
        globs,
        trigger_file_path,
        parent_file_path,
      }))
      .sort((a, b) => (a.file_path < b.file_path ? -1 : 1));
    return { ...(fresh && { fresh }), ...(!last && { noRequest: true }), entered, events };
  });
}

function withResult(raw) {
  if (!raw.output.some((message) => message.type === 'result'))
    throw new Error(`Claude Code gave no result: ${raw.stderr}`);
  return raw;
}

/** Runs a case and returns all that was captured. With `keep`, the scratch folder stays, and its path is returned as `dir`. */
export function run(testCase, { version = VERSION, keep = false, mounts = {} } = {}) {
  if (isForWindows(testCase)) return { raw: withResult(runJobs([{ testCase }], { version })[0]) };
  const steps = testCase.steps ?? [{}];
  const dir = layOut(testCase);
  try {
    writeFileSync(join(dir, 'out/case.json'), JSON.stringify({ ...testCase, steps }));
    const result = inSandbox(dir, testCase, ['node', '/rig/drive.mjs'], {
      '/rig/claude': claudeCode(version),
      '/rig/drive.mjs': fileURLToPath(new URL('drive.mjs', import.meta.url)),
      ...mounts,
    });
    const rawPath = join(dir, 'out/raw.json');
    if (!existsSync(rawPath)) throw new Error(`the run did not finish: ${result.error ?? result.stderr}`);
    return { raw: withResult(JSON.parse(readFileSync(rawPath, 'utf8'))), dir };
  } finally {
    if (!keep) rmSync(dir, { recursive: true, force: true });
  }
}

/** Reduces what `run` captured to the recording that a case stores. */
export function recordingOf(testCase, raw, version = VERSION) {
  const steps = reduce(raw, testCase.steps ?? [{}]);
  return { version, steps: testCase.context ? withContext(steps, raw, version, testCase) : steps };
}

/** Runs a case and returns its recording. The options are those of `run`. */
export function observe(testCase, options = {}) {
  const { raw, dir } = run(testCase, options);
  return { observed: recordingOf(testCase, raw, options.version), dir };
}

/** The recordings of several cases. Those for Windows share one start of Wine. */
export function observeAll(testCases, { version = VERSION } = {}) {
  const jobs = testCases.filter(isForWindows).map((testCase) => ({ testCase }));
  const captured = runJobs(jobs, { version });
  return testCases.map((testCase) => {
    const raw = isForWindows(testCase) ? withResult(captured.shift()) : run(testCase, { version }).raw;
    return recordingOf(testCase, raw, version);
  });
}
