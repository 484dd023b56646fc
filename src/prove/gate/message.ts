import { getOrCreate, unique } from '../../base/collections.js';
import { pinnedPluginOf } from '../approval/definitions/pin-path.js';
import { type JudgedFile, type Judgement, manifestScopesFor } from '../approval/judge.js';
import { manifestPathOf, type ResolvedBases } from '../approval/manifest-paths.js';

export type GateOccasion = 'prompt' | 'tool' | 'compaction' | 'keep' | 'transcript';

/** A file that is not authorised. If it `isAlreadyRead`, Claude Code will send that text whatever is on disk now. */
export interface Objection {
  file: JudgedFile;
  judgement: Judgement;
  trigger?: string;
  isAlreadyRead?: boolean;
}

const MAX_LISTED_FILES = 8;
const TELL_THE_USER = 'Do not work around this, but tell the user.';

const REFUSAL_OPENINGS: Record<GateOccasion, string> = {
  prompt: 'This prompt was not sent, because it would load',
  tool: 'This call was not run, because it would load',
  compaction: 'The conversation was not compacted, because that would load',
  keep: 'keep did not send',
  transcript: 'The session was stopped, because the model has received',
};

/** The model reads this message and an attacker may choose a file's name, so the name is sanitised and shortened. */
export function displayName(path: string, bases: ResolvedBases): string {
  const plugin = pinnedPluginOf(path);
  const name = (plugin ? `the plugin ${plugin}` : (manifestPathOf('project', path, bases) ?? path)).replace(
    /[\p{C}<>]/gu,
    '?',
  );
  return name.length > 160 ? `${name.slice(0, 60)}…${name.slice(-99)}` : name;
}

export function describeCause({ verdict, approval, policy }: Judgement): string {
  if (policy) return `the policy "${policy}" forbids it`;
  if (!approval) return 'there is no manifest that could approve it';
  if (verdict === 'unlisted')
    return approval.files.length === 0 && approval.fault
      ? `the manifest is void: ${approval.fault}`
      : 'it is not in the manifest';
  return verdict === 'wrong-route'
    ? 'its patterns, importer or scope are not the approved ones'
    : 'it has changed since it was approved';
}

/** Files that an invalid manifest lists share one line, because the problem is the manifest and not the files. */
function fileLines(objections: Objection[], bases: ResolvedBases): string[] {
  const byManifestProblem = new Map<string, Set<string>>();
  const others = new Set<string>();
  for (const { file, judgement } of objections) {
    const { verdict, approval } = judgement;
    const name = displayName(file.path, bases);
    if (verdict === 'unsigned' && approval) {
      const cause = `listed, but the ${approval.scope} manifest does not count, since ${approval.fault}`;
      getOrCreate(byManifestProblem, cause, () => new Set()).add(name);
    } else others.add(`  ${name}: ${describeCause(judgement)}`);
  }
  const grouped = [...byManifestProblem].map(
    ([cause, [first, ...rest]]) => `  ${first}${rest.length > 0 ? ` and ${rest.length} more` : ''}: ${cause}`,
  );
  return [...grouped, ...others];
}

function approveCommands(objections: Objection[], bases: ResolvedBases): string {
  const flagOf = ({ file, judgement }: Objection): string => {
    if (pinnedPluginOf(file.path)) return ' --pin NAME@MARKETPLACE';
    if (file.scope === 'Managed') return ' --managed';
    const needsProjectManifest =
      judgement.approval?.scope === 'project' || manifestScopesFor(file, bases).includes('project');
    return file.scope === 'Project' && needsProjectManifest ? '' : ' --user';
  };
  return unique(objections.map((each) => `\`briefed approve${flagOf(each)} --key KEY\``)).join(' and ');
}

/** Signing does not help against the policy, and restoring files does not help against an invalid manifest. */
export function describeRemedy(objections: Objection[], bases: ResolvedBases, clear: string): string {
  const approvable = objections.filter(({ judgement }) => !judgement.policy);
  if (approvable.length === 0) return `remove them${clear}, or have the policy changed`;
  const commands = approveCommands(approvable, bases);
  if (objections.every(({ judgement }) => judgement.verdict === 'unsigned'))
    return `have the manifest signed with ${commands}, by a key that \`briefed trust\` lists`;
  const mayBeUntracked = approvable.some(
    ({ file, judgement }) => judgement.verdict === 'unlisted' && file.scope === 'Project',
  );
  const naming = mayBeUntracked ? ' (add the path of any that git does not track)' : '';
  return `have them reviewed and signed with ${commands}${naming}, or restore or remove them${clear}`;
}

export function limitFileLines(lines: string[]): string[] {
  const rest = lines.length - MAX_LISTED_FILES;
  return rest > 0 ? [...lines.slice(0, MAX_LISTED_FILES), `  and ${rest} more`] : lines;
}

interface MessageOptions {
  occasion: GateOccasion;
  outcome: 'refused' | 'warned' | 'overridden';
  bases: ResolvedBases;
  mayOverride: boolean;
  /** The organisation's words, which replace the advice on signing. */
  approvalHelp?: string;
}

/** Says what the gate did, which files caused it, and what the user can do. */
export function formatGateMessage(objections: Objection[], options: MessageOptions): string {
  const { occasion, outcome, bases, mayOverride, approvalHelp } = options;
  const isRefused = outcome === 'refused';
  const openings = {
    refused: REFUSAL_OPENINGS[occasion],
    warned: 'Warning: the model gets',
    overridden: 'Under an override: the model gets',
  };
  const files = limitFileLines(fileLines(objections, bases));
  const lines = [`${openings[outcome]} instructions that are not authorised:`, ...files];
  const restart = occasion === 'transcript' ? '' : ' or restart, as Claude Code keeps the text that it has read';
  const needsClear = isRefused && objections.some(({ isAlreadyRead }) => isAlreadyRead);
  const remedy = describeRemedy(objections, bases, needsClear ? ` and then run /clear${restart}` : '');
  // The model reads the refusal of a tool call. The user reads all other messages.
  const isForModel = isRefused && occasion === 'tool';
  if (approvalHelp === undefined) {
    lines.push(`${isForModel ? `${TELL_THE_USER} They` : 'You'} can ${remedy}.`);
  } else {
    lines.push(isForModel ? `${TELL_THE_USER} ${approvalHelp}` : approvalHelp);
    if (needsClear) lines.push(`After restoring or removing a file, run /clear${restart}.`);
  }
  if (isRefused && mayOverride)
    lines.push('In an emergency the user can run `briefed override REASON` in a terminal. That is recorded.');
  return lines.join('\n');
}
