import { uniqueBy } from '../../../../base/collections.js';
import { agentMemoryText, memoryFolderName } from '../../../../loader/agents/memory.js';
import { memoryScopeOf } from '../../../../loader/agents/text.js';
import { agentTools, frontmatterList } from '../../../../loader/agents/tools.js';
import { isFrontmatterTrue } from '../../../../loader/definitions.js';
import { splitDefinition } from '../../../approval/definitions/texts.js';
import { agentSuppliers, memoryOf, needsNoFile, type OfferedAgent, renderAgentBody } from './agents.js';
import type { Supplier, Suppliers } from './suppliers.js';
import { AGENT_COPY_DESCRIPTION, WITHHELD_AGENT_PROMPT } from './withheld-agent.js';

// Older versions of Claude Code show a mod no agent's system prompt. The mod registers a copy of each approved agent,
// and starts the copy whenever Claude Code may hold another version of the file.

export interface AgentCopy extends Record<string, unknown> {
  name: string;
}

/** The copy to start in an agent's place, and the text to put before its task. */
export interface Substitution {
  copy: string;
  preface: string;
}

const WITHHELD_COPY = 'withheld-agent';
const COPIED_KEYS = ['model', 'effort', 'maxTurns', 'isolation'];
/** Claude Code ignores these in a plugin's agent. */
const PRIVILEGED_KEYS = ['permissionMode', 'hooks', 'mcpServers'];
const MAX_NAME_LENGTH = 64;

function copyName(name: string): string {
  return memoryFolderName(name).slice(-MAX_NAME_LENGTH);
}

function copyOf(suppliers: Suppliers, file: Supplier): AgentCopy[] {
  const [source] = suppliers.approvedSources(file);
  if (source === undefined) return [];
  const { data } = splitDefinition(source);
  const hasMemory = memoryScopeOf(data) !== undefined;
  if (suppliers.isExempt(file) && !hasMemory) return [];
  const ownName = typeof data.name === 'string' ? data.name : file.names?.[0]?.split(':').at(-1);
  const { allowed, denied } = agentTools(data, hasMemory);
  const keys = file.pluginName ? COPIED_KEYS : [...COPIED_KEYS, ...PRIVILEGED_KEYS];
  const copy = {
    ...Object.fromEntries(keys.map((key) => [key, data[key] ?? undefined])),
    name: copyName([file.pluginName, ownName].filter(Boolean).join(':')),
    description: AGENT_COPY_DESCRIPTION,
    prompt: renderAgentBody(suppliers, file, source) || '.',
    tools: allowed,
    disallowedTools: denied,
    skills: frontmatterList(data.skills),
    background: isFrontmatterTrue(data.background) || undefined,
    omitClaudeMd: isFrontmatterTrue(data.omitClaudeMd) || undefined,
  };
  return ownName ? [copy] : [];
}

export function agentCopies(suppliers: Suppliers): AgentCopy[] {
  const files = [...suppliers.signed('agent'), ...suppliers.files.filter(({ kind }) => kind === 'agent')];
  const copies = uniqueBy(files, ({ path }) => path).flatMap((file) => copyOf(suppliers, file));
  const withheld = { name: WITHHELD_COPY, description: AGENT_COPY_DESCRIPTION, prompt: WITHHELD_AGENT_PROMPT };
  return uniqueBy([withheld, ...copies], ({ name }) => name);
}

/** Undefined if the agent can start as it is. `action` is what the caller does otherwise. */
export function substituteAgent(
  suppliers: Suppliers,
  agent: OfferedAgent,
  action: 'replaced' | 'withheld',
): Substitution | undefined {
  if (needsNoFile(suppliers, agent)) return undefined;
  const { name, offer } = agent;
  const files = agentSuppliers(suppliers, agent);
  const [file] = files;
  const [source] = file ? suppliers.approvedSources(file) : [];
  const memory = source === undefined ? undefined : memoryOf(suppliers, name, source);
  const hasUnapprovedMemory = memory !== undefined && !suppliers.isAllowed(memory);
  const mayBeHidden = (!offer || offer.source === 'projectSettings') && !suppliers.areFoldersUnchanged('agent');
  const isTrusted = file !== undefined && !mayBeHidden && files.every((each) => suppliers.isTrusted(each));
  if (isTrusted && !hasUnapprovedMemory) return undefined;

  const isReplaced = action === 'replaced';
  if (!file || !suppliers.isAllowed(file) || (!isReplaced && !isTrusted)) {
    const offered = file ? renderAgentBody(suppliers, file, suppliers.sourceOnDisk(file) ?? '') : '';
    const sent = isReplaced && file && source !== undefined ? renderAgentBody(suppliers, file, source) : undefined;
    suppliers.report({ kind: 'agent', name, offered, sent }, file);
  }
  const [notes] = memory ? [...suppliers.approvedSources(memory)].map(agentMemoryText) : [];
  if (hasUnapprovedMemory) {
    const offered = agentMemoryText(suppliers.sourceOnDisk(memory) ?? '');
    suppliers.report({ kind: 'auto-memory', name, offered, sent: isReplaced ? notes : undefined }, memory);
  }
  const preface = notes ? `Your memory, from ${memory?.path}:\n\n${notes}\n\nYour task:\n\n` : '';
  return { copy: source === undefined ? WITHHELD_COPY : copyName(name), preface };
}
