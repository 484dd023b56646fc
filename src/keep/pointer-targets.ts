import { isInside, isSamePath } from '../base/paths.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { type InstructionNode, importRootOf, LoadPass } from '../loader/load-pass.js';
import type { AgentContext } from '../observe/sessions/agent-context.js';
import type { TranscriptObservation } from '../observe/sessions/observation.js';
import { fileReadsIn } from '../observe/sessions/pointers/file-reads.js';
import { orderedTargets } from '../observe/sessions/pointers/find.js';

/** One time that the model read a file. */
export interface AgentRead {
  path: string;
  at: number;
  isInContext: boolean;
  /** The id of the model's message that made the call, or that the read followed. */
  afterMessage?: string;
}

/** A file that a pointer orders the model to read, and that the model has. */
export interface HeldTarget {
  node: InstructionNode;
  /** When the model last read it, or 0 or -1 if that is unknown. */
  lastNeeded: number;
  /** True if the model read it in its latest message. */
  isJustRead: boolean;
}

/** A file that a compaction restored keeps the time at which the model itself read it. */
export function agentReadsIn(records: TranscriptObservation[]): AgentRead[] {
  return fileReadsIn(records).map(({ path, via, record, afterMessage, droppedBy }) => {
    return { path, at: via === 'restored' ? 0 : Date.parse(record.at), isInContext: !droppedBy, afterMessage };
  });
}

/** Opens a target as a Read would, without its imports. Undefined if it is outside the project, excluded or denied. */
function openTarget(context: LaunchContext, path: string): InstructionNode | undefined {
  const [node] = isInside(path, context.root) ? new LoadPass(context, () => true).readAsImport(path) : [];
  return node && isInside(node.realPath, context.root) ? node : undefined;
}

/** The targets of the pointers in some files. One that only personal files point to is personal too. */
function targetScopes({ root, files }: LaunchContext, holders: InstructionNode[]): Map<string, 'Project' | 'Local'> {
  const scopes = new Map<string, 'Project' | 'Local'>();
  for (const node of holders.filter(({ scope }) => scope !== 'AutoMem')) {
    const source = { path: node.path, top: importRootOf(node).path };
    for (const path of orderedTargets(node.document.text, source, root, (each) => files.isFile(each))) {
      if (node.scope === 'User' || node.scope === 'Local') scopes.set(path, scopes.get(path) ?? 'Local');
      else scopes.set(path, 'Project');
    }
  }
  return scopes;
}

/**
 * The targets of the pointers in `holders` that the model has read, or that keep has sent or named, since the last
 * compaction.
 * @param listReads Reads the whole transcript, so it is called only if there is a pointer.
 */
export function heldTargets(
  context: LaunchContext,
  holders: InstructionNode[],
  { files, lastMessage }: AgentContext,
  listReads: () => AgentRead[],
): HeldTarget[] {
  if (context.disabled || !context.sources.has('project')) return [];
  const scopes = targetScopes(context, holders);
  const allReads = scopes.size > 0 ? listReads() : [];
  return [...scopes].flatMap(([path, scope]): HeldTarget[] => {
    const reads = allReads.filter((read) => isSamePath(read.path, path));
    const current = reads.filter(({ isInContext }) => isInContext);
    const copies = files.filter((file) => isSamePath(file.path, path));
    const node = current.length + copies.length > 0 ? openTarget(context, path) : undefined;
    if (!node) return [];
    const isOnlyNamed = current.length === 0 && copies.every(({ origin }) => origin === 'named');
    const lastNeeded = reads.reduce((latest, { at }) => Math.max(latest, at), isOnlyNamed ? -1 : 0);
    const isJustRead = lastMessage !== undefined && current.some(({ afterMessage }) => afterMessage === lastMessage);
    return [{ node: { ...node, scope }, lastNeeded, isJustRead }];
  });
}
