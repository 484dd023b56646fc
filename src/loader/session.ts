import { basename, dirname, join } from 'node:path';
import { addIfNew } from '../base/collections.js';
import { remindersComeFirst } from './agents/request-order.js';
import { nestedAgentsMds } from './agents-md.js';
import type { ContextEntry } from './context/entry.js';
import type { LaunchContext } from './launch-context.js';
import type { InstructionNode, LaunchFiles } from './load-pass.js';
import { filesTriggeredBy, type TriggeredCandidate } from './on-demand.js';
import { SkillTracker } from './skills/on-read.js';
import { type NoTriggerReason, readSucceeds, resolveTrigger } from './triggers.js';

export interface ReadResult {
  /** The files that the Read added to the context, in order. */
  added: TriggeredCandidate[];
  /** The lines that the Read added to the skill listing, in order. */
  skills: ContextEntry[];
  /** Why the Read was not a trigger, if it was not. */
  none?: NoTriggerReason;
}

/** Tracks the instruction files and listed skills in one agent's context as the agent reads files. */
export class SimulatedSession {
  readonly onDemand: InstructionNode[] = [];
  /** The files that the model has read itself. Claude Code does not load these as instructions afterwards. */
  readonly opened = new Set<string>();
  private readonly skills: SkillTracker;
  private readonly sent = new Set<string>();
  /** Claude Code tracks AGENTS.md files and their imports separately, so a file can be in both sets and arrive twice. */
  private readonly sentAsAgentsMd = new Set<string>();

  /** `initial` holds the launch files that this agent gets. */
  constructor(
    private readonly context: LaunchContext,
    private readonly launch: LaunchFiles,
    initial: InstructionNode[] = launch.nodes,
  ) {
    this.skills = new SkillTracker(context);
    for (const { path } of initial) this.sent.add(this.identityOf(path));
  }

  /**
   * `succeeds` says whether the Read returns the file's text. A nested AGENTS.md loads only if it does, and is looked
   * for above `literalPath`, in which `~` and Git Bash's drives are not expanded.
   */
  read(path: string, succeeds: boolean = readSucceeds(this.context, path), literalPath: string = path): ReadResult {
    const trigger = resolveTrigger(this.context, path);
    const none = 'none' in trigger ? trigger.none : undefined;
    if (succeeds && none !== 'denied' && none !== 'binary') this.opened.add(path);
    const skills = this.skills.read(path);
    if ('none' in trigger) return { added: [], skills, none };

    const triggered = filesTriggeredBy(this.context, trigger.path).filter(({ node }) => !this.opened.has(node.path));
    const agentsMds = succeeds ? nestedAgentsMds(this.context, this.launch, dirname(literalPath)) : [];
    const newFiles = triggered.filter(({ node }) => addIfNew(this.sent, this.identityOf(node.path)));
    const newAgentsMds = agentsMds.filter(({ node }) => addIfNew(this.sentAsAgentsMd, node.path) && node.path !== path);
    const added = (remindersComeFirst(this.context.model) ? [newAgentsMds, newFiles] : [newFiles, newAgentsMds]).flat();
    this.onDemand.push(...added.map(({ node }) => node));
    return { added, skills };
  }

  /** A file reached again through a symlinked folder is not sent twice. A symlink to the file itself is sent again. */
  private identityOf(path: string): string {
    const { files, claudeCode } = this.context;
    return claudeCode.repeatsLinkedFiles ? path : join(files.realPathSoFar(dirname(path)), basename(path));
  }
}
