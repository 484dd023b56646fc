import { asObject } from '../../loader/settings/keys.js';
import { readWorkflowMeta } from '../../loader/skills/workflow-meta.js';

// For an invoked workflow, Claude Code sends a note that it makes from the script's `meta`, and not the script.

type WorkflowMeta = NonNullable<ReturnType<typeof readWorkflowMeta>>;

const FIRST_LINE = /^Run the "(.+)" workflow\./;
const CALL = 'Invoke: Workflow(';

/** Claude Code escapes some angle brackets in a plugin's descriptions. */
function normalise(text: string): string {
  return text.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replace(/\s+/g, '');
}

function phaseLines(phases: unknown[]): string[] {
  const lines = phases.map(asObject).flatMap(({ title, detail }) => {
    if (typeof title !== 'string') return [];
    return detail && typeof detail === 'string' ? `- ${title}: ${detail}` : `- ${title}`;
  });
  return lines.length > 0 ? ['Phases:', ...lines] : [];
}

/** The paragraphs of the note, up to the call that it asks for. */
export function workflowNoteLines(name: string, meta: WorkflowMeta, args: string): string[] {
  const call = `${CALL}{ name: ${JSON.stringify(name)}${args.trim() && `, args: ${JSON.stringify(args.trim())}`} })`;
  const phases = phaseLines(meta.phases ?? []).join('\n');
  return [`Run the "${name}" workflow.`, meta.description, meta.whenToUse ?? '', phases, call].filter(Boolean);
}

/** Whether a call of the workflow with this source and these arguments can give `sent`. */
export function isInvocationOfWorkflow(sent: string, source: string, args: string): boolean {
  const meta = readWorkflowMeta(source);
  const [, name] = FIRST_LINE.exec(sent) ?? [];
  if (!meta || !(name === meta.name || name?.endsWith(`:${meta.name}`))) return false;
  const expected = normalise(workflowNoteLines(name ?? '', meta, args).join('\n'));
  const text = normalise(sent);
  // Claude Code's own advice follows the call. A description that imitates the call is followed by the real one.
  return text.startsWith(expected) && !text.includes(normalise(CALL), expected.length);
}
