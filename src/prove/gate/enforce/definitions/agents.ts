import { join } from 'node:path';
import { BUILT_IN_AGENT_NAMES } from '../../../../loader/agents/built-in.js';
import { agentMemoryText, memoryFolderName } from '../../../../loader/agents/memory.js';
import {
  agentListingLine,
  agentPrompt,
  memoryScopeOf,
  possibleAgentListingLines,
} from '../../../../loader/agents/text.js';
import { withoutCutNotice } from '../../../../loader/text/notices.js';
import {
  EMPTY_MEMORY,
  MEMORY_HEADING,
  MEMORY_SECTION,
} from '../../../../observe/sessions/transcripts/context/system-prompt.js';
import { POSSIBLE_TEXTS, splitDefinition } from '../../../approval/definitions/texts.js';
import { textHash } from '../../../approval/renderings.js';
import { enforceEntries, type ListingRules } from './listing.js';
import type { Supplier, Suppliers } from './suppliers.js';
import { WITHHELD_AGENT_PROMPT } from './withheld-agent.js';

/** What Claude Code said about an agent when it last offered it to the model. */
export interface AgentOffer {
  agent: string;
  description: string;
  /** `built-in`, `plugin`, or a source of settings such as `projectSettings`. */
  source: string;
  provider: { plugin: string };
}

/** An agent's type. There is no offer if the session has no Agent tool, or for an agent that Claude Code starts itself. */
export interface OfferedAgent {
  name: string;
  offer?: AgentOffer;
}

const INTRODUCTION = /^(?:Available|New) agent types[^\n]*\n/;
const CLOSING = /\n\nWhen you launch multiple agents[^\n]*$/;
const REMOVED =
  /(?:^|\n\n)(The following agent types are no longer available[^\n]*)((?:\n- [\w:.-]+)+)(?:\n\n[^\n]*)?$/;
const SUBAGENT_NOTES = ['\n\nMessages from the agent that launched you', '\n\nNotes:\n- Agent threads always '];
const NO_MEMORY = 'Your MEMORY.md is currently empty.';
const SCOPE_OF_SOURCE: Record<string, string> = {
  policySettings: 'Managed',
  userSettings: 'User',
  projectSettings: 'Project',
};

export function agentSuppliers(suppliers: Suppliers, { name, offer }: OfferedAgent): Supplier[] {
  const files = suppliers.namedOrSigned('agent', name);
  if (!offer) {
    // `--agent` may leave out a plugin's prefix.
    const hasName = ({ kind, names }: Supplier) => kind === 'agent' && names?.some((each) => each.endsWith(`:${name}`));
    return files.length > 0 || BUILT_IN_AGENT_NAMES.has(name) ? files : suppliers.files.filter(hasName);
  }
  if (offer.source !== 'plugin')
    return files.filter(({ scope, pluginName }) => !pluginName && scope === SCOPE_OF_SOURCE[offer.source]);
  return files.filter(({ pluginName, installedPlugin = offer.provider.plugin }) => {
    return pluginName && installedPlugin === offer.provider.plugin;
  });
}

/** Whether an agent is Claude Code's own, or one that an approved plugin's mod has registered. */
export function needsNoFile(suppliers: Suppliers, agent: OfferedAgent): boolean {
  const { name, offer } = agent;
  if (offer && (offer.source === 'built-in' || offer.provider.plugin.endsWith('@builtin'))) return true;
  if (agentSuppliers(suppliers, agent).length > 0) return false;
  if (offer) return offer.source === 'plugin' && suppliers.isPluginApproved(offer.provider.plugin.split('@')[0]);
  if (BUILT_IN_AGENT_NAMES.has(name) || name === 'workflow-subagent') return true;
  return !suppliers.flags.hasAgents && suppliers.areFoldersUnchanged('agent');
}

/** @param isComplete False for a listing of only the agents that are new. */
function listingRules(suppliers: Suppliers, offers: AgentOffer[], isComplete: boolean): ListingRules {
  const { claudeCode } = suppliers;
  const agentOf = (name: string): OfferedAgent => ({ name, offer: offers.find(({ agent }) => agent === name) });
  return {
    kind: 'agent-listing',
    suppliersOf: (name) => agentSuppliers(suppliers, agentOf(name)),
    isListedName: (name) => agentOf(name).offer !== undefined || suppliers.named('agent', name).length > 0,
    needsNoApproval({ name }, { items, followsUnapproved }) {
      const agent = agentOf(name);
      const [file] = agentSuppliers(suppliers, agent);
      if (!agent.offer || !(file ? suppliers.isExempt(file) : needsNoFile(suppliers, agent))) return false;
      // The listing may shorten the description of a built-in agent, so the two cannot be compared.
      const isImitated = offers.some(({ description }) => description.includes(`\n- ${name}`));
      const isOnlyOne = isComplete && !isImitated && items.filter((item) => item.name === name).length === 1;
      return isOnlyOne || !followsUnapproved;
    },
    isLineOf: ({ name, text }, _, source) => possibleAgentListingLines(source, name, claudeCode).includes(text),
    render(name, _, source) {
      const isListed = possibleAgentListingLines(source, name, claudeCode).length > 0;
      return isListed ? agentListingLine(name, splitDefinition(source).data, true, claudeCode) : undefined;
    },
  };
}

/** Returns null if nothing is left. Of an agent that is no longer available, only the name is sent. */
export function enforceAgentListing(suppliers: Suppliers, text: string, offers: AgentOffer[]): string | null {
  const [, heading, names] = REMOVED.exec(text) ?? [];
  const added = text.replace(REMOVED, '');
  const [introduction = ''] = INTRODUCTION.exec(added) ?? [];
  const body = added.slice(introduction.length).replace(CLOSING, '');
  const rules = listingRules(suppliers, offers, introduction.startsWith('Available'));
  const entries = body ? enforceEntries(suppliers, rules, body) : [];
  if (entries.join('\n') === body) return body || heading ? text : null;
  // The last description can imitate the words that close the listing, so those are sent only after an unchanged entry.
  const closing = body.endsWith(`\n${entries.at(-1)}`) ? added.slice(introduction.length + body.length) : '';
  const parts = [
    entries.length > 0 && introduction + entries.join('\n') + closing,
    heading && closing && heading + names,
  ];
  return parts.filter(Boolean).join('\n\n') || null;
}

/** The approved body, with the variables of a plugin's agent filled in. */
export function renderAgentBody(suppliers: Suppliers, file: Supplier, source: string): string {
  const body = agentPrompt(source, suppliers.claudeCode);
  const root = suppliers.pluginRootOf(file);
  if (root === undefined) return body;
  return body.replace(/\$\{CLAUDE_(PLUGIN_ROOT|PROJECT_DIR)\}/g, (_, name) =>
    name === 'PLUGIN_ROOT' ? root : suppliers.cwd,
  );
}

/** Whether a text is an approved body of an agent or output style, by the audit's own comparison. */
export function isApprovedPrompt(suppliers: Suppliers, file: Supplier, name: string, text: string): boolean {
  const occasion = { name, path: file.path, claudeCode: suppliers.claudeCode };
  for (const source of suppliers.approvedSources(file))
    for (const possible of POSSIBLE_TEXTS.agent?.({ ...file, source }, occasion) ?? [])
      if (textHash(possible) === textHash(text)) return true;
  return false;
}

/** The file of an agent's memory, if the source asks for one and that file is on disk or signed. */
export function memoryOf(suppliers: Suppliers, name: string, source: string): Supplier | undefined {
  const scope = memoryScopeOf(splitDefinition(source).data);
  if (!scope) return undefined;
  const folder = scope === 'local' ? 'agent-memory-local' : 'agent-memory';
  const inProject = join(suppliers.cwd, '.claude', folder, memoryFolderName(name), 'MEMORY.md');
  if (scope !== 'user') return suppliers.at(inProject);
  return suppliers.named('auto-memory', memoryFolderName(name)).find(({ path }) => !path.startsWith(suppliers.cwd));
}

function enforceMemory(suppliers: Suppliers, name: string, folder: string, notes: string): string {
  const file = suppliers.at(join(folder, 'MEMORY.md'));
  if (file ? suppliers.isExempt(file) : EMPTY_MEMORY.test(notes.trim())) return notes;
  const offered = withoutCutNotice(notes);
  const approved = file ? [...suppliers.approvedSources(file)].map(agentMemoryText) : [];
  if (approved.some((text) => textHash(text) === textHash(offered))) return notes;
  suppliers.report({ kind: 'auto-memory', name, offered, sent: approved[0] }, file);
  return approved[0] ?? NO_MEMORY;
}

/** Where the text starts that Claude Code, or `--append-system-prompt`, puts after an agent's body and memory. */
function endOfDefinition({ flags }: Suppliers, prompt: string, isSubagent: boolean): number {
  const appended = `\n\n${flags.appendedPrompt}`;
  if (!isSubagent) return prompt.length - (flags.appendedPrompt && prompt.endsWith(appended) ? appended.length : 0);
  // A body can imitate these words, but the real ones come after it.
  return SUBAGENT_NOTES.map((words) => prompt.lastIndexOf(words)).find((index) => index >= 0) ?? prompt.length;
}

/** The system prompt of an agent, with its approved body and memory. */
export function enforceAgentPrompt(
  suppliers: Suppliers,
  agent: OfferedAgent,
  prompt: string,
  isSubagent: boolean,
): string {
  if (needsNoFile(suppliers, agent)) return prompt;
  const { name } = agent;
  const files = agentSuppliers(suppliers, agent);
  const end = endOfDefinition(suppliers, prompt, isSubagent);
  const [section] = prompt.slice(0, end).matchAll(MEMORY_SECTION);
  const offered = prompt.slice(0, section?.index ?? end);
  const approved = files.find((each) => isApprovedPrompt(suppliers, each, name, offered));
  const file = approved ?? files[0];
  const onDisk = file && suppliers.sourceOnDisk(file);
  // Claude Code's own words about memory cannot be compared with anything, so only the file shows that they are genuine.
  const isFileKnown =
    file !== undefined &&
    (suppliers.isExempt(file) || suppliers.isUnchanged(file)) &&
    (agent.offer?.source === 'userSettings' || (files.length === 1 && suppliers.areFoldersUnchanged('agent')));
  const [source] = file ? suppliers.approvedSources(file) : [];
  let body = offered;
  if (!approved && !(isFileKnown && suppliers.isAllowed(file))) {
    const sent = file && source !== undefined ? renderAgentBody(suppliers, file, source) : undefined;
    suppliers.report({ kind: 'agent', name, offered, sent }, file);
    body = sent ?? WITHHELD_AGENT_PROMPT;
  }
  const notesAt = section ? prompt.indexOf(MEMORY_HEADING, section.index) : -1;
  if (!section?.[1] || notesAt < 0 || notesAt > end || source === undefined) return body + prompt.slice(end);
  const notes = enforceMemory(suppliers, name, section[1], prompt.slice(notesAt + MEMORY_HEADING.length, end));
  const isSectionGenuine = isFileKnown && onDisk?.includes('# Persistent Agent Memory') === false;
  const advice = isSectionGenuine ? prompt.slice(section.index, notesAt) : '';
  return body + advice + MEMORY_HEADING + notes + prompt.slice(end);
}

/** Claude Code puts the main agent's `initialPrompt` before the first prompt of `claude -p "..."`. */
export function enforceInitialPrompt(suppliers: Suppliers, agent: OfferedAgent, prompt: string): string {
  const [file] = agentSuppliers(suppliers, agent);
  const initialPromptOf = (source = ''): string => String(splitDefinition(source).data.initialPrompt ?? '').trim();
  const offered = file && !suppliers.isAllowed(file) ? initialPromptOf(suppliers.sourceOnDisk(file)) : '';
  if (!file || !offered || !prompt.includes(offered)) return prompt;
  const [source] = suppliers.approvedSources(file);
  const sent = initialPromptOf(source);
  if (sent === offered) return prompt;
  suppliers.report({ kind: 'agent', name: agent.name, offered, sent: sent || undefined }, file);
  return prompt.replace(offered, () => sent).trim() || WITHHELD_AGENT_PROMPT;
}
