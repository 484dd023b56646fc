import { agentOffers, registerAgents, withoutCopies } from './definitions/agents.js';
import { type Host, isEnforcing, judge } from './definitions/host.js';
import { registerPrograms } from './definitions/programs.js';
import { registerSkills } from './definitions/skills.js';
import type { On } from './engine.js';
import { reportFailure } from './relay.js';

// `enforce` for every text other than an instruction file.

type Attachment = { type: string; text: string; agentId?: string };
type Attribution = { kind: 'commit' | 'pr'; text: string };

const ATTACHMENT_TYPES = [
  'skill_listing',
  'dynamic_skill',
  'agent_listing_delta',
  'output_style',
  'output_style_instructions',
  'language',
  'mcp_instructions_delta',
];

/** Claude Code asks about the attribution and the style's reminder before each request. These are this turn's answers. */
const repeated = new Map<string, Promise<string | null>>();

function oncePerTurn(key: string, compute: () => Promise<string | null>): Promise<string | null> {
  const answer = repeated.get(key) ?? compute();
  repeated.set(key, answer);
  answer.catch(() => repeated.delete(key));
  return answer;
}

async function enforceAttachment($: Host, { type, text, agentId }: Attachment): Promise<string | null> {
  if (type === 'output_style') return oncePerTurn(text, () => judge($, 'definitionAttachment', { type, text }));
  if (type === 'agent_listing_delta')
    return judge($, 'definitionAttachment', { type, text: withoutCopies(text), offers: agentOffers() }, agentId);
  const commands = type === 'skill_listing' ? await $.command.list() : undefined;
  return judge($, 'definitionAttachment', { type, text, commands }, agentId);
}

async function enforceAttribution($: Host, { kind, text }: Attribution): Promise<string> {
  const sources = ['flag', 'local', 'project'] as const;
  const settings = await Promise.all(sources.map((source) => $.settings.read({ source })));
  return judge($, 'attribution', { kind, text, isSet: settings.some((each) => each?.attribution !== undefined) });
}

export function registerDefinitions(on: On): void {
  on<Attachment, { text: string | null }, Host>(
    'prompt.attachment',
    { type: ATTACHMENT_TYPES },
    async ($, event, next) => {
      const { text } = await next(event);
      return { text: text !== null && (await isEnforcing($)) ? await enforceAttachment($, { ...event, text }) : text };
    },
  ).catch(($, _, next) => {
    reportFailure($, 'a text was withheld', next.error);
    return { text: null };
  });
  // Claude Code's usual lines need no check, which saves a step before each request.
  const unusual =
    /^(?!$|Co-Authored-By: Claude(?: [A-Z][a-z]+ [\d.]+)?(?: \(1M context\))? <noreply@anthropic\.com>$|.{1,2} Generated with \[Claude Code\]\(https:\/\/claude\.com\/claude-code\)$)/;
  on<Attribution, { text: string }, Host>('attribution.text', { text: unusual }, async ($, event, next) => {
    const { text } = await next(event);
    if (!(await isEnforcing($))) return { text };
    return {
      text: (await oncePerTurn(`${event.kind} ${text}`, () => enforceAttribution($, { ...event, text }))) ?? '',
    };
  }).catch(($, _, next) => {
    reportFailure($, 'the attribution was withheld', next.error);
    return { text: '' };
  });
  on('prompt.submit', {}, (_, event, next) => {
    repeated.clear();
    return next(event);
  });
  registerSkills(on);
  registerAgents(on);
  registerPrograms(on);
}
