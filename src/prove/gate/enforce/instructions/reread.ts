import { existsSync } from 'node:fs';
import { isSamePath, pathKey } from '../../../../base/paths.js';
import { loadLaunchFiles } from '../../../../loader/launch.js';
import { isAllowed, type JudgedFile } from '../../../approval/judge.js';
import { notInForceLine } from '../notice.js';
import {
  decodeEntities,
  formatReadResult,
  isReadResultOf,
  parseChangeNote,
  parseFileReference,
  parseReadResult,
  showsOnlyLinesOf,
} from './attachment-text.js';
import type { InstructionEvent } from './event.js';
import { wasEverWithheld } from './history.js';
import { type Answer, asObjection, unknownRoute } from './on-demand.js';
import { RouteFinder } from './routes.js';
import { describeLoad } from './signed-context.js';

const INSTRUCTION_NAME = /[\\/](?:(?:CLAUDE|CLAUDE\.local|AGENTS)\.md|\.claude[\\/]rules[\\/].*\.md)$/is;
const INSTRUCTION_KINDS = ['claude-md', 'agents-md', 'rule', 'import', 'auto-memory'];

/** An instruction file that Claude Code has read again, and whose text needs approval. */
interface RereadFile {
  route: JudgedFile;
  /** The approved source, if there is one and a signed route loads it. */
  source?: string;
}

/**
 * Enforces what Claude Code sends when it reads a loaded file again: a note of changed lines, or a restore after a
 * compaction. It does the same for ordinary files, which pass.
 */
export class RereadEnforcement {
  constructor(private readonly event: InstructionEvent) {}

  enforceChangeNote(attachment: string): Answer {
    const note = parseChangeNote(attachment);
    const path = note && this.resolve(note.paths);
    if (!note || !path) return null;
    const file = this.findInstructionFile(path);
    if (!file || (file.source !== undefined && showsOnlyLinesOf(note.lines, file.source))) return attachment;
    return this.withhold('change-note', file, attachment);
  }

  /** A mentioned file, which is not a load, or a restored one. */
  enforceReadResult(attachment: string): Answer {
    const { event } = this;
    const result = parseReadResult(attachment);
    if (!result) return null;
    const path = event.speller.instructionFile(result.path);
    const file = event.history.takeMention(result.path) ? undefined : this.findInstructionFile(path);
    if (!file || (file.source !== undefined && isReadResultOf(result, file.source))) return attachment;
    // A model that has opened the file would take the signed text for what is on disk.
    if (file.source === undefined || event.history.opened.has(pathKey(path)) || event.enforcer.isOverridden)
      return this.withhold('restore', file, attachment);
    const signed = formatReadResult(result.path, file.source);
    event.noteRewrite('restore', { ...file.route, text: attachment }, this.objectionTo(file, attachment), signed);
    return signed;
  }

  /** Claude Code names a file that it does not restore, and tells the model to read it. */
  enforceReference(attachment: string): Answer {
    const paths = parseFileReference(attachment);
    if (!paths) return null;
    const path = this.resolve(paths);
    const file = path ? this.findInstructionFile(path) : undefined;
    if (!file || this.event.enforcer.isOverridden) return attachment;
    const onDisk = this.event.place.project.machine.host;
    const isApproved = file.source !== undefined && existsSync(file.route.path);
    return isApproved && isAllowed(this.event.enforcer.judge({ ...file.route, source: onDisk.read(file.route.path) }))
      ? attachment
      : null;
  }

  /** The file that an escaped path names. An instruction file is preferred to an ordinary one with a similar name. */
  private resolve(spellings: string[]): string | undefined {
    const { history, speller } = this.event;
    const decoded = spellings.at(-1);
    const offered = [...history.offered.values()].find(({ path }) => decodeEntities(path) === decoded);
    const path = offered?.path ?? spellings.findLast((each) => existsSync(each) || history.opened.has(pathKey(each)));
    return path && speller.instructionFile(path);
  }

  /** After a resume, nothing shows how a file came. It then counts as loaded if it could have been. */
  private isInstructionFile(path: string): boolean {
    const { history, place } = this.event;
    if (history.offered.has(pathKey(path))) return true;
    if (history.opened.has(pathKey(path))) return false;
    if (INSTRUCTION_NAME.test(path) || wasEverWithheld(place.call, place.project.cwd, path)) return true;
    const { enforcer } = this.event;
    return (['Project', 'User', 'Managed'] as const).some((scope) =>
      INSTRUCTION_KINDS.includes(enforcer.judge({ ...unknownRoute(path), scope }).entry?.kind ?? ''),
    );
  }

  /** Undefined for an ordinary file, and for one that needs no approval. */
  private findInstructionFile(path: string): RereadFile | undefined {
    if (!this.isInstructionFile(path)) return undefined;
    const { enforcer, history } = this.event;
    const routes = new RouteFinder(this.event);
    const [atLaunch] = routes.contexts.flatMap((context) => {
      const node = context.once(loadLaunchFiles).nodes.find((each) => isSamePath(each.path, path));
      return node ? [{ context, node }] : [];
    });
    const found = atLaunch ?? routes.find(path, 'memory') ?? routes.find(path, 'agents-md');
    const earlier = history.offered.get(pathKey(path)) ?? unknownRoute(path);
    const route = found ? describeLoad(found.context, found.node, !atLaunch).route : earlier;
    const source = found?.node.document.source;
    const judgement = enforcer.judge({ ...route, source });
    if (judgement.verdict === 'exempt') return undefined;
    return { route, source: isAllowed(judgement) ? source : undefined };
  }

  private objectionTo({ route }: RereadFile, attachment: string) {
    return asObjection(this.event.enforcer.judge({ ...route, text: attachment }));
  }

  private withhold(occasion: 'change-note' | 'restore', file: RereadFile, attachment: string): Answer {
    const { event } = this;
    const { route, source } = file;
    const offer = { ...route, text: attachment };
    if (event.enforcer.isOverridden) {
      event.enforcer.note(offer, 'overridden', this.objectionTo(file, attachment));
      return attachment;
    }
    event.noteRewrite(occasion, offer, this.objectionTo(file, attachment));
    if (source === undefined && !event.history.opened.has(pathKey(route.path))) return null;
    return `Note on ${JSON.stringify(route.path)}: ${notInForceLine(source === undefined ? 'withhold' : 'replace')}`;
  }
}
