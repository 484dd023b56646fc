import { checksum } from '../base/checksum.js';
import { getOrCreate } from '../base/collections.js';
import { findWorktreeRoot } from '../base/git/project-identity.js';
import { isInside, isSamePath } from '../base/paths.js';
import { type AgentContext, hasFileInContext, shortDigest } from '../observe/sessions/agent-context.js';
import { loaderBundle } from '../observe/sessions/hook-project.js';
import { planChangeDelivery, SAME_MESSAGE_REFUSAL } from './change-delivery.js';
import { filesChangedByCall, filesChangedSince, mayChangeUnnamedFiles, stagesFiles } from './changes.js';
import { realWritePath } from './forbid/disk.js';
import type * as LoaderExports from './loader-exports.js';
import { type HookReply, recordDelivery } from './reply.js';
import type { AgentTracker, SentInstruction } from './route.js';
import { type DeliverableFile, isTriggeredBy, mayBeTriggeredBy, type OnDemandRule } from './rule.js';
import type { KeepRun } from './settings.js';
import type { ToolCall } from './tool-call.js';

interface TriggeredRule {
  rule: OnDemandRule;
  trigger: string;
  file(): DeliverableFile;
}

interface FolderRules {
  rules: OnDemandRule[];
  fileAt(path: string): DeliverableFile;
}

/** The tools after which Claude Code itself loads a file's rules. */
const LOADING_TOOLS = ['Write', 'Edit', 'MultiEdit'];
/** How long a busy Claude Code may take between a command's end and the start of this hook. */
const HOOK_DELAY_MS = 1000;
/** How often a rule is sent between two compactions. A rule that keeps changing or being lost must not refuse every call. */
const MAX_TRIES = 3;

/** The rules that can apply to the files in a folder. A rule that has a signed version applies by that one's patterns. */
function rulesIn({ project, signedRuleFinder }: KeepRun, folder: string): FolderRules {
  const onDisk = project.cached(['rules', folder], (machine) =>
    loaderBundle<typeof LoaderExports>().onDemandRulesFor(project.loader(machine), folder),
  );
  const finder = signedRuleFinder(onDisk.head);
  const signed = finder && loaderBundle<typeof LoaderExports>().onDemandRulesFor(finder, folder);
  const others = onDisk.head.filter(({ path }) => !signed?.body[path]);
  return {
    rules: [...(signed?.head ?? []), ...others],
    // The gate must get the text on disk, so that it records the replacement and tells the user.
    fileAt: (path) => (onDisk.body()[path] ?? signed?.body[path]) as DeliverableFile,
  };
}

/** Each pair of a path and a rule that it may trigger. The exact match is left for later, as most calls do not need it. */
function candidateRules(run: KeepRun, paths: string[]): TriggeredRule[] {
  const { project } = run;
  const { cwd } = project;
  const rulesByFolder = new Map<string, FolderRules>();
  const found: TriggeredRule[] = [];
  for (const path of paths) {
    const trigger = isInside(path, cwd) ? path : realWritePath(path);
    if (!isInside(trigger, cwd)) continue;
    const folder = project.instructionFolderOf(trigger);
    const { rules, fileAt } = getOrCreate(rulesByFolder, folder, () => rulesIn(run, folder));
    for (const rule of rules.filter(mayBeTriggeredBy(cwd, trigger)))
      if (!isSamePath(rule.path, trigger)) found.push({ rule, trigger, file: () => fileAt(rule.path) });
  }
  return found;
}

/** The candidates that really apply, each with its first trigger. */
function confirmRules(cwd: string, candidates: TriggeredRule[]): TriggeredRule[] {
  const found = new Map<string, TriggeredRule>();
  for (const each of candidates)
    if (!found.has(each.rule.path) && isTriggeredBy(cwd, each.trigger)(each.rule)) found.set(each.rule.path, each);
  return [...found.values()];
}

/** Whether a rule is to be sent, given what was last sent of it. */
function needsSending(
  { path, digest }: OnDemandRule,
  sent: SentInstruction | undefined,
  context: AgentContext,
): boolean {
  if (hasFileInContext(context, path, digest)) return false;
  if (!sent) return true;
  if (sent.tries >= MAX_TRIES) return false;
  if (sent.digest !== digest) return true;
  // An attached text reaches the transcript before the next answer, unless the call was interrupted.
  const isMissing = sent.includedText && sent.message !== undefined && sent.message !== context.lastMessage;
  // Only the call's result shows that it was interrupted, or that another hook replaced the refusal.
  return Boolean(sent.inRefusal || isMissing) && context.failedCalls.includes(sent.call);
}

/** Whether the transcript may not show the outcome of a delivery yet. */
function isAwaitingTranscript(sent: SentInstruction | undefined, context: AgentContext): boolean {
  if (!sent) return false;
  return (
    sent.message === undefined ||
    sent.message === context.lastMessage ||
    (sent.inRefusal === true && !hasFileInContext(context, sent.path))
  );
}

function deliver(run: KeepRun, agent: AgentTracker, candidates: TriggeredRule[], mode: 'refuse' | 'advise'): HookReply {
  const { call, project } = run;
  const { state } = agent;
  const id = String(call.payload.tool_use_id);
  const sentOf = ({ rule }: TriggeredRule): SentInstruction | undefined =>
    state.sent.find(({ path }) => path === rule.path);
  const isLacking = (each: TriggeredRule): boolean => needsSending(each.rule, sentOf(each), state.context);
  const mayBeNeeded = (each: TriggeredRule): boolean =>
    isLacking(each) || isAwaitingTranscript(sentOf(each), state.context);
  agent.catchUp();
  const rules = candidates.some(mayBeNeeded) ? confirmRules(project.cwd, candidates) : [];
  if (!rules.some(mayBeNeeded)) return {};

  const message = agent.catchUpTo(id);
  const wanted = rules.filter(isLacking);
  const { files: allowed, notice } = run.gate(wanted.map(({ file }) => file()));
  // The gate may have put the signed text in a file's place, and the model may have that text already.
  const missing = wanted
    .flatMap((each): TriggeredRule[] => {
      const file = allowed.find(({ path }) => path === each.rule.path);
      return file ? [{ ...each, rule: { ...each.rule, digest: shortDigest(file.sha256) }, file: () => file }] : [];
    })
    .filter(isLacking);
  // The state is saved to disk, and a path can hold the value of a shell variable.
  const triggers = rules.map(({ trigger }) => checksum(trigger));
  if (missing.length === 0) {
    const isSameMessage =
      mode === 'refuse' && message !== undefined && rules.some((each) => sentOf(each)?.message === message);
    if (!isSameMessage || triggers.every((each) => state.refused.includes(each))) return { notices: [notice] };
    state.refused.push(...triggers);
    return { refusal: SAME_MESSAGE_REFUSAL };
  }

  const { refusal, context, files, filesInRefusal } = planChangeDelivery(
    missing.map(({ file }) => file()),
    mode,
    run.route.limits,
  );
  const sent = missing.map((each): SentInstruction => {
    const { path, digest } = each.rule;
    const includedText = files.some((file) => file.path === path);
    const inRefusal = filesInRefusal.some((file) => file.path === path);
    return { path, digest, includedText, inRefusal, tries: (sentOf(each)?.tries ?? 0) + 1, call: id, message };
  });
  state.sent = [...state.sent.filter(({ path }) => !sent.some((each) => each.path === path)), ...sent];
  state.refused = triggers;
  // If saving throws, the call is not refused. Otherwise the retry would be refused too.
  agent.save();
  agent.noteDelivery(files);
  recordDelivery(call, agent.id, 'change', files, missing[0]?.trigger);
  return { refusal, context, notices: [notice] };
}

/** Before a call: gives the model the rules of the files that it is about to change, if it lacks them. */
export function deliverBeforeChange(run: KeepRun, tool: ToolCall): HookReply {
  const { call, settings } = run;
  const mode = settings.keep.beforeChange ?? 'refuse';
  // The agent that writes a compaction's summary has no type, and its calls are never run.
  if (mode === 'off' || (call.agent && call.payload.agent_type === '')) return {};
  // Claude Code attaches these rules to the result of a call that runs.
  const isAttachedByClaudeCode = ({ rule }: TriggeredRule): boolean =>
    mode === 'advise' && rule.loadsOnWrite && LOADING_TOOLS.includes(tool.tool);
  const candidates = candidateRules(run, filesChangedByCall(tool, call.home));
  const rules = candidates.filter((each) => !isAttachedByClaudeCode(each));
  if (rules.length === 0) return {};
  const agent = run.route.agentOf(call);
  const reply = deliver(run, agent, rules, mode);
  agent.saveIfNeeded();
  return reply;
}

/** After a command whose changes could not be predicted, asks git which files it changed and sends their rules. */
export function deliverAfterScript(run: KeepRun, tool: ToolCall): HookReply {
  const { call, project } = run;
  const { keep } = run.settings;
  if (keep.beforeChange === 'off' || keep.afterScripts === 'off') return {};
  if (!mayChangeUnnamedFiles(tool, call.home, keep.afterScripts === 'all')) return {};
  const agent = run.route.agentOf(call);
  if (agent.state.isGitSlow) return {};
  const started = call.at.getTime() - Number(call.payload.duration_ms ?? 0) - HOOK_DELAY_MS;
  // Git does not look into a worktree below the project, where an isolated subagent works.
  const checkout = findWorktreeRoot(tool.cwd);
  const folder = checkout !== undefined && isInside(checkout, project.cwd) ? checkout : project.cwd;
  const changed = filesChangedSince(folder, started, stagesFiles(tool));
  agent.state.isGitSlow = changed === undefined || undefined;
  const rules = candidateRules(run, changed ?? []);
  const reply = rules.length > 0 ? deliver(run, agent, rules, 'advise') : {};
  agent.saveIfNeeded();
  const notice =
    'git is missing or too slow here. For the rest of this session, keep will not send the rules for files that a script changes.';
  return changed ? reply : { notices: [notice] };
}
