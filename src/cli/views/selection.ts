import type { AuditSelection } from '../../prove/audit/types.js';

/** Such as "project example.com/acme/app, on machine laptop-7". `quote` formats each name and time. */
export function describeSelection(
  { project, machine, since, until, session, commit }: AuditSelection,
  quote = (text: string): string => text,
): string {
  if (commit) return `the session that made commit ${quote(commit)}`;
  if (session) return `session ${quote(session)}`;
  const parts = [project ? `project ${quote(project)}` : 'every project'];
  if (machine) parts.push(`on machine ${quote(machine)}`);
  if (since) parts.push(`since ${quote(since)}`);
  if (until) parts.push(`until ${quote(until)}`);
  return parts.join(', ');
}
