import type { StoredFinding } from '../../src/server/jobs/findings.js';

/**
 * The command is pasted into a shell, and a path may have been chosen by whoever planted the file. So a value appears only
 * if it means the same in sh, PowerShell and cmd. Otherwise the user fills in the placeholder.
 */
function shellWord(value: string, placeholder: string): string {
  if (/^[\w./][\w./:-]*$/.test(value)) return value;
  const isQuotable = /^(?!-)(?:[\p{L}\p{N}\p{M}_ ./:~@+,()[\]-]|\\(?=[\p{L}\p{N}.]))+$/u.test(value);
  return isQuotable ? `"${value}"` : placeholder;
}

/** The `briefed waive` command that accepts a finding within the view's filter, if a waiver can accept it. */
export function waiveCommand(
  finding: StoredFinding,
  { machine, since }: { machine?: string; since?: string },
): string | undefined {
  const option = (flag: string, value: string | undefined, placeholder: string): string[] =>
    value ? [flag, shellWord(value, placeholder)] : [];
  if (finding.of !== 'load' && finding.of !== 'gap') return undefined;
  return [
    'briefed waive',
    ...(finding.path ? [shellWord(finding.path, 'PATH')] : []),
    ...(finding.of === 'load' ? option('--sha256', finding.sha256?.slice(0, 16), 'HASH') : ['--gap', finding.kind]),
    ...(finding.project ? option('--project', finding.project, 'PROJECT') : ['--all']),
    ...option('--machine', machine, 'MACHINE'),
    ...option('--since', since, 'TIME'),
    '--reason REASON --key KEY',
  ].join(' ');
}
