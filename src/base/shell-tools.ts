import type { ShellName } from './shell/types.js';

export interface ShellTool {
  shell: ShellName;
  /** True if Claude Code treats a line that plainly shows a file as a Read, and loads that file's instructions. */
  loadsOnRead: boolean;
  /** True if a call returns while its line is still running. */
  isBackground: boolean;
}

/** The tools of Claude Code that run the command line in their `command` input. */
export const SHELL_TOOLS = new Map<string, ShellTool>([
  ['Bash', { shell: 'bash', loadsOnRead: true, isBackground: false }],
  ['PowerShell', { shell: 'powershell', loadsOnRead: false, isBackground: false }],
  ['Monitor', { shell: 'bash', loadsOnRead: false, isBackground: true }],
]);

/** The tools that run a line to its end, one for each shell. */
export const FOREGROUND_SHELL_TOOLS = [...SHELL_TOOLS].flatMap(([name, { isBackground }]) =>
  isBackground ? [] : name,
);

/** Makes Claude Code offer the PowerShell tool where it is not the default. */
export const POWERSHELL_VARIABLE = 'CLAUDE_CODE_USE_POWERSHELL_TOOL';

export interface ShellCall extends ShellTool {
  line: string;
}

/** The command line that a tool call runs. Undefined for any other call. */
export function shellCallOf(tool: unknown, input: unknown): ShellCall | undefined {
  const shellTool = SHELL_TOOLS.get(String(tool));
  const line = (input as { command?: unknown } | null | undefined)?.command;
  return shellTool && typeof line === 'string' ? { ...shellTool, line } : undefined;
}
