import { basename } from 'node:path';
import { isInside } from '../base/paths.js';
import { estimateTokens } from '../base/tokens/estimate.js';
import { tokenizerOf } from '../base/tokens/tokenizer.js';
import { nestedAgentsMds } from '../loader/agents-md.js';
import type { LaunchContext } from '../loader/launch-context.js';
import { type InstructionNode, importRootOf } from '../loader/load-pass.js';
import type { Loader } from '../loader/loader.js';
import { candidatesIn, type OnDemandCandidate } from '../loader/on-demand.js';
import { parseDocument } from '../loader/text/document.js';
import { escapeLabels } from '../loader/text/escape-labels.js';
import { readFrontmatter } from '../loader/text/frontmatter.js';
import { onDemandDisabledBy } from '../loader/triggers.js';
import { shortDigest } from '../observe/sessions/agent-context.js';
import { TextCollector } from '../observe/sessions/texts.js';
import type { FileVersion, RuleFinder } from './gate.js';
import { type DeliverableFile, globHints, type OnDemandRule } from './rule.js';

type FilesByPath = Record<string, DeliverableFile>;

export function toDeliverable(
  { options, defaultModel }: LaunchContext,
  file: Omit<DeliverableFile, 'tokens' | 'sha256' | 'sourceSha256'>,
): DeliverableFile {
  const texts = new TextCollector();
  const text = escapeLabels(file.text);
  // With the main agent's model, each hook call would have to check every skill folder for a new plugin.
  const tokens = estimateTokens(text, tokenizerOf(options.model ?? defaultModel));
  const sourceSha256 = texts.addSource(file.source);
  const source = texts.byHash[sourceSha256] ?? '';
  return { ...file, text, tokens, sha256: texts.addDelivered(text), source, sourceSha256 };
}

export function deliverableFromNode(
  context: LaunchContext,
  { path, scope, parent, document }: InstructionNode,
): DeliverableFile {
  return toDeliverable(context, { path, scope, parent: parent?.path, text: document.text, source: document.source });
}

/** A skill's text, which keeps its comments. */
export function skillTextOf({ claudeCode }: LaunchContext, source: string): string {
  return source.slice(readFrontmatter(source, claudeCode)?.end ?? 0);
}

/** A file as it would be sent if it had another source. */
export function deliverableWithSource(
  { context }: Loader,
  { path, scope, parent }: DeliverableFile,
  source: string,
): DeliverableFile {
  const text =
    basename(path) === 'SKILL.md' ? skillTextOf(context, source) : parseDocument(source, context.claudeCode).text;
  return toDeliverable(context, { path, scope, parent, text, source });
}

export function toOnDemandRule({ node, base, scoped, matchesAsMainCheckout }: OnDemandCandidate): OnDemandRule {
  const globs = scoped ? node.document.globs : undefined;
  const loadsOnWrite = importRootOf(node).kind !== 'agents-md';
  return { path: node.path, base, globs, hints: globs && globHints(globs), matchesAsMainCheckout, loadsOnWrite };
}

/** The files that Claude Code could load for a file in `folder`, without excluded, denied or unapproved ones. */
export function onDemandCandidates({ context, launch }: RuleFinder, folder: string): OnDemandCandidate[] {
  if (onDemandDisabledBy(context) || !isInside(folder, context.cwd)) return [];
  const atLaunch = new Set(launch.nodes.map(({ path }) => path));
  const all = [...candidatesIn(context, folder), ...nestedAgentsMds(context, launch, folder)];
  // A launch file that a rule imports too is in the main agent's context, whether or not a transcript shows it.
  return all.filter(({ node }) => !atLaunch.has(node.path));
}

/** The on-demand files that can apply to the files in one folder. The cache loads `body` only when a text is needed. */
export function onDemandRulesFor(
  finder: RuleFinder,
  folder: string,
): { head: (OnDemandRule & FileVersion)[]; body: FilesByPath } {
  const { context } = finder;
  const candidates = onDemandCandidates(finder, folder);
  const body = Object.fromEntries(candidates.map(({ node }) => [node.path, deliverableFromNode(context, node)]));
  const rules = candidates.map(toOnDemandRule).map((rule) => {
    const { scope, sha256, sourceSha256 } = body[rule.path] as DeliverableFile;
    return { ...rule, scope, sourceSha256, digest: shortDigest(sha256) };
  });
  return { head: rules, body };
}
