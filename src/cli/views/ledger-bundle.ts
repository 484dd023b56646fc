import type { AuditSelection } from '../../prove/audit/types.js';
import type { AppliedPolicy } from '../../prove/evidence/auditor-trust.js';
import type { ExportResult } from '../../prove/evidence/export.js';
import type { BundleContents } from '../../prove/evidence/verdicts.js';
import type { BundleVerification } from '../../prove/evidence/verify.js';
import { auditAsMarkdown } from '../formats/audit.js';
import { inlineCode } from '../formats/markdown.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { formatNumber, plural } from '../terminal/text.js';
import { auditView } from './audit.js';
import { entryCount } from './ledger.js';
import { describeSelection } from './selection.js';

const NOT_COVERED = [
  "Claude Code's system prompt, and what `--system-prompt` or `--append-system-prompt` made of it.",
  "What hooks print, and all that MCP servers supply: instructions, tool descriptions and results. The repository's configuration and the scripts that it names are judged, but not their output or the files that they open in turn.",
  "A skill's arguments, the output of its commands, and text that was added directly beside that output.",
  "Installed plugins, unless the policy is `plugins: pin`, and the user's own files, unless it is `user: approve`.",
  'What flags such as `--plugin-dir`, `--agents` and `--settings` supplied, and texts that another mod than briefed\'s rewrote. These are counted under "Not judged".',
  'Without the gate: an edit that was undone before the inventory was taken, if the transcript shows none of the edited text.',
  "The inventories, which are the recording machine's account of its files and of how each invoked skill compared with them.",
  "The gate's records of the control that ran and of what it replaced or withheld, which are that machine's account too. Where a transcript shows a text that the gate says it kept back, the gate is believed.",
  'Prompts, tool results, and files that the model read as data.',
  'Sessions that left no record, and events that were changed or removed before they reached the ledger.',
  'Completeness. An inclusion proof shows that an entry is in the log, and not that no other was left out. For that there is only the word of whoever holds the key.',
  "A log that the key's holder rewrote, unless it is verified against a checkpoint that was held elsewhere.",
  "Times, which are those of the recording machine's clock.",
];

const WITH_PERSONAL = 'It holds personal instructions and auto memory in full.';
const WITHOUT_PERSONAL = 'It holds personal instructions and auto memory only as hashes and sizes.';

export function bundleSummary({ audit, about, checkpoint, entries: count }: BundleContents): string {
  const policy = Object.entries(about.trust.policy).map(([name, value]) => inlineCode(`${name}: ${value}`));
  const lines = sections(
    ['# Evidence of the instructions that Claude Code was given'],
    [
      `- Selection: ${describeSelection(about.selection, inlineCode)}.`,
      `- Log: ${inlineCode(checkpoint.origin)}, with ${entryCount(checkpoint.size)}. This bundle holds ${formatNumber(count)}.`,
      `- Exported at ${inlineCode(about.exportedAt)} by briefed ${inlineCode(about.version)}.`,
      `- ${about.personal ? WITH_PERSONAL : WITHOUT_PERSONAL}`,
      `- Policy: ${policy.sort().join(', ')}.`,
    ],
    [
      "These verdicts rest on the exporter's signers and policy. Check them with keys that you got another way:",
      '`briefed ledger verify BUNDLE --key LEDGER_KEY --signers ALLOWED_SIGNERS`.',
    ],
    auditAsMarkdown(audit, { verbose: true, showPath: (path) => path }),
    ['## What this evidence does not cover'],
    NOT_COVERED.map((line) => `- ${line}`),
  );
  return `${lines.join('\n')}\n`;
}

export function exportedView(
  { path, key, exported, personal, audit }: ExportResult,
  selection: AuditSelection,
  screen: Screen,
): string[] {
  const what = `${plural(exported.sessions, 'session')}, ${entryCount(exported.entries)}`;
  const verdict = audit.passed ? 'Its audit passed.' : 'Its audit did not pass: SUMMARY.md says why.';
  return sections(
    [
      ...paragraph(screen, `Wrote ${path}: ${what} and ${plural(exported.manifests, 'manifest')}.`),
      ...paragraph(screen, verdict, 0, audit.passed ? 'green' : 'red'),
      ...paragraph(screen, `Selected: ${describeSelection(selection)}.`),
      ...paragraph(screen, personal ? WITH_PERSONAL : WITHOUT_PERSONAL),
    ],
    [...paragraph(screen, "The auditor needs the ledger's key. Send it separately from the bundle:"), key],
  );
}

function policyLines({ from, looser, ignoredUnsigned }: AppliedPolicy, screen: Screen): string[] {
  const settings = Object.entries(looser).map(([name, value]) => `${name}=${value}`);
  const whose = from === 'log' ? 'The policy in the log' : 'The given policy';
  const remedy = from === 'log' ? ' To audit by another, give --policy.' : '';
  const unsigned =
    'The policy in the log has unsigned=allow. That is ignored: only --policy can make unsigned manifests count.';
  return [
    ...(settings.length > 0 ? [`${whose} is looser than the default: ${settings.join(', ')}.${remedy}`] : []),
    ...(ignoredUnsigned ? [unsigned] : []),
  ].flatMap((text) => paragraph(screen, text, 0, 'yellow'));
}

export function bundleView(result: BundleVerification, screen: Screen): string[] {
  if (!result.intact) return paragraph(screen, `The bundle is not intact. ${result.fault.message}`, 0, 'red');
  const { checked, audit, asStored, reproduced, exportedBy, withheld, extends: held } = result;
  const contents = `${entryCount(checked.entries)}, ${plural(checked.texts, 'text')} and ${plural(checked.manifests, 'manifest')}`;
  const caveat = "The key's holder could have rewritten the log. To rule that out, give a --checkpoint held elsewhere.";
  const cause = reproduced ? 'signers or policy' : 'signers, policy or version of briefed';
  const hasLapsed = [...audit.violations, ...audit.gaps].some(({ waiverFault }) =>
    waiverFault?.startsWith('it expired'),
  );
  const otherVerdicts = `SUMMARY.md has other verdicts, because the exporter had other ${cause}${hasLapsed ? ', or a waiver has expired since' : ''}. Rely on the audit above.`;
  const otherBuild = `Another build of briefed (${exportedBy}) wrote it, so SUMMARY.md is checked only as the exporter's signed statement. The audit below was recomputed from the entries.`;
  const lines = paragraph(screen, `The bundle is intact: ${contents}.`, 0, 'green');
  lines.push(...paragraph(screen, `Selected: ${describeSelection(result.selection)}.`));
  if (withheld > 0) lines.push(...paragraph(screen, `It gives ${plural(withheld, 'other text')} only by hash.`));
  if (!reproduced) lines.push(...paragraph(screen, otherBuild));
  for (const { size, covers } of held) {
    const text = `Its log extends the given checkpoint of ${entryCount(size)}, which covers ${formatNumber(covers)} of them.`;
    lines.push(...paragraph(screen, text));
  }
  if (held.length === 0) lines.push(...paragraph(screen, caveat, 0, 'dim'));
  lines.push(...policyLines(result.policy, screen));
  return sections(lines, auditView(audit, screen), asStored ? [] : paragraph(screen, otherVerdicts, 0, 'yellow'));
}
