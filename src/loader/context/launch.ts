import { agentListing } from '../agents/listing.js';
import { findMainAgent } from '../agents/main-agent.js';
import { initialPromptEntries, systemPromptEntries } from '../agents/prompt.js';
import { agentFiles } from '../agents/registry.js';
import { inRequestOrder } from '../agents/request-order.js';
import { agentHookEntries, agentServerEntries } from '../agents/run-time.js';
import { hasTool } from '../agents/tools.js';
import { compareNames } from '../definitions.js';
import type { DeliveredFile } from '../delivery.js';
import { lacksGitBash } from '../git-bash.js';
import type { LaunchContext } from '../launch-context.js';
import { hookEntriesAtLaunch } from '../plugins/hook-output.js';
import { mcpEntries } from '../plugins/mcp-servers.js';
import {
  additionalDirectoryEntries,
  attributionEntries,
  languageEntries,
  memoryDirectoryEntries,
  sandboxEntries,
} from '../setting-texts/entries.js';
import { skillEntriesAtLaunch } from '../skills/listing.js';
import { outputStyleEntries } from '../styles/inventory.js';
import { type ContextEntry, entryOfFile } from './entry.js';

/** Everything that the set-up adds to the main agent's first request, in the order sent. */
export function contextAtLaunch(context: LaunchContext, files: DeliveredFile[]): ContextEntry[] {
  const agents = agentFiles(context);
  const main = findMainAgent(context, agents);
  const definition = main?.definition;
  const ownPrompt = definition ? systemPromptEntries(context, definition) : [];
  const hasBash = hasTool(context.settings, main?.tools, 'Bash') && !context.once(lacksGitBash);
  const servers = [...mcpEntries(context), ...agentServerEntries(context, definition)];
  return inRequestOrder(context.model, {
    // An agent's prompt replaces Claude Code's own, which names the memory folder.
    systemPrompt: ownPrompt.length > 0 ? ownPrompt : memoryDirectoryEntries(context),
    userMessage: [
      ...files.map(entryOfFile),
      ...(hasBash ? attributionEntries(context) : []),
      ...(definition ? initialPromptEntries(context, definition) : []),
    ],
    reminders: [
      ...hookEntriesAtLaunch(context, 'SessionStart'),
      ...agentHookEntries(context, definition, 'SessionStart'),
      ...(hasBash ? sandboxEntries(context) : []),
      ...additionalDirectoryEntries(context),
      ...outputStyleEntries(context),
      ...languageEntries(context),
      ...agentListing(context, agents, main),
      ...servers.sort((a, b) => compareNames(a.name ?? '', b.name ?? '')),
      ...(hasTool(context.settings, main?.tools, 'Skill') ? skillEntriesAtLaunch(context) : []),
      ...hookEntriesAtLaunch(context, 'UserPromptSubmit'),
      ...agentHookEntries(context, definition, 'UserPromptSubmit'),
    ],
  });
}
