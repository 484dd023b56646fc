import { asObject } from '../../../../loader/settings/keys.js';
import { readWorkflowMeta } from '../../../../loader/skills/workflow-meta.js';
import { argumentWords } from '../../../inventory/skill-template.js';
import { workflowNoteLines } from '../../../inventory/workflow-template.js';

// Fills in a skill's body as Claude Code does, except that its commands are left as they are written.

export interface SkillValues {
  args: string;
  argumentNames: string[];
  /** The values of variables such as `CLAUDE_SKILL_DIR`. */
  variables: Record<string, string | undefined>;
}

const PLACEHOLDER = /\$\{(\w+)\}|(\\?)\$(ARGUMENTS\[\d+\]|ARGUMENTS|\d+(?!\w)|[A-Za-z_]\w*)/g;

function argumentFor(name: string, { args, argumentNames }: SkillValues): string | undefined {
  const words = argumentWords(args);
  if (name === 'ARGUMENTS') return args;
  if (argumentNames.includes(name)) return words[argumentNames.indexOf(name)] ?? '';
  return words[Number(name.replace(/^ARGUMENTS\[|\]$/g, ''))];
}

export function renderSkillBody(body: string, values: SkillValues): string {
  let hasUsedArguments = false;
  const text = body.replace(/^\s*\n/, '').replace(PLACEHOLDER, (written, variable, backslash, name) => {
    if (variable) return asObject(values.variables)[variable]?.toString() ?? written;
    const isArgument = /^(?:ARGUMENTS|\d)/.test(name) || values.argumentNames.includes(name);
    if (backslash) return isArgument ? written.slice(1) : written;
    const value = argumentFor(name, values);
    hasUsedArguments ||= value !== undefined;
    return value ?? written;
  });
  return values.args && !hasUsedArguments ? `${text}\n\nARGUMENTS: ${values.args}` : text;
}

/** Undefined if the script has no valid `meta`. */
export function renderWorkflowNote(name: string, source: string, args: string): string | undefined {
  const meta = readWorkflowMeta(source);
  return meta && workflowNoteLines(name, meta, args).join('\n\n');
}
