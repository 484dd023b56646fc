import type { SourceKind } from '../../../loader/context/source-kinds.js';

// How the audit and `enforce` get from a text's name to its file.

/** Which scope wins when several have a definition of one name. For skills and commands, the user's comes first. */
const SKILL_PRECEDENCE = ['Managed', 'User', 'Local', 'Project'];
const OTHER_PRECEDENCE = ['Managed', 'Local', 'Project', 'User'];

/** The note with which a listing names the folder of a nested skill. */
export const NESTED_SKILL_NOTE = /\((?:from (.+?)\/\.claude\/skills|scoped to (.+?)\/) — /;

/** Of several definitions with one name, Claude Code uses the one with the lowest number. */
export function precedenceOf(kind: SourceKind, { scope, plugin }: { scope: string; plugin?: string }): number {
  const order = kind === 'skill' || kind === 'skill-listing' ? SKILL_PRECEDENCE : OTHER_PRECEDENCE;
  return plugin ? order.length : order.indexOf(scope);
}
