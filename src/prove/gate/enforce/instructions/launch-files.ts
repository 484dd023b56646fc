import { pathKey } from '../../../../base/paths.js';
import { cutMemory } from '../../../../loader/delivery.js';
import { loadLaunchFiles } from '../../../../loader/launch.js';
import type { LaunchContext } from '../../../../loader/launch-context.js';
import { type InstructionNode, importRootOf, LoadPass } from '../../../../loader/load-pass.js';
import { parseDocument } from '../../../../loader/text/document.js';
import type { Scope } from '../../../../loader/types.js';
import { isAllowed } from '../../../approval/judge.js';
import type { OfferedFile, Ruling } from '../enforcer.js';
import type { InstructionEvent } from './event.js';
import { describeLoad, lineageOf, SignedLaunchContext } from './signed-context.js';

/** A launch file as Claude Code shows it to a mod. `content` has no frontmatter or comments, and is not yet marked. */
export interface LaunchFile {
  path: string;
  kind: string;
  content: string;
  parent?: string;
}

export interface LaunchAnswer {
  /** Absent when the offered files go through untouched. */
  files?: LaunchFile[];
  /** True when an edit may keep Claude Code from offering a signed file on demand. */
  affectsOnDemand: boolean;
}

const KINDS: Record<Scope, string> = {
  Managed: 'managed',
  User: 'user',
  Project: 'project',
  Local: 'local',
  AutoMem: 'memory',
};
const MEMORY_WARNING = '\n\n> WARNING: MEMORY.md is';

/** A kind that a later version adds needs approval, like a project's file. */
function scopeOf({ kind }: LaunchFile): Scope {
  return (Object.keys(KINDS) as Scope[]).find((scope) => KINDS[scope] === kind) ?? 'Project';
}

function contentOf(context: LaunchContext, source: string, scope: Scope): string {
  const { text } = parseDocument(source, context.claudeCode);
  if (scope !== 'AutoMem') return text;
  const { text: kept, cut } = cutMemory(text);
  return cut ? `${kept}${MEMORY_WARNING} too long. Only part of it was loaded.` : kept;
}

/** Each file with the route that Claude Code reports for it. */
function describeOffers({ speller }: InstructionEvent, files: LaunchFile[]): OfferedFile[] {
  const parents = new Map(files.map(({ path, parent }) => [path, parent]));
  return files.map((file) => {
    const importers: string[] = [];
    for (let next = file.parent; next && !importers.includes(next); next = parents.get(next)) importers.unshift(next);
    const lineage = importers.map((path) => speller.instructionFile(path));
    const route = file.parent ? { reason: 'include', parent: lineage.at(-1), lineage } : { reason: 'session_start' };
    return {
      path: speller.instructionFile(file.path),
      scope: scopeOf(file),
      lazy: false,
      ...route,
      text: file.content,
    };
  });
}

/** Turns the launch files that Claude Code offers into those that it would have offered for the signed sources. */
export class LaunchEnforcement {
  private readonly signed: SignedLaunchContext;
  /** What the loader predicts for the signed sources, by key and in the order sent. */
  private readonly predicted = new Map<string, InstructionNode>();
  private readonly replaced = new Set<string>();

  constructor(private readonly event: InstructionEvent) {
    const { place, enforcer, model } = event;
    this.signed = new SignedLaunchContext(place.currentProject, enforcer, { isOnDemand: false, model });
  }

  apply(files: LaunchFile[]): LaunchAnswer {
    const { event, signed } = this;
    const offers = describeOffers(event, files);
    const rulings = event.enforcer.preview(offers);
    const { nodes, agentsHiddenBy } = loadLaunchFiles(signed);
    this.predict(nodes);
    const kept = files.flatMap(
      (file, index) => this.enforce(file, offers[index] as OfferedFile, rulings[index] as Ruling) ?? [],
    );
    const isRewritten = kept.length < files.length || kept.some((file, index) => file !== files[index]);
    const hasUnapprovedFiles = isRewritten || signed.replaced.size + signed.hidden.size > 0;
    const added = hasUnapprovedFiles ? this.findMissing(new Set(offers.map(({ path }) => pathKey(path)))) : [];
    // Claude Code counts a withheld launch file as loaded, and a planted CLAUDE.md hides every nested AGENTS.md.
    const withholdsSignedFile = rulings.some(({ action, judgement }) => action === 'withhold' && judgement.entry);
    const mayHideAgentsMd = signed.hidden.size > 0 && !agentsHiddenBy;
    return {
      files: isRewritten || added.length > 0 ? this.merge(kept, added) : undefined,
      affectsOnDemand: signed.hasEditedScopedFile || withholdsSignedFile || mayHideAgentsMd,
    };
  }

  private predict(nodes: InstructionNode[]): void {
    for (const node of nodes) if (!this.predicted.has(pathKey(node.path))) this.predicted.set(pathKey(node.path), node);
  }

  private enforce(file: LaunchFile, reported: OfferedFile, reportedRuling: Ruling): LaunchFile | undefined {
    const { event, signed } = this;
    const node = this.predicted.get(pathKey(reported.path));
    // An edit can move an import to another importer, and below an AGENTS.md Claude Code reports only the top one.
    const isRerouted = reportedRuling.action === 'withhold' && node !== undefined;
    const offer = isRerouted ? { ...describeLoad(signed, node, false).route, text: file.content } : reported;
    const ruling = isRerouted ? (event.enforcer.preview([offer])[0] as Ruling) : reportedRuling;
    if (ruling.action === 'send') {
      if (!isAllowed(ruling.judgement)) event.enforcer.note(offer, 'overridden', ruling.judgement);
      return file;
    }
    if (ruling.action === 'withhold') {
      event.noteRewrite('launch', offer, ruling.judgement);
      return undefined;
    }
    const content = contentOf(signed, ruling.source, scopeOf(file));
    if (file.kind === KINDS.AutoMem && isSameMemory(file.content, content)) return { ...file, content };
    event.noteRewrite('launch', offer, ruling.judgement, content);
    this.replaced.add(pathKey(offer.path));
    if (!node && !file.parent) this.predictImportsOf(offer.path, scopeOf(file));
    return { ...file, content };
  }

  /** For a file that a flag brought, such as `--add-dir`. */
  private predictImportsOf(path: string, scope: Scope): void {
    const { signed } = this;
    this.predict(new LoadPass(signed, () => signed.externalImportsApproved).readFile(path, 'claude-md', scope));
  }

  /**
   * The signed files that an edit keeps Claude Code from offering: an import that it removed, a file that it emptied or
   * gave `paths`, or an AGENTS.md that a planted CLAUDE.md hides. A file that a flag left out stays out.
   */
  private findMissing(offered: Set<string>): InstructionNode[] {
    const { signed, event } = this;
    const missing = [...this.predicted].filter(([key]) => !offered.has(key));
    if (missing.length === 0) return [];
    const onDisk = loadLaunchFiles(signed.onDisk()).nodes;
    const keysOnDisk = new Set(onDisk.map(({ path }) => pathKey(path)));
    const scopesLeftOut = new Set(onDisk.filter(({ path }) => !offered.has(pathKey(path))).map(({ scope }) => scope));
    return missing.flatMap(([key, node]) => {
      const hasReplacedImporter = lineageOf(node)?.some((path) => this.replaced.has(pathKey(path)));
      if (!hasReplacedImporter && (keysOnDisk.has(key) || scopesLeftOut.has(node.scope))) return [];
      const file = { ...describeLoad(signed, node, false).route, source: node.document.source };
      if (!isAllowed(event.enforcer.judge(file))) return [];
      if (signed.replaced.has(node.path) && !hasReplacedImporter) {
        const edited = { ...file, source: signed.files.read(node.path) ?? '' };
        event.enforcer.note(edited, 'replaced');
      }
      return [node];
    });
  }

  /** Puts the predicted files in the loader's order. Any other file stays behind the one that it followed. */
  private merge(kept: LaunchFile[], added: InstructionNode[]): LaunchFile[] {
    const positions = new Map([...this.predicted.keys()].map((key, index) => [key, index]));
    const positionOf = ({ path }: LaunchFile) => positions.get(pathKey(this.event.speller.instructionFile(path)));
    let previous = -1;
    const placed = [...kept, ...added.map((node) => this.toLaunchFile(node))].map((file) => {
      previous = positionOf(file) ?? previous;
      return { file, position: file.kind === KINDS.AutoMem ? positions.size : previous };
    });
    return placed.sort((a, b) => a.position - b.position).map(({ file }) => file);
  }

  private toLaunchFile(node: InstructionNode): LaunchFile {
    const { path, scope, document } = node;
    const root = importRootOf(node);
    const parent = node.parent && (root.kind === 'agents-md' ? root : node.parent);
    return { path, kind: KINDS[scope], content: contentOf(this.signed, document.source, scope), parent: parent?.path };
  }
}

/** The warning after a cut quotes a line that the cut hides, so it is never passed on for a memory that needs approval. */
function isSameMemory(offered: string, signed: string): boolean {
  const end = signed.lastIndexOf(MEMORY_WARNING);
  return end < 0 ? offered === signed : offered.startsWith(signed.slice(0, end + MEMORY_WARNING.length));
}
