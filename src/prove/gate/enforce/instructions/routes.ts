import { statSync } from 'node:fs';
import { dirname } from 'node:path';
import { getOrCreate, unique } from '../../../../base/collections.js';
import { orUndefined } from '../../../../base/or-undefined.js';
import { isSamePath, pathKey } from '../../../../base/paths.js';
import { nestedAgentsMds } from '../../../../loader/agents-md.js';
import { loadLaunchFiles } from '../../../../loader/launch.js';
import type { LaunchContext } from '../../../../loader/launch-context.js';
import { MAX_IMPORT_HOPS } from '../../../../loader/limits.js';
import type { InstructionNode } from '../../../../loader/load-pass.js';
import { candidatesIn, filesTriggeredBy, type OnDemandCandidate } from '../../../../loader/on-demand.js';
import { resolveTrigger } from '../../../../loader/triggers.js';
import { resolveManifestPath } from '../../../approval/sources.js';
import type { InstructionEvent } from './event.js';
import { SignedLaunchContext } from './signed-context.js';

/** Claude Code loads a nested AGENTS.md and its imports separately from every other on-demand file. */
export type Mechanism = 'memory' | 'agents-md';

export interface SignedRoute {
  context: SignedLaunchContext;
  node: InstructionNode;
  /** Every file that the same trigger or folder brings. */
  alongside: InstructionNode[];
}

function agentsMdsIn(context: LaunchContext, folder: string): OnDemandCandidate[] {
  return nestedAgentsMds(context, context.once(loadLaunchFiles), folder);
}

export function nodesTriggeredBy(context: LaunchContext, trigger: string, mechanism: Mechanism): InstructionNode[] {
  const resolved = resolveTrigger(context, trigger);
  // A trigger that seems to be outside may be in a folder that a flag added.
  const path = 'path' in resolved ? resolved.path : trigger;
  const candidates = mechanism === 'memory' ? filesTriggeredBy(context, path) : agentsMdsIn(context, dirname(trigger));
  return candidates.map(({ node }) => node);
}

function hasChangedSinceStart(path: string): boolean {
  return (orUndefined(() => statSync(path).ctimeMs) ?? Infinity) >= performance.timeOrigin;
}

/** Finds the route by which Claude Code would have loaded an on-demand file, had every file been as it was signed. */
export class RouteFinder {
  readonly contexts: SignedLaunchContext[];
  private readonly diskContexts = new Map<SignedLaunchContext, LaunchContext>();

  constructor(private readonly event: InstructionEvent) {
    const { place, enforcer, model } = event;
    const projects = unique([place.currentProject, place.project]);
    this.contexts = projects.map((project) => new SignedLaunchContext(project, enforcer, { isOnDemand: true, model }));
  }

  onDisk(context: SignedLaunchContext): LaunchContext {
    return getOrCreate(this.diskContexts, context, () => context.onDisk());
  }

  find(path: string, mechanism: Mechanism): SignedRoute | undefined {
    const { loadedBy, triggers: recent } = this.event.history;
    const earlier = loadedBy.get(pathKey(path));
    const triggers = earlier ? unique([earlier, ...recent]) : recent;
    const isFile = (node: InstructionNode): boolean => isSamePath(node.path, path);
    for (const trigger of triggers)
      for (const context of this.contexts) {
        const alongside = nodesTriggeredBy(context, trigger, mechanism);
        const node = alongside.find(isFile);
        if (!node) continue;
        loadedBy.set(pathKey(path), trigger);
        return { context, node, alongside };
      }
    const isLoadedByEdit = triggers.some((trigger) =>
      this.contexts.some((context) => nodesTriggeredBy(this.onDisk(context), trigger, mechanism).some(isFile)),
    );
    return isLoadedByEdit ? undefined : this.findWithoutTrigger(path, mechanism);
  }

  /** The trigger is unknown after a resume, or when it was an editor's selection or a command that briefed cannot read. */
  private findWithoutTrigger(path: string, mechanism: Mechanism): SignedRoute | undefined {
    for (const context of this.contexts)
      for (const folder of this.foldersThatMayLoad(path)) {
        const candidates = mechanism === 'memory' ? candidatesIn(context, folder) : agentsMdsIn(context, folder);
        const found = candidates.find(({ node }) => isSamePath(node.path, path));
        if (found && this.wasLoadedAsSigned(context, found))
          return { context, node: found.node, alongside: candidates.map(({ node }) => node) };
      }
    return undefined;
  }

  /** The file's own folder, and those of its signed importers and of the importers that Claude Code has offered. */
  private foldersThatMayLoad(path: string): string[] {
    const { enforcer } = this.event;
    const { root = '', home = '', managed = '' } = enforcer.context.bases;
    const paths = [path];
    let level = [path];
    for (let hop = 0; hop < MAX_IMPORT_HOPS; hop++) {
      level = unique(level).flatMap((each) => {
        const { approval, entry } = enforcer.judge({ path: each, scope: 'Project', reason: 'restored', lazy: true });
        const parents = entry?.routes.flatMap(({ parent }) => parent ?? []) ?? [];
        return approval
          ? parents.map((name) => resolveManifestPath(approval.scope, name, { root, home, managed }))
          : [];
      });
      paths.push(...level);
    }
    const offered = [...this.event.history.offered.values()].map((file) => file.path);
    return unique([...paths, ...offered.slice(-MAX_IMPORT_HOPS)].map((each) => dirname(each)));
  }

  /** Whether Claude Code must have matched the signed patterns, and followed the signed import. */
  private wasLoadedAsSigned(context: SignedLaunchContext, { node, scoped }: OnDemandCandidate): boolean {
    const { triggers, offered } = this.event.history;
    if (node.parent && !scoped) return triggers.length === 0 || offered.has(pathKey(node.parent.path));
    if (!scoped) return true;
    const globsOnDisk = this.onDisk(context).document(node.realPath)?.globs;
    return globsOnDisk?.join('\n') === node.document.globs?.join('\n') && !hasChangedSinceStart(node.realPath);
  }
}
