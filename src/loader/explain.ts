import { resolve } from 'node:path';
import { pathKey } from '../base/paths.js';
import type { Tokenizer } from '../base/tokens/estimate.js';
import { skillToolWithheldBy } from './agents/main-agent.js';
import { type Subagent, subagentStart } from './agents/subagents.js';
import { type CompactionFate, compactionFates, compactionNotes, fateIfNeverRestored } from './compaction.js';
import { breakdownOf, type ContextBreakdown } from './context/breakdown.js';
import { type ContextEntry, entryOfFile, totalTokens } from './context/entry.js';
import { toLoadedFile } from './delivery.js';
import type { FirstRead } from './first-read.js';
import type { Loader } from './loader.js';
import { hookEntriesForRead } from './plugins/hook-output.js';
import type { SimulatedSession } from './session.js';
import { skillCompactionCut } from './skills/compaction.js';
import { type SkillListing, skillListing } from './skills/listing.js';
import { type NoTriggerReason, readSucceeds, resolveReadPath } from './triggers.js';
import type { LoadedFile, LoaderNote, SkippedFile, TextCut, WaitingFile } from './types.js';
import { type VersionChoice, versionChoice } from './version-choice.js';
import { mainCheckoutNotes, nearMissNotes, unexpectedLaunchNotes } from './why/notes.js';

export interface ExplainQuery {
  /** Files that the model reads, in order. A path may be relative to `cwd`. */
  touch?: string[];
  /** Include each file's text. */
  text?: boolean;
  /** Add what a compaction keeps and loses. */
  afterCompact?: boolean;
  /** Describe this subagent's context, not the main one. */
  agent?: string;
}

export interface AfterCompact {
  /** The files in `loaded`. If nothing was touched, also the waiting files, as if they had loaded. */
  files: ({ path: string; tokens: number } & CompactionFate)[];
  /** The skills that compaction would cut short if they had been invoked. */
  skills: { name: string; path: string; cut: TextCut }[];
}

export interface Explanation {
  schema: 1;
  cwd: string;
  /** The repository's root, or `cwd` where there is none. */
  root: string;
  /** The version of Claude Code that the prediction is for. */
  client: string;
  clientChoice: VersionChoice;
  tokenizer: Tokenizer;
  /** In context order: the launch, then each touch. */
  loaded: LoadedFile[];
  /** Everything that the set-up adds, instruction files included, in the order sent: the launch, then each touch. */
  context: ContextEntry[];
  /** What could still load. */
  waiting: WaitingFile[];
  skipped: SkippedFile[];
  skills: SkillListing;
  /** For each touch, `files` counts what it added to `loaded`, `none` says why it is no trigger, and `fails` marks a failed Read. */
  touches: { path: string; files: number; tokens: number; none?: NoTriggerReason; fails?: boolean }[];
  firstRead: FirstRead;
  /** `launch` covers the instruction files of the launch, and `total` its whole context. */
  tokens: { launch: number; total: number; touched: number; waiting: number; skills: number };
  /** What `tokens.total` is made of. */
  breakdown: ContextBreakdown;
  agent?: Subagent;
  afterCompact?: AfterCompact;
  notes: LoaderNote[];
}

function explainCompaction(
  loader: Loader,
  session: SimulatedSession,
  launched: LoadedFile[],
  touched: LoadedFile[],
  includeWaiting: boolean,
): AfterCompact {
  const { context } = loader;
  const launchPaths = new Set(launched.map(({ path }) => path));
  const opened = new Set([...session.opened].filter((path) => !launchPaths.has(path)));
  const fates = compactionFates(context, session.onDemand, opened);
  const waiting = includeWaiting ? loader.scan().waiting : [];
  const unknown: CompactionFate = { fate: 'may-return', because: 'depends' };
  const withFate = ({ path, tokens }: LoadedFile, fate = unknown) => ({ path, tokens, ...fate });
  return {
    files: [
      ...launched.map((file) => withFate(file, { fate: 'returns', because: 'launch' })),
      ...touched.map((file, index) => withFate(file, fates[index])),
      ...waiting.map(({ file, node }) => withFate(file, fateIfNeverRestored(context, node))),
    ],
    skills: loader.skills().flatMap((skill) => {
      const cut = skillCompactionCut(context, skill);
      return cut ? [{ name: skill.name, path: skill.path, cut }] : [];
    }),
  };
}

export function explain(parent: Loader, query: ExplainQuery): Explanation {
  const subagent = query.agent === undefined ? undefined : subagentStart(parent, query.agent);
  const agent = subagent?.agent;
  const loader = subagent?.loader ?? parent;
  const { context } = loader;
  const hasSkillTool = !(agent ? agent.skillListingWithheldBy : skillToolWithheldBy(context));
  const initial = subagent?.nodes ?? loader.launch.nodes;
  const launched = initial.map((node) => toLoadedFile(context, node, false));

  const atLaunch = subagent?.entries ?? loader.contextAtLaunch();

  const session = loader.session(initial);
  const touched: LoadedFile[] = [];
  const touchedContext: ContextEntry[] = [];
  const touches = (query.touch ?? []).map((written) => {
    const path = resolveReadPath(context, written);
    const { added, skills, none } = session.read(path, undefined, resolve(context.cwd, written));
    const files = added.map(({ node }) => ({ ...toLoadedFile(context, node, true), trigger: path }));
    touched.push(...files);
    const fails = readSucceeds(context, path) ? undefined : true;
    touchedContext.push(...hookEntriesForRead(context, path, !fails), ...files.map(entryOfFile));
    if (hasSkillTool) touchedContext.push(...skills);
    return { path, files: files.length, tokens: totalTokens(files), none, fails };
  });

  const scan = loader.scan();
  const inContext = new Set(session.onDemand.map(({ path }) => pathKey(path)));
  const waiting = scan.waiting.filter(({ node }) => !inContext.has(pathKey(node.path))).map(({ file }) => file);
  const skills = hasSkillTool ? skillListing(context) : { entries: [], tokens: 0, text: '' };
  const withTextIfAsked = <T extends { text?: string }>(item: T): T =>
    query.text ? item : { ...item, text: undefined };
  return {
    schema: 1,
    cwd: context.cwd,
    root: context.root,
    client: context.claudeCode.version,
    clientChoice: versionChoice(context.options),
    tokenizer: context.limits.tokenizer,
    loaded: [...launched, ...touched].map(withTextIfAsked),
    context: [...atLaunch, ...touchedContext].map(withTextIfAsked),
    waiting: waiting.map(withTextIfAsked),
    skipped: loader.skipped(),
    skills: withTextIfAsked(skills),
    touches,
    firstRead: scan.firstRead,
    tokens: {
      launch: totalTokens(launched),
      total: totalTokens(atLaunch),
      touched: totalTokens(touched),
      waiting: totalTokens(waiting),
      skills: skills.tokens,
    },
    breakdown: breakdownOf(atLaunch, context.limits, agent !== undefined),
    agent,
    afterCompact: query.afterCompact
      ? explainCompaction(loader, session, launched, touched, touches.length === 0)
      : undefined,
    notes: [
      ...loader.notes(),
      ...(query.afterCompact ? compactionNotes(context) : []),
      ...(agent ? [] : unexpectedLaunchNotes(loader)),
      ...mainCheckoutNotes(loader, atLaunch),
      ...nearMissNotes(
        loader,
        session,
        touches.map(({ path }) => path),
      ),
    ],
  };
}
