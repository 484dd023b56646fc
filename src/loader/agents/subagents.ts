import { unique } from '../../base/collections.js';
import { BriefedError } from '../../base/errors.js';
import { quoteForUser } from '../../base/shell/quote.js';
import { type ContextEntry, entryOfFile, totalTokens } from '../context/entry.js';
import type { Definition } from '../definitions.js';
import { lacksGitBash } from '../git-bash.js';
import type { LaunchContext } from '../launch-context.js';
import type { InstructionNode } from '../load-pass.js';
import { type LoadedInstruction, Loader } from '../loader.js';
import { hookEntriesForSubagent } from '../plugins/hook-output.js';
import { additionalDirectoryEntries, attributionEntries, sandboxEntries } from '../setting-texts/entries.js';
import { skillEntriesAtLaunch } from '../skills/listing.js';
import type { TextCut } from '../types.js';
import { BUILT_IN_AGENTS, FORK } from './built-in.js';
import { findMainAgent } from './main-agent.js';
import { agentMemory } from './memory.js';
import { type MissingSkill, preloadedSkills } from './preloaded-skills.js';
import { systemPromptEntries } from './prompt.js';
import { agentFiles, modelOf, registeredAgents, toolsOf } from './registry.js';
import { inRequestOrder } from './request-order.js';
import { type AgentTools, hasTool, keyWithholding } from './tools.js';

/** What a subagent starts with. It loads on-demand files for itself, like any agent. */
export interface Subagent {
  name: string;
  /** Its file. Absent for a built-in agent. */
  path?: string;
  /** Which of the launch files it gets. */
  gets: 'all' | 'managed' | 'none';
  /** What only this agent gets, which is not part of `loaded`: its definition, its own memory and the skills that it names. */
  own: { path: string; kind: 'definition' | 'memory' | 'skill'; tokens: number; cut?: TextCut }[];
  /** The tokens that `omitClaudeMd: true` in its file would save at each start. Absent when that saves nothing. */
  omitClaudeMdSaves?: number;
  /** The key in its frontmatter that leaves it without the Skill tool, and so without the skill listing. */
  skillListingWithheldBy?: 'tools' | 'disallowedTools';
  /** The names under its `skills` key that give it nothing. */
  missingSkills: MissingSkill[];
}

export interface SubagentStart {
  agent: Subagent;
  /** The loader for the subagent's own model, which can have another tokenizer and other limits. */
  loader: Loader;
  /** The launch files that it gets. */
  nodes: InstructionNode[];
  /** Everything that the set-up adds to its first request, in the order sent. */
  entries: ContextEntry[];
}

/** The Agent tool ignores case, spaces, hyphens and underscores in a name that it does not find as written. */
function findAgent(context: LaunchContext, wanted: string): { name: string; definition?: Definition } {
  const files = agentFiles(context);
  const custom = registeredAgents(files);
  const names = unique([...custom.map(({ name }) => name), ...BUILT_IN_AGENTS.keys()]);
  const simplified = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');
  const name = names.includes(wanted) ? wanted : names.find((known) => simplified(known) === simplified(wanted));
  if (name !== undefined) return { name, definition: custom.find((agent) => agent.name === name) };
  const unused = files.find((file) => simplified(file.name) === simplified(wanted));
  const remedy = unused
    ? `Claude Code does not register its file. Run "briefed why ${quoteForUser(unused.path)}" for the reason.`
    : `Use one of: ${names.join(', ')}.`;
  throw new BriefedError('not-found', `Unknown agent "${wanted}". ${remedy}`);
}

/** Unlike other frontmatter switches, `omitClaudeMd` does not accept `yes` or 1. */
function launchFilesOf(name: string, definition: Definition | undefined): Subagent['gets'] {
  if (!definition) return BUILT_IN_AGENTS.get(name)?.getsLaunchFiles ? 'all' : 'none';
  return definition.data.omitClaudeMd === true || definition.data.omitClaudeMd === 'true' ? 'managed' : 'all';
}

function ownFiles(context: LaunchContext, definition: Definition, entries: ContextEntry[]): Subagent['own'] {
  const memory = agentMemory(context, definition);
  const tokensOf = (path: string): number => totalTokens(entries.filter((entry) => entry.path === path));
  const skills = entries.flatMap(({ kind, path, tokens }) =>
    kind === 'skill' && path ? [{ path, kind, tokens: tokens ?? 0 }] : [],
  );
  return [
    { path: definition.path, kind: 'definition', tokens: tokensOf(definition.path) },
    ...(memory?.state === 'sent'
      ? [{ path: memory.path, kind: 'memory' as const, tokens: tokensOf(memory.path), cut: memory.cut }]
      : []),
    ...skills,
  ];
}

/** A subagent gets no output style, language, agent listing or MCP instructions. */
function firstRequest(
  context: LaunchContext,
  name: string,
  tools: AgentTools | undefined,
  own: { systemPrompt: ContextEntry[]; files: LoadedInstruction[]; skills: ContextEntry[] },
): ContextEntry[] {
  const hasBash = hasTool(context.settings, tools, 'Bash') && !context.once(lacksGitBash);
  return inRequestOrder(context.model, {
    systemPrompt: own.systemPrompt,
    userMessage: [
      ...own.files.map(({ file }) => entryOfFile(file)),
      ...(hasBash ? attributionEntries(context) : []),
      ...own.skills,
    ],
    reminders: [
      ...hookEntriesForSubagent(context, name),
      ...(hasBash ? sandboxEntries(context) : []),
      ...additionalDirectoryEntries(context),
      ...(hasTool(context.settings, tools, 'Skill') ? skillEntriesAtLaunch(context) : []),
    ],
  });
}

/** A fork continues its parent's conversation with its parent's tools. */
function forkStart(loader: Loader): SubagentStart {
  const { context } = loader;
  const tools = findMainAgent(context, agentFiles(context))?.tools;
  const skillListingWithheldBy = tools && keyWithholding(tools, 'Skill');
  return {
    agent: { name: FORK, gets: 'all', own: [], skillListingWithheldBy, missingSkills: [] },
    loader,
    nodes: loader.launch.nodes,
    entries: [...loader.contextAtLaunch(), ...hookEntriesForSubagent(context, FORK)],
  };
}

/** An alias such as `opus` means the parent's model if that is of the same family. */
function ownModelOf(definition: Definition, parentModel: string | undefined): string | undefined {
  const model = modelOf(definition);
  const isAliasOfParent = model && /^(?:opus|sonnet|haiku)$/.test(model) && parentModel?.includes(model);
  return isAliasOfParent ? undefined : model;
}

function loaderForModelOf(parent: Loader, definition: Definition | undefined): Loader {
  const { context } = parent;
  const forced = context.variable('CLAUDE_CODE_SUBAGENT_MODEL')?.value;
  const model = (forced !== 'inherit' && forced) || (definition && ownModelOf(definition, context.model));
  return model && model !== context.model ? new Loader(context.machine, { ...context.options, model }) : parent;
}

/** Predicts the first request of the subagent that the main agent of `parent` starts under this name. */
export function subagentStart(parent: Loader, wanted: string): SubagentStart {
  const { name, definition } = findAgent(parent.context, wanted);
  if (name === FORK && !definition) return forkStart(parent);
  const loader = loaderForModelOf(parent, definition);
  const { context } = loader;
  const tools = definition ? toolsOf(context, definition) : BUILT_IN_AGENTS.get(name)?.tools;
  const gets = launchFilesOf(name, definition);
  const files = loader
    .atLaunch()
    .filter(({ node }) => gets === 'all' || (gets === 'managed' && node.scope === 'Managed'));
  const skills = definition ? preloadedSkills(context, definition) : { entries: [], missing: [] };
  const systemPrompt = definition ? systemPromptEntries(context, definition) : [];
  const entries = firstRequest(context, name, tools, { systemPrompt, files, skills: skills.entries });
  const omissible = totalTokens(files.flatMap(({ file }) => (file.scope === 'Managed' ? [] : [file])));
  const agent: Subagent = {
    name,
    path: definition?.path,
    gets,
    own: definition ? ownFiles(context, definition, entries) : [],
    omitClaudeMdSaves: definition && omissible > 0 ? omissible : undefined,
    skillListingWithheldBy: tools && keyWithholding(tools, 'Skill'),
    missingSkills: skills.missing,
  };
  return { agent, loader, nodes: files.map(({ node }) => node), entries };
}
