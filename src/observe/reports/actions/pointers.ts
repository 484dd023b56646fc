import { groupBy } from '../../../base/collections.js';
import { isSamePath } from '../../../base/paths.js';
import { isLineInSection, type LaunchPart, sharedLaunchFiles } from '../../../predict/analysis/parts.js';
import type { Project } from '../../../predict/project.js';
import { whyItStays } from '../../../predict/trim/advice/must-stay.js';
import { sectionsAround } from '../../../predict/trim/advice/text.js';
import { findPointers } from '../../sessions/pointers/find.js';
import { pathForUser } from './commands.js';
import { requestsCarrying, sessionsCarrying } from './sample.js';
import { type Action, type Evidence, MIN_SESSIONS } from './types.js';

/** Guidance for a rare danger is worth its pointer, however seldom it is read. */
const RARE_BUT_NEEDED = /secur|safe|secret|credential|\bauth|privacy|incident|emergenc|rollback|disaster|\bnever\b/i;

function mustStay(project: Project, node: LaunchPart['node'], line: number): boolean {
  const [section] = sectionsAround(node.document, line).toSorted((a, b) => b.line - a.line);
  const cause = whyItStays(project, { node, section })?.cause;
  const text = node.document.source.split('\n')[line - 1] ?? '';
  return (cause !== undefined && cause !== 'everyday-work') || RARE_BUT_NEEDED.test(text);
}

/** Finds the lines of the project's launch files whose pointers no session followed. `moved` are the parts that other actions move. */
export function actionsForPointers(evidence: Evidence, project: Project, moved: LaunchPart[]): Action[] {
  const lines = groupBy(evidence.pointers, ({ path, line }) => `${line} ${path}`);
  return [...lines.values()].flatMap((pointers): Action[] => {
    const [first] = pointers;
    if (first?.line === undefined || pointers.some(({ read }) => read > 0)) return [];
    const { path, line, tokens } = first;
    const node = sharedLaunchFiles(project).find((each) => isSamePath(each.node.path, path))?.node;
    if (!node || mustStay(project, node, line)) return [];
    if (moved.some((part) => part.node === node && isLineInSection(line, part.section))) return [];
    // Nothing is known about a pointer that was added to the line since.
    if (findPointers(node.document.source).filter((each) => each.line === line).length > pointers.length) return [];
    const sessions = Math.min(...pointers.map((each) => each.sessions));
    const place = `${pathForUser(evidence, path)}:${line}`;
    if (sessions < MIN_SESSIONS) {
      evidence.notJudged.push(
        `Advice on the pointer at ${place} needs ${MIN_SESSIONS} sessions, and it had ${sessions}.`,
      );
      return [];
    }
    const targets = pointers.map(({ target }) => pathForUser(evidence, target)).join(' and ');
    const carrying = sessionsCarrying(evidence, node).slice(0, sessions);
    return [
      {
        kind: 'pointer',
        path,
        summary: `Remove the pointer to ${targets}. It was followed in 0 of ${sessions} sessions. If that text should have applied, reword the pointer to say when to read it, or make the text a scoped rule.`,
        command: `# In ${place}, delete the sentence that points to ${targets}`,
        edit: { path, line, removePointersTo: pointers.map(({ target }) => target) },
        saves: tokens,
        cost: Math.round(tokens * requestsCarrying(carrying)),
      },
    ];
  });
}
