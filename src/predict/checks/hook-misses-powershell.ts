import { uniqueBy } from '../../base/collections.js';
import { parseHookEntry } from '../../base/hook-entry.js';
import { matcherFits } from '../../loader/plugins/hooks.js';
import type { WrittenHook } from '../../loader/settings/hook-schema.js';
import type { Problem } from '../finding.js';
import { isSlowToTry } from '../hooks/matchers.js';
import { lineOf } from '../hooks/positions.js';
import { usesPowerShellTool } from '../hooks/shells-in-use.js';
import { hookSources } from '../hooks/sources.js';
import type { Project } from '../project.js';

/** briefed's own entries are left to `briefed doctor`. */
function isGuard({ event, error, handler, matcher = '' }: WrittenHook): boolean {
  return event === 'PreToolUse' && !error && !parseHookEntry(handler) && !isSlowToTry(matcher);
}

function runsFor(tool: string, { matcher = '' }: WrittenHook): boolean {
  return matcherFits(matcher, tool);
}

/** Finds files whose PreToolUse hooks see Bash calls and no PowerShell calls, in a project that uses both. */
export function* hookMissesPowerShell(project: Project): Iterable<Problem> {
  if (!usesPowerShellTool(project.context, project.options.personal)) return;
  for (const source of hookSources(project)) {
    const guards = source.hooks.filter(isGuard);
    // A hook that names PowerShell shows that the author has handled it. A hook for every tool does not.
    if (guards.some((hook) => hook.matcher?.includes('PowerShell'))) continue;
    const missing = guards.filter((hook) => runsFor('Bash', hook) && !runsFor('PowerShell', hook));
    for (const { event, matcher = '', location } of uniqueBy(missing, (hook) => String(hook.matcher))) {
      yield {
        code: 'hook-misses-powershell',
        facts: { event },
        path: source.path,
        line: lineOf(project, source, [...source.location, ...location.slice(0, 2), 'matcher']),
        subject: `${event} ${matcher}`,
        message: 'This hook checks Bash commands, but the same commands pass unchecked through the PowerShell tool.',
        remedy: 'Add "|PowerShell" to the matcher, and make sure that the hook understands PowerShell commands.',
      };
    }
  }
}
