import { compareText } from '../../base/collections.js';
import { formatNumber } from '../../base/format.js';
import { totalTokens } from '../../loader/context/entry.js';
import { exceededLimit } from '../analysis/file-cost.js';
import type { Problem } from '../finding.js';
import type { Project } from '../project.js';

/** About as much as Claude Code's own prompt and tools cost. */
const MAX_LAUNCH_TOKENS = 20_000;

/** Finds a launch that is costly because it has many texts. A project that sets a budget has chosen its own limit. */
export function* launchTooLarge(project: Project): Iterable<Problem> {
  const tokens = project.launchTokens();
  if (tokens <= MAX_LAUNCH_TOKENS || project.config.budget?.launch !== undefined) return;
  const atLaunch = project.instructions().filter(({ waiting }) => !waiting);
  // `fileTooLong` reports these files. If they explain the excess, there is nothing to add.
  const tooLong = atLaunch.filter((checked) => exceededLimit(project, checked)).map(({ file }) => file);
  if (tokens - totalTokens(tooLong) <= MAX_LAUNCH_TOKENS) return;

  // Text from managed settings has a name in angle brackets, and no file to report on.
  const texts = project.launchTexts().filter(({ path }) => !path.startsWith('<'));
  // The order of rules depends on the file system, and the fingerprint must not.
  const byPath = texts.toSorted((a, b) => compareText(project.show(a.path), project.show(b.path)));
  const largest = byPath.toSorted((a, b) => b.tokens - a.tokens).slice(0, 3);
  // The main file is preferred, because the fingerprint would change whenever another file became the largest.
  const roots = atLaunch.filter(({ node, file }) => file.scope === 'Project' && !node.parent).map(({ file }) => file);
  const firstRule = byPath.find(({ path }) => roots.some((file) => file.kind === 'rule' && file.path === path));
  const main = (roots[0]?.kind === 'rule' ? firstRule : roots[0]) ?? largest[0];
  if (!main) return;
  const list = largest.map((text) => `${project.show(text.path)} (~${formatNumber(text.tokens)})`).join(', ');
  yield {
    code: 'launch-too-large',
    facts: { tokens, limit: MAX_LAUNCH_TOKENS },
    path: main.path,
    message: `Every session starts with ~${formatNumber(tokens)} tokens from ${formatNumber(texts.length)} texts. The largest are ${list}.`,
    remedy:
      '"briefed trim" shows what can move out of the launch. To accept the cost, set budget.launch in .claude/briefed.json.',
    tokens: tokens - MAX_LAUNCH_TOKENS,
  };
}
