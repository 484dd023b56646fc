import { isInside, isSamePath } from '../../../../base/paths.js';
import type { Program } from './catalogue.js';
import type { Supplier, Suppliers } from './suppliers.js';

// Hooks, MCP servers and mods make their text at run time, so it cannot be compared. The files that supply them decide.

const MCP_INTRODUCTION = /^# MCP Server Instructions\n\nThe following MCP servers have provided[^\n]*\n*/;

function pathsOf(programs: Program[]): string[] {
  return programs.flatMap(({ paths }) => paths);
}

/** Whether a hook or server that no file supplies can only be Claude Code's own, or come with the user's account. */
function isUnknownProgramOwn(suppliers: Suppliers, kind: 'settings' | 'mcp-config'): boolean {
  const agents = suppliers.files.filter((file) => file.kind === 'agent');
  return suppliers.areFoldersUnchanged(kind) && agents.every((file) => suppliers.isAllowed(file));
}

/**
 * Whether the output of an event's hooks may be sent. Claude Code does not say which hook it is from, so one unapproved
 * hook withholds the output of all the hooks of that event.
 * @param hasFlagHook Whether `--settings` adds a hook for the event.
 */
export function maySendHookOutput(suppliers: Suppliers, event: string, text: string, hasFlagHook: boolean): boolean {
  const hooks = suppliers.programs('hook').filter(({ name }) => name === event);
  const [file, ...others] = suppliers.unapprovedAmong(pathsOf(hooks));
  const isKnown = hooks.length > 0 || (!suppliers.flags.mayHideSuppliers && isUnknownProgramOwn(suppliers, 'settings'));
  if (!file && !hasFlagHook && isKnown) return true;
  suppliers.report({ kind: 'hook-output', name: event, offered: text }, file);
  for (const other of others) suppliers.notify('withheld', other);
  return false;
}

/** A server keeps running as it was started, so its files must also be unchanged since then. */
function untrustedFileOf(suppliers: Suppliers, servers: Program[]): Supplier | undefined {
  const paths = pathsOf(servers);
  return suppliers.files.find((file) => paths.includes(file.path) && !suppliers.isTrusted(file));
}

/** A server's instructions can imitate the next server's heading, so all that follows an unapproved one is withheld. */
export function enforceMcpInstructions(suppliers: Suppliers, text: string): string | null {
  const [introduction] = MCP_INTRODUCTION.exec(text) ?? [];
  // Without the introduction, the text only names the servers that have disconnected.
  if (!introduction && !/^## /m.test(text)) return text;
  const servers = suppliers.programs('server');
  const isUnknownOwn = isUnknownProgramOwn(suppliers, 'mcp-config');
  const sections = text
    .slice(introduction?.length)
    .split(/\n\n(?=## )/)
    .map((offered) => {
      const name = /^## (.*)/.exec(offered)?.[1] ?? '';
      const named = servers.filter((server) => server.name === name);
      const file = untrustedFileOf(suppliers, named);
      const isFromAccount = name.startsWith('claude.ai ');
      const isOwn = isUnknownOwn && (isFromAccount || !suppliers.flags.mayHideSuppliers);
      return { name, offered, file, isApproved: named.length > 0 ? !file : isOwn };
    });
  const count = sections.findIndex(({ isApproved }) => !isApproved);
  if (count < 0) return text;
  for (const { name, offered, file } of sections.slice(count))
    suppliers.report({ kind: 'mcp-instructions', name, offered }, file ?? sections[count]?.file);
  const kept = sections.slice(0, count).map(({ offered }) => offered);
  return count > 0 ? (introduction ?? '') + kept.join('\n\n') : null;
}

/** Whether another plugin's mod may load. It could rewrite any text, so all of the plugin's files must be approved. */
export function mayLoadMod(suppliers: Suppliers, { root, provenance }: { root: string; provenance: string }): boolean {
  const plugins = suppliers.programs('plugin').filter((plugin) => isSamePath(plugin.root ?? '', root));
  const unapproved = suppliers.unapprovedAmong(pathsOf(plugins));
  for (const file of unapproved) suppliers.notify('withheld', file);
  if (plugins.length > 0) return unapproved.length === 0;
  const isInstalled = !provenance.endsWith('@inline') && !isInside(root, suppliers.root);
  if (!isInstalled) suppliers.notify('withheld', root);
  return isInstalled;
}
