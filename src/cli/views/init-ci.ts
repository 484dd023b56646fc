import { formatNumber } from '../../base/format.js';
import { quoteForUser } from '../../base/shell/quote.js';
import { PLACEHOLDER_OWNER, type Runner } from '../../install/ci/runner.js';
import type { CiSetup } from '../../install/ci/setup.js';
import type { LoaderNote } from '../../loader/types.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { plural } from '../terminal/text.js';

function runnerSentence(runner: Runner): string {
  if (runner.kind === 'dependency') return `It runs this project's own briefed, which ${runner.manager} installs.`;
  if (runner.source === 'placeholder') return '';
  const origin = runner.source === 'clone' ? ', which this briefed was cloned from' : '';
  return `It runs the action ${runner.action}${origin}.`;
}

function workflowSentences({ workflow, branch, runner, subfolder }: CiSetup, screen: Screen): string[] {
  const path = screen.showPath(workflow.path);
  if (workflow.outcome === 'unchanged') return [`The workflow is already in ${path}.`];
  if (workflow.outcome === 'kept')
    return [`Kept the existing workflow, ${path}. To see what briefed would write, add --print.`];
  const start = subfolder && `, for sessions that start in ${subfolder}/`;
  const verb = workflow.outcome === 'filled' ? 'Updated' : 'Wrote';
  return [`${verb} ${path}. It checks pull requests and pushes to ${branch.name}${start}.`, runnerSentence(runner)];
}

function budgetSentence({ budget, tokens }: CiSetup, verb: string, screen: Screen): string {
  const place = `${formatNumber(budget.limit)} tokens in ${screen.showPath(budget.path)}`;
  const action = budget.text === undefined ? `Kept the budget of ${place}` : `${verb} a budget of ${place}`;
  return `${action}. The launch costs ~${formatNumber(tokens)} today.`;
}

/** What stands between the user and a passing workflow. */
function obstacles(setup: CiSetup, screen: Screen): string[] {
  const { workflow, branch, errors, isOverBudget, ignored, otherHost } = setup;
  const folder = screen.showPath(setup.folder);
  const check = `briefed check${folder === '.' ? '' : ` ${quoteForUser(folder)}`}`;
  const isOwn = workflow.outcome !== 'kept';
  const effect = `Pull requests fail only on new errors, but the run on ${branch.name} fails until these are fixed. `;
  return [
    workflow.hasPlaceholder &&
      `The workflow cannot run yet, because briefed does not know its own address on GitHub. In ${screen.showPath(workflow.path)}, replace ${PLACEHOLDER_OWNER} with the account that hosts briefed.`,
    errors > 0 &&
      `The check fails today, with ${plural(errors, 'error')}. ${isOwn ? effect : ''}To see what is wrong, run ${check}. With --fix it repairs what it can.`,
    isOverBudget &&
      `A budget is exceeded today, which fails every run. ${check} shows by how much. Raise the budget, or run briefed trim.`,
    isOwn &&
      branch.isGuess &&
      `No remote names a default branch, so the workflow assumes ${branch.name}. If that is wrong, change "branches" in it.`,
    ...ignored
      .map(screen.showPath)
      .map((path) => `Git ignores ${path}, but CI needs it. Run git add --force ${quoteForUser(path)}.`),
    otherHost &&
      `This repository is on ${otherHost}, and the workflow is for GitHub. In another CI, fetch the whole history and run ${check} --base origin/${branch.name}... with the three dots.`,
  ].filter((text) => typeof text === 'string');
}

export function ciSetupView(setup: CiSetup, screen: Screen): string[] {
  const { workflow, budget, errors, isOverBudget } = setup;
  const done = [
    workflowSentences(setup, screen).filter(Boolean).join(' '),
    budgetSentence(setup, 'Set', screen),
    errors === 0 && !isOverBudget ? 'The check passes today.' : '',
  ];
  const changed = [
    ...(workflow.outcome === 'written' || workflow.outcome === 'filled' ? [workflow.path] : []),
    ...(budget.text === undefined ? [] : [budget.path]),
  ];
  const commit = changed.length > 0 ? [`Commit ${changed.map(screen.showPath).join(' and ')}.`] : [];
  const steps = [...obstacles(setup, screen), ...commit].flatMap((text, index) => {
    const [first = '', ...rest] = paragraph(screen, text, 5);
    return [`  ${index + 1}. ${first.trimStart()}`, ...rest];
  });
  return sections(
    done.flatMap((text) => paragraph(screen, text)),
    steps.length > 0 ? [screen.paint('bold', 'Next'), ...steps] : [],
  );
}

export function ciPreviewNotes(setup: CiSetup, screen: Screen): LoaderNote[] {
  const { path, outcome } = setup.workflow;
  const action = outcome === 'kept' || outcome === 'unchanged' ? 'keep' : 'write';
  return [
    `Nothing was written. Without --print, briefed would ${action} ${screen.showPath(path)}.`,
    ...(setup.budget.text === undefined ? [] : [budgetSentence(setup, 'It would set', screen)]),
    ...obstacles(setup, screen),
  ].map((message) => ({ message }));
}
