import { existsSync } from 'node:fs';
import { uniqueBy } from '../../../../base/collections.js';
import { isSamePath, pathKey } from '../../../../base/paths.js';
import { deliverableFromNode } from '../../../../keep/on-demand-rules.js';
import type { DeliverableFile } from '../../../../keep/rule.js';
import { loadLaunchFiles } from '../../../../loader/launch.js';
import { type InstructionNode, importRootOf } from '../../../../loader/load-pass.js';
import { parseDocument } from '../../../../loader/text/document.js';
import { INJECTED_PREFIX, labelFile } from '../../../../observe/sessions/injected-context.js';
import { recordSuppressedCopy } from '../../../../observe/sessions/record-rewrites.js';
import { isAllowed, type JudgedFile, type Judgement } from '../../../approval/judge.js';
import { sourceHash } from '../../../approval/renderings.js';
import type { OfferedFile } from '../enforcer.js';
import { asPreview, splitAgentsMdContext } from './agents-md-parts.js';
import {
  cutNotice,
  type FileText,
  hasHeader,
  headerReadings,
  withHeader,
  withoutExactCutNotice,
} from './attachment-text.js';
import type { InstructionEvent } from './event.js';
import { type Mechanism, nodesTriggeredBy, RouteFinder, type SignedRoute } from './routes.js';
import { describeLoad, importsOf, lineageOf, type SignedLaunchContext } from './signed-context.js';

/** The text to send in place of an attachment or a part of one. Null withholds it. */
export type Answer = string | null;

/** A file that briefed sends itself, in the form that keep uses. */
export interface Delivery {
  file: DeliverableFile;
  text: string;
}

/** A file with its header, as Claude Code sends it on demand. */
function render(context: SignedLaunchContext, node: InstructionNode): string {
  const { path, text, cut } = describeLoad(context, node, true).delivered;
  const file = withHeader({ path, body: text });
  if (!cut) return file;
  return importRootOf(node).kind === 'agents-md'
    ? asPreview(file)
    : file + cutNotice(path, text.split('\n').length + 1);
}

/** Enforces the files that Claude Code loads when a call or a mention touches a folder. */
export class OnDemandEnforcement {
  private cachedRoutes?: RouteFinder;

  constructor(private readonly event: InstructionEvent) {}

  private get routes(): RouteFinder {
    this.cachedRoutes ??= new RouteFinder(this.event);
    return this.cachedRoutes;
  }

  /** A nested CLAUDE.md, a rule, or an import of one. */
  enforceFile(attachment: string): Answer {
    return this.enforce(attachment, attachment, 'memory', true);
  }

  /** The context that mods added to a call or a mention. `contexts` has the entries of recent ones. */
  enforceAgentsMds(attachment: string, contexts: string[][]): Answer {
    const split = splitAgentsMdContext(attachment, contexts);
    if (!split) return attachment;
    const parts = split.parts.flatMap(
      ({ shown, text, isExact }) => (hasHeader(text) ? this.enforce(shown, text, 'agents-md', isExact) : shown) ?? [],
    );
    return parts.length > 0 ? split.label + parts.join('\n') : null;
  }

  /**
   * The signed files that these triggers load and that Claude Code will not offer, because it counts a withheld or
   * replaced text as loaded, or because an edit has changed the route. `isKept` says whether keep has sent a file.
   */
  deliverMissing(triggers: string[], isRead: boolean, isKept: (path: string) => boolean): Delivery[] {
    const [context] = this.routes.contexts as [SignedLaunchContext];
    const mechanisms: Mechanism[] = isRead ? ['memory', 'agents-md'] : ['memory'];
    const missing = triggers.flatMap((trigger) =>
      mechanisms.flatMap((mechanism) => this.findMissing(context, trigger, mechanism)),
    );
    const files = uniqueBy(missing, ({ path }) => path).filter(({ path }) => !isKept(path));
    return files.map((node) => this.deliver(context, node));
  }

  /** `shown` is what Claude Code would send, and `text` is the whole file with its header. */
  private enforce(shown: string, text: string, mechanism: Mechanism, isExact: boolean): Answer {
    const { enforcer, history, speller } = this.event;
    const readings = headerReadings(text);
    const reading = readings.findLast(({ path }) => existsSync(path)) ?? readings[0];
    if (!reading)
      return this.withhold({ path: '', scope: 'Project', reason: 'restored', text }, { verdict: 'unknown' });
    const path = speller.instructionFile(reading.path);
    const found = this.routes.find(path, mechanism);
    const route = found ? describeLoad(found.context, found.node, true).route : unknownRoute(path);
    history.noteOffer(route);

    const offer = { ...route, text: withoutExactCutNotice(reading) };
    const judgement = enforcer.judge(offer);
    // Nothing vouches for the text of an exempt file, so its header must be beyond doubt.
    const isDoubtful = judgement.verdict === 'exempt' && !(isExact && readings.length === 1);
    const isApproved = isAllowed(judgement) && (found !== undefined || judgement.verdict === 'exempt');
    if (found && this.isSecondCopy(found.node)) {
      recordSuppressedCopy(this.event.place.call, path, shown);
      return null;
    }
    if ((isApproved && !isDoubtful) || enforcer.isOverridden) {
      if (!isApproved) enforcer.note(offer, 'overridden', asObjection(judgement));
      history.setDifference(path, undefined);
      return shown;
    }
    if (!found || !this.isApprovedSource(found.context, found.node))
      return this.withhold(offer, asObjection(judgement));
    const signed = render(found.context, found.node);
    if (!isDoubtful) return this.replace(offer, judgement, reading, found);
    const isSame = [signed, withHeader({ path, body: found.node.document.text })].includes(text);
    return isSame ? shown : signed;
  }

  private withhold(offer: OfferedFile, judgement: Judgement): null {
    this.event.noteRewrite('on-demand', offer, judgement);
    // A file that briefed has sent itself stays in the context.
    if (!this.event.history.differenceOf(offer.path)?.isAdded) this.event.history.setDifference(offer.path, {});
    return null;
  }

  private replace(offer: OfferedFile, judgement: Judgement, reading: FileText, found: SignedRoute): string {
    const { event } = this;
    const { context, node } = found;
    const signed = render(context, node);
    event.noteRewrite('on-demand', offer, judgement, signed);
    event.history.setDifference(node.path, { sent: sourceHash(node.document.source) });
    const imports = this.importsOnlySigned(found, reading.body).map((each) => {
      const text = render(context, each);
      event.noteAddedImport(describeLoad(context, each, true).route, text);
      event.history.setDifference(each.path, {
        sent: sourceHash(each.document.source),
        isAdded: true,
        importer: node.path,
      });
      return text;
    });
    return [signed, ...imports].join('\n');
  }

  /** The files that the signed version imports, at any depth, through an import that the offered text lacks. */
  private importsOnlySigned({ context, node, alongside }: SignedRoute, offeredBody: string): InstructionNode[] {
    const offered = importsOf(context, parseDocument(offeredBody, context.claudeCode), node.realPath);
    const depth = lineageOf(node)?.length ?? 0;
    return alongside.filter((each) => {
      const chain = [...(lineageOf(each) ?? []), each.path];
      const direct = chain[depth] === node.path ? chain[depth + 1] : undefined;
      if (!direct || !this.isApprovedSource(context, each)) return false;
      // Claude Code asks about an attachment again after a resume or an approval, and the answer must keep its imports.
      const difference = this.event.history.differenceOf(each.path);
      if (difference?.isAdded) return difference.importer === node.path;
      const isOfferedToo = offered.some((path) => isSamePath(path, direct)) && existsSync(direct);
      return !isOfferedToo && !this.hasFromClaudeCode(context, each);
    });
  }

  private isApprovedSource(context: SignedLaunchContext, node: InstructionNode): boolean {
    const { route } = describeLoad(context, node, true);
    return isAllowed(this.event.enforcer.judge({ ...route, source: node.document.source }));
  }

  private isSecondCopy({ path, document }: InstructionNode): boolean {
    const difference = this.event.history.differenceOf(path);
    return difference?.isAdded === true && difference.sent === sourceHash(document.source);
  }

  private hasFromClaudeCode(context: SignedLaunchContext, { path }: InstructionNode): boolean {
    const { history } = this.event;
    if (history.loaded.has(pathKey(path)) && !history.differenceOf(path)) return true;
    return context.once(loadLaunchFiles).nodes.some((each) => each.path === path);
  }

  private findMissing(context: SignedLaunchContext, trigger: string, mechanism: Mechanism): InstructionNode[] {
    const { history, enforcer } = this.event;
    const nodes = nodesTriggeredBy(context, trigger, mechanism);
    if (nodes.length === 0) return [];
    const onDisk = nodesTriggeredBy(this.routes.onDisk(context), trigger, mechanism).map(({ path }) => path);
    const willBeOffered = (path: string): boolean => onDisk.includes(path) && !history.loaded.has(pathKey(path));
    return nodes.filter((node) => {
      const difference = history.differenceOf(node.path);
      if (difference?.sent === sourceHash(node.document.source)) return false;
      if (!difference && (onDisk.includes(node.path) || history.opened.has(pathKey(node.path)))) return false;
      // An importer that is about to be replaced brings its imports with it.
      if (lineageOf(node)?.some((path) => context.replaced.has(path) && willBeOffered(path))) return false;
      return !this.hasFromClaudeCode(context, node) && (enforcer.isOverridden || this.isApprovedSource(context, node));
    });
  }

  private deliver(context: SignedLaunchContext, node: InstructionNode): Delivery {
    const { enforcer, history } = this.event;
    const { path, document } = node;
    const { route } = describeLoad(context, node, true);
    const onDisk = { ...route, reason: 'reinjected', source: context.files.read(path) ?? '' };
    if (enforcer.isOverridden) enforcer.decide(onDisk);
    else if (context.replaced.has(path)) enforcer.note(onDisk, 'replaced');
    history.setDifference(path, { sent: sourceHash(document.source), isAdded: true });
    const file = deliverableFromNode(context, node);
    const preamble = 'This instruction file applies here, and takes the place of any earlier copy.';
    return { file, text: `${INJECTED_PREFIX}${preamble}\n${labelFile(file)}` };
  }
}

/** With this route, only a file that is one of the user's own by its place can pass. */
export function unknownRoute(path: string): JudgedFile {
  return { path, scope: 'Project', reason: 'restored', lazy: true };
}

/** The text of a file without a signed route can be approved, and then the route is what is wrong. */
export function asObjection(judgement: Judgement): Judgement {
  return isAllowed(judgement) ? { ...judgement, verdict: 'wrong-route' } : judgement;
}
