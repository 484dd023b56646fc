import { uniqueBy } from '../../base/collections.js';
import { orUndefined } from '../../base/or-undefined.js';
import { currentHookProject } from '../../keep/worktree.js';
import type { HookCall } from '../../observe/sessions/hook-call.js';
import { nonEmptyString } from '../../observe/sessions/hook-event.js';
import { HookProject, loaderBundle } from '../../observe/sessions/hook-project.js';
import { PathSpeller } from '../../observe/sessions/path-speller.js';
import { recordControl } from '../../observe/sessions/record-control.js';
import { isAllowed, type RenderingCheck } from '../approval/judge.js';
import { decideOnObjections, type GateDecision, type GateMode, isBlockingGate } from './decision.js';
import { ExpectedLoads, fileVersionKey, type TriggeredFile } from './expected-loads.js';
import { blocksAfterFailure } from './failure.js';
import { markGated } from './gate-marker.js';
import type { Governance } from './governance.js';
import type { ExpectedFile } from './inventory.js';
import type * as LoaderExports from './loader-exports.js';
import type { GateOccasion, Objection } from './message.js';
import { currentGovernance, recordGovernance } from './record-governance.js';
import { SessionJudge } from './session-judge.js';
import { GateState } from './state.js';
import { pathsMentionedIn, triggersOfToolCall } from './triggers.js';

/** These tools use a definition as it is on disk at the time of the call. */
const TOOLS_USING_DEFINITIONS = ['Skill', 'Agent', 'Task', 'Workflow'];

/** Decides, for one hook event, whether Claude Code may go on. */
export class Gate {
  private readonly project: HookProject;
  private readonly expected: ExpectedLoads;
  private readonly tracker: GateState;
  private cachedGovernance?: Governance;
  private cachedJudge?: SessionJudge;

  constructor(
    private readonly call: HookCall,
    private readonly mode: GateMode,
  ) {
    this.project = new HookProject(call);
    const current = currentHookProject(call);
    const projects = current.cwd === this.project.cwd ? [this.project] : [this.project, current];
    this.expected = new ExpectedLoads(projects, call.data, new PathSpeller(this.project.givenFolder, call.home));
    this.tracker = new GateState(call);
  }

  handleEvent(): GateDecision {
    const event = this.call.payload.hook_event_name;
    try {
      if (event === 'UserPromptSubmit') this.recordPresence();
      return event === 'SessionStart' ? this.onSessionStart() : this.check(event);
    } finally {
      // Claude Code keeps the texts that it has read even when the gate fails, so the state is always saved.
      this.tracker.save();
    }
  }

  /** This comes before any check, because the mode decides which manifests count. */
  private recordPresence(): void {
    const { call, mode } = this;
    markGated(call, mode);
    const policy = orUndefined(() => this.governance.context.policy);
    const isBlocking = policy ? isBlockingGate(mode, policy) : blocksAfterFailure(mode, call.data);
    const route = mode === 'enforce' ? 'standby' : 'hooks';
    recordControl(call, { route, installed: mode, acted: isBlocking ? 'block' : 'warn', policy });
  }

  private get governance(): Governance {
    this.cachedGovernance ??= currentGovernance(this.call, this.project);
    return this.cachedGovernance;
  }

  private get sessionJudge(): SessionJudge {
    this.cachedJudge ??= new SessionJudge(this.call, this.project, this.governance.context);
    return this.cachedJudge;
  }

  private launchFiles(): ExpectedFile[] {
    const files = this.expected.atLaunch();
    return this.pinsPlugins() ? [...files, ...this.expected.plugins()] : files;
  }

  /** An unreadable policy fails the check that follows, and must not keep the launch files from being remembered. */
  private pinsPlugins(): boolean {
    return orUndefined(() => this.governance.context.policy.plugins) === 'pin';
  }

  private check(event: unknown): GateDecision {
    const launch = event === 'UserPromptSubmit' ? this.launchFiles() : undefined;
    if (launch && !this.tracker.state.launched) this.rememberUnapprovedAtLaunch(launch);
    const past = this.checkTranscript();
    if (past.isRefused || event === 'Stop' || event === 'SubagentStop') return { ...past, stops: past.isRefused };
    let decision: GateDecision;
    if (launch) decision = this.checkPrompt(this.recordDefinitions(launch));
    else if (event === 'PreCompact') decision = this.checkCompaction();
    else decision = this.checkToolCall();
    return { ...decision, message: [past.message, decision.message].filter(Boolean).join('\n') || undefined };
  }

  /** Claude Code reads its launch files now or at the next prompt. This event cannot be refused. */
  private onSessionStart(): GateDecision {
    const { state } = this.tracker;
    if (this.call.payload.source !== 'compact') {
      state.unapprovedAtLaunch = [];
      state.unapprovedMentions = [];
    }
    state.launched = false;
    state.warned = [];
    markGated(this.call, this.mode);
    if (this.call.agent) return { isRefused: false };
    this.project.saveWorktree();
    const files = this.launchFiles();
    this.rememberUnapprovedAtLaunch(files);
    // Claude Code may send these texts even if a newer manifest has replaced them by the first prompt.
    const unapproved = this.filterUnapproved(files);
    this.tracker.markPassed(files.filter((file) => !unapproved.includes(file)));
    recordGovernance(this.call, this.governance);
    return { isRefused: false };
  }

  private checkPrompt(launchFiles: ExpectedFile[]): GateDecision {
    const { call } = this;
    const { state } = this.tracker;
    const triggers = pathsMentionedIn(String(call.payload.prompt ?? ''), this.cwd(), call.home);
    const mentioned = this.expected.triggeredBy(triggers);
    // Launch files are sent only once, but definitions can be read again at any prompt.
    const files = state.launched ? launchFiles.filter(isDefinition) : launchFiles;
    const decision = this.checkUpcoming('prompt', [...files, ...mentioned], triggers, state.unapprovedAtLaunch);
    if (decision.isRefused) {
      state.unapprovedMentions = lastOfEachVersion([...state.unapprovedMentions, ...this.filterUnapproved(mentioned)]);
    } else {
      state.unapprovedAtLaunch = [];
      state.launched = true;
    }
    return decision;
  }

  private checkToolCall(): GateDecision {
    const { payload, home } = this.call;
    const { context } = this.tracker.state;
    const tool = String(payload.tool_name);
    const triggers = triggersOfToolCall(tool, payload.tool_input, this.cwd(), home);
    const launchFiles = TOOLS_USING_DEFINITIONS.includes(tool) ? this.recordDefinitions(this.launchFiles()) : [];
    const triggered = this.expected.triggeredBy([...triggers, ...context.restoredFiles.map(({ path }) => path)]);
    const decision = this.checkUpcoming('tool', [...launchFiles.filter(isDefinition), ...triggered], triggers);
    if (!decision.isRefused) context.restoredFiles = [];
    return decision;
  }

  private checkCompaction(): GateDecision {
    const { unapprovedAtLaunch, unapprovedMentions, touched } = this.tracker.state;
    const reloaded = this.call.payload.trigger === 'manual' ? [] : this.expected.triggeredBy(touched);
    const files = [...this.recordDefinitions(this.launchFiles()), ...reloaded];
    return this.checkUpcoming('compaction', files, [], [...unapprovedAtLaunch, ...unapprovedMentions]);
  }

  /** Checks the texts that reached the model without passing the gate. Refused ones are checked again next time. */
  private checkTranscript(): GateDecision {
    const { tracker, call } = this;
    const files = tracker.uncheckedTexts();
    const isRendering: RenderingCheck = (entry, file) =>
      loaderBundle<typeof LoaderExports>().isRenderingOfFileOnDisk(entry, file, call.data);
    const objections = this.sessionJudge
      .findObjections(files, true, isRendering)
      .filter(({ file }) => !tracker.wasPassedToParent(file));
    const decision = this.decide('transcript', objections);
    const refused = decision.isRefused ? objections.map(({ file }) => file) : [];
    tracker.state.unapprovedSent = refused;
    tracker.markPassed(files.filter((file) => !refused.includes(file)));
    return decision;
  }

  /** Checks what is about to be sent: new files, edits to loaded files, and texts that Claude Code read earlier. */
  private checkUpcoming(
    occasion: GateOccasion,
    files: TriggeredFile[],
    triggers: string[],
    alreadyRead: ExpectedFile[] = [],
  ): GateDecision {
    const changed = this.tracker.changedFiles();
    const objections = [
      ...this.sessionJudge.findObjections(alreadyRead, true),
      ...this.sessionJudge.findObjections([...files, ...changed.map(({ file }) => file)]),
    ];
    const sources = Object.fromEntries(changed.map(({ file, source }) => [file.sourceSha256, source]));
    const decision = this.decide(occasion, objections, sources);
    if (decision.isRefused) return decision;
    this.tracker.markPassed([...files, ...alreadyRead], triggers);
    for (const { settle } of changed) settle();
    return decision;
  }

  private filterUnapproved(files: ExpectedFile[]): ExpectedFile[] {
    return files.filter((file) => !isAllowed(this.sessionJudge.judge(file)));
  }

  /** Claude Code sends a text only once between two compactions, so one warning for each text is enough. */
  private decide(occasion: GateOccasion, objections: Objection[], sources: Record<string, string> = {}): GateDecision {
    const { call, project, governance, mode } = this;
    const { state } = this.tracker;
    const isWarning = !isBlockingGate(mode, governance.context.policy);
    const warned = new Set(isWarning ? state.warned : []);
    const keyOf = ({ file }: Objection): string => fileVersionKey(file);
    const unreported = uniqueBy(objections, keyOf).filter((objection) => !warned.has(keyOf(objection)));
    const sourceOf = (sha256: string): string | undefined => sources[sha256] ?? this.expected.sourceOf(sha256);
    const decision = decideOnObjections({ call, project, governance, mode, sourceOf }, occasion, unreported);
    if (isWarning) state.warned = [...warned, ...unreported.map(keyOf)];
    return decision;
  }

  private rememberUnapprovedAtLaunch(files: ExpectedFile[]): void {
    const { state } = this.tracker;
    const before = state.unapprovedAtLaunch;
    // If the check below throws, all the files stay in the list and are checked at the next prompt.
    state.unapprovedAtLaunch = lastOfEachVersion([...before, ...files]);
    state.unapprovedAtLaunch = lastOfEachVersion([...before, ...this.filterUnapproved(files)]);
  }

  /** Records the definitions among the launch files for the ledger, and returns all the launch files. */
  private recordDefinitions(files: ExpectedFile[]): ExpectedFile[] {
    recordGovernance(this.call, this.governance, files.filter(isDefinition), this.expected.sourceOf);
    return files;
  }

  private cwd(): string {
    return nonEmptyString(this.call.payload.cwd) ?? this.project.cwd;
  }
}

function isDefinition({ reason }: ExpectedFile): boolean {
  return reason === 'definition';
}

function lastOfEachVersion(files: ExpectedFile[]): ExpectedFile[] {
  return [...new Map(files.map((file) => [fileVersionKey(file), file])).values()];
}
