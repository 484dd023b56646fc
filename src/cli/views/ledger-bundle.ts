import type { Exported } from '../../reports/bundle/export.js';
import type { Contents } from '../../reports/bundle/verdicts.js';
import type { BundleVerification } from '../../reports/bundle/verify.js';
import { auditAsMarkdown } from '../formats/audit.js';
import { code } from '../formats/markdown.js';
import { paragraph, type Screen, sections } from '../terminal/layout.js';
import { counted, number } from '../terminal/text.js';
import { auditView } from './audit.js';
import { entries } from './ledger.js';

const NOT_COVERED = [
  "Claude Code's system prompt, and what `--system-prompt` or `--append-system-prompt` made of it.",
  'The output of other hooks, and all that MCP servers supply: instructions, tool descriptions and results.',
  'Prompts, tool results, and files that the model read as data.',
  'Sessions that left no record, and events that were changed or removed before they reached the ledger.',
  'Completeness. An inclusion proof shows that an entry is in the log, and not that no other was left out. For that there is only the word of whoever holds the key.',
  "A log that the key's holder rewrote, unless it is verified against a checkpoint that was held elsewhere.",
  "Times, which are those of the recording machine's clock.",
];

/** A bundle's SUMMARY.md. */
export function summaryOf({ audit, about, checkpoint, entries: count }: Contents): string {
  const { project, since, session, commit } = about.selection;
  const scope = session ? `session ${code(session)}` : project ? `project ${code(project)}` : 'every project';
  const selection = commit ? `the session that made commit ${code(commit)}` : scope;
  const policy = Object.entries(about.trust.policy).map(([name, value]) => code(`${name}: ${value}`));
  const lines = sections(
    ['# Evidence of the instructions that Claude Code was given'],
    [
      `- Selection: ${selection}${since ? `, since ${code(since)}` : ''}.`,
      `- Log: ${code(checkpoint.origin)}, with ${entries(checkpoint.size)}. This bundle holds ${number(count)}.`,
      `- Exported at ${code(about.exportedAt)} by briefed ${code(about.version)}.`,
      `- Policy: ${policy.sort().join(', ')}.`,
    ],
    [
      "These verdicts rest on the exporter's signers and policy. Check them with keys that you got another way:",
      '`briefed ledger verify BUNDLE --key LEDGER_KEY --signers ALLOWED_SIGNERS`.',
    ],
    auditAsMarkdown(audit, { all: true, show: (path) => path }),
    ['## What this evidence does not cover'],
    NOT_COVERED.map((line) => `- ${line}`),
  );
  return `${lines.join('\n')}\n`;
}

export function exportedView({ path, key, exported, audit }: Exported, screen: Screen): string[] {
  const what = `${counted(exported.sessions, 'session')}, ${entries(exported.entries)}`;
  const verdict = audit.passed ? 'Its audit passed.' : 'Its audit did not pass: SUMMARY.md says why.';
  return sections(
    [
      ...paragraph(screen, `Wrote ${path}: ${what} and ${counted(exported.manifests, 'manifest')}.`),
      ...paragraph(screen, verdict, 0, audit.passed ? 'green' : 'red'),
      ...paragraph(screen, 'It holds the whole text of each instruction file, personal ones and auto memory too.'),
    ],
    [...paragraph(screen, "The auditor needs the ledger's key. Send it apart from the bundle:"), key],
  );
}

export function bundleView(result: BundleVerification, screen: Screen): string[] {
  if (!result.intact) return paragraph(screen, `The bundle is not intact. ${result.fault.message}`, 0, 'red');
  const { checked, audit, asStored, extends: held } = result;
  const rest = `${counted(checked.texts, 'text')} and ${counted(checked.manifests, 'manifest')}`;
  const limit = "The key's holder could have rewritten the log. To rule that out, give a --checkpoint held elsewhere.";
  const other = "SUMMARY.md has other verdicts: the exporter's signers or policy are not those that you gave.";
  return sections(
    [
      ...paragraph(screen, `The bundle is intact: ${entries(checked.entries)}, ${rest}.`, 0, 'green'),
      ...held.flatMap(({ size, covers }) =>
        paragraph(
          screen,
          `Its log extends the given checkpoint of ${entries(size)}, which covers ${number(covers)} of them.`,
        ),
      ),
      ...(held.length === 0 ? paragraph(screen, limit, 0, 'dim') : []),
    ],
    auditView(audit, screen),
    asStored ? [] : paragraph(screen, other, 0, 'yellow'),
  );
}
