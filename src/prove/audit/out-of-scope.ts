import { unique } from '../../base/collections.js';
import { canonicalProject, projectOfRemote } from '../../base/git/remote.js';
import { isWindowsPath, pathBelow } from '../../base/paths.js';
import type { Session } from '../../observe/sessions/session.js';
import { isOutsideRepositories, mayBelongToCheckout, rootOfCheckout } from '../approval/checkouts.js';
import { isFolderProject } from '../approval/manifest-paths.js';
import { auditedFilesOf } from './audited-files.js';
import { emptyFindings } from './combine.js';
import type { ManifestLogEntry } from './entries.js';
import type { SessionAudit } from './types.js';

/** A project's name or a pattern, without the differences in spelling that do not matter. */
function normalise(name: string): string {
  if (!isFolderProject(name))
    return projectOfRemote(name) ?? canonicalProject(name.toLowerCase().replace(/(?:\.git)?\/*$/, ''));
  // A repository without a remote is named after its `.git` folder.
  const folder = isWindowsPath(name) ? name.replaceAll('\\', '/').toLowerCase() : name;
  return folder.replace(/(?<=.)\/(?:\.git\/?)?$/, '');
}

/** `*` stands for any text. A regular expression could take too long on a name that a sender chose. */
function matches(pattern: string, name: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return name === first;
  if (!name.startsWith(first)) return false;
  let end = first.length;
  for (const part of rest) {
    const start = name.indexOf(part, end);
    if (start < 0) return false;
    end = start + part.length;
  }
  return name.slice(end).endsWith(last);
}

/** Whether a pattern matches the project, and none that starts with `!` does. An unknown project is always in scope. */
export function isOutOfScope(project: string | undefined, patterns: string[] = []): boolean {
  if (project === undefined || patterns.length === 0) return false;
  const name = normalise(project);
  // A pattern that starts with `*` may mean a remote, whose letter case does not matter, or a folder, whose case does.
  const matching = patterns.filter((written) => {
    const pattern = written.replace(/^!/, '');
    return matches(normalise(pattern), name) || matches(pattern, name);
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}

/**
 * For a session that started outside any repository: the projects below its folder whose files it loaded. A pruned
 * session has no loads any more, so its last audit names them.
 */
export function projectsBelow(session: Session, manifests: ManifestLogEntry[]): string[] {
  const pruned = (session.prunings ?? []).flatMap(({ audited }) => audited?.projectsBelow ?? []);
  if (!isOutsideRepositories(session.project, session)) return unique(pruned).sort();
  const paths = unique(auditedFilesOf(session).flatMap((file) => (mayBelongToCheckout(file) ? [file.path] : [])));
  const loaded = manifests.flatMap(({ observation: { checkout, project } }) => {
    const holds = (path: string): boolean => {
      const root = checkout && rootOfCheckout(checkout, path, session);
      return Boolean(root && pathBelow(session.root, root));
    };
    return project && paths.some(holds) ? [project] : [];
  });
  return unique([...pruned, ...loaded]).sort();
}

/** The audit of a session that is only counted. */
export function outOfScopeAudit({ id: sessionId, project = '', started, ended, ...session }: Session): SessionAudit {
  const loads = session.loads.filter(({ inherited }) => !inherited).length;
  const isCounted = session.requests > 0 || loads > 0 || session.gaps.length > 0;
  return {
    ...{ sessionId, project, started, ended, isEvidence: false },
    ...emptyFindings(),
    ...(isCounted && { notJudged: { 'out-of-scope': 1 }, outOfScope: { [project]: { sessions: 1, loads } } }),
    gate: [],
    controls: { sessionId, controls: [], prompts: 0, ungated: 0 },
  };
}
