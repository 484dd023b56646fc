import { quoteForUser } from '../../base/shell/quote.js';
import type { ShowPath } from '../../base/show-path.js';
import type { Switch } from '../settings/switches.js';
import type { Advice } from '../skip-advice.js';
import type { UnlistedReason } from './listing.js';
import type { MissingSkill } from './preloaded-skills.js';
import { type AgentRejection, type AgentRejectionCause, MAX_AGENT_NAME } from './rejection.js';

// The cause of each state of an agent in words, and the way out.

const REJECTIONS: Record<AgentRejectionCause, (rejection: AgentRejection) => Advice> = {
  'too-large': () => ({
    explanation: 'It is larger than 1 MiB.',
    remedy: 'Shorten it, and move the rest to files that it names.',
  }),
  'no-frontmatter': () => ({
    explanation: 'It has no frontmatter.',
    remedy: 'If it is meant to be an agent, start it with "name" and "description" between two "---" lines.',
  }),
  'text-before-frontmatter': () => ({
    explanation: 'A blank line or other text comes before its frontmatter, so the frontmatter is not read.',
    remedy: 'Make "---" the first line of the file.',
  }),
  'unclosed-frontmatter': () => ({
    explanation: 'Its frontmatter has no closing "---".',
    remedy: 'End the frontmatter with a "---" line.',
  }),
  'invalid-yaml': ({ line, detail }) => ({
    explanation: `Its frontmatter is invalid YAML at line ${line} (${detail}).`,
    remedy: 'Correct the YAML. Write a description of several lines as "description: |" and indent each of its lines.',
  }),
  'no-name': () => ({
    explanation: 'Its frontmatter has no "name". The name of the file does not count.',
    remedy: 'Add "name".',
  }),
  'invalid-name': () => ({
    explanation: `Its "name" must be a string of at most ${MAX_AGENT_NAME} characters that has no ":" and does not start with "-".`,
    remedy: 'Use lowercase letters and hyphens.',
  }),
  'no-description': () => ({
    explanation: 'Its frontmatter has no "description".',
    remedy: 'Add a "description" that says when to use the agent.',
  }),
  'invalid-description': () => ({
    explanation: 'YAML reads its "description" as something other than a string.',
    remedy: 'Put the description in quotes.',
  }),
  'invalid-hooks': ({ detail }) => ({
    explanation: `Its hooks are invalid: ${detail}.`,
    remedy: 'Correct the hooks, or remove them.',
  }),
  'node-modules': () => ({
    explanation: 'It is in a node_modules folder.',
    remedy: 'Move it out of that folder, or link to it from outside.',
  }),
};

export function rejectionAdvice(rejection: AgentRejection): Advice {
  return REJECTIONS[rejection.cause](rejection);
}

/** `subject` is what is switched off, such as "this agent". */
export function switchAdvice({ by, source }: Switch, subject: string, show: ShowPath): Advice {
  const explanation = `${by}${source ? ` in ${show(source)}` : ''} switches ${subject} off.`;
  if (by === '--setting-sources')
    return { explanation: `--setting-sources leaves out the source of ${subject}.`, remedy: 'Add it to that flag.' };
  if (by === 'strictPluginOnlyCustomization')
    return { explanation, remedy: 'Supply it from a plugin, or ask your organisation to change that setting.' };
  return { explanation, remedy: source ? `Remove ${by} from that file.` : `Start Claude Code without ${by}.` };
}

export function unlistedAdvice(name: string, { cause, by, source = '' }: UnlistedReason, show: ShowPath): Advice {
  if (cause === 'denied')
    return {
      explanation: `The rule ${by} under permissions.deny in ${show(source)} keeps "${name}" out of the agent listing.`,
      remedy: 'Remove that rule.',
    };
  return {
    explanation: `The "agent" setting selects a main agent (${show(source)}) whose "${by}" do not let it start "${name}", so it is not listed.`,
    remedy: by === 'tools' ? `Add Agent(${name}) to the main agent's "tools".` : 'Remove Agent from that list.',
  };
}

export function missingSkillAdvice({ name, cause, path = '' }: MissingSkill, show: ShowPath): Advice {
  const start = `The agent names the skill "${name}" under "skills" and does not get it`;
  const advice: Record<MissingSkill['cause'], () => Advice> = {
    unknown: () => ({
      explanation: `${start}, because no skill has that name.`,
      remedy: 'Correct or remove the name.',
    }),
    conditional: () => ({
      explanation: `${start} unless a matching file has been read, because ${show(path)} has "paths".`,
      remedy: 'Remove "paths" from the skill.',
    }),
    'user-only': () => ({
      explanation: `${start}, because only the user may invoke ${show(path)}.`,
      remedy: 'Remove "disable-model-invocation" from the skill, or its entry from skillOverrides.',
    }),
    off: () => ({
      explanation: `${start}, because that skill is switched off.`,
      remedy: `Run "briefed why ${quoteForUser(show(path))}" for the reason.`,
    }),
  };
  return advice[cause]();
}
