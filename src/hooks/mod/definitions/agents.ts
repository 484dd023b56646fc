import { compareVersions } from '../../../base/versions.js';
import type { AgentOffer, OfferedAgent } from '../../../prove/gate/enforce/definitions/agents.js';
import type { Next, On } from '../engine.js';
import { reportFailure } from '../relay.js';
import { type Host, isEnforcing, judge } from './host.js';

// No prompt event shows an agent's body or memory. Where a mod sees each request, they are replaced there. With an older
// Claude Code an approved copy of the agent is started instead, and an agent that cannot be swapped makes no request.

type SystemBlock = { text: string };
type Request = { url: string; init?: { headers?: Record<string, string>; body?: string } };
type RequestBody = { system?: SystemBlock[]; tools?: { input_schema?: unknown }[] };
type Spawn = { subagentType: string; prompt: string; fork?: boolean; resume?: unknown; workflow?: unknown };
type Step = { turnId: string; index: number; agentId?: string };
type AgentEvent = { agent_id?: string; agent_type?: string };

/** The first version that is known to show a mod its requests. */
const SHOWS_REQUESTS_SINCE = '2.1.358';
/** Claude Code's own first lines of every system prompt. */
const PREAMBLE = /^(?:x-anthropic-billing-header: |You are (?:Claude Code|a Claude agent))[^\n]*$/;
const REFUSED =
  'briefed did not start this agent, because its instructions or memory may not be the approved ones, and this version ' +
  'of Claude Code does not let a mod replace them. Approve or restore them and restart, or update Claude Code.';
const UNCHECKED = "briefed could not check this agent's instructions.";

const offers = new Map<string, AgentOffer>();
const typeById = new Map<string, string>();
/** A fork, and a request for a summary, repeat another agent's system prompt. */
const typeByPrompt = new Map<string, string>();
/** The answers of this turn, by agent and system prompt. */
const judgedPrompts = new Map<string, Promise<string>>();
/** The registered copies of agents, by the names that the helper gave them. */
const copies = new Map<string, { type: string; spec: string }>();
let mainAgent: string | undefined;
let isMainAgentApproved = false;
let hasSeenRequest = false;

export function agentOffers(): AgentOffer[] {
  return [...offers.values()];
}

function isCopy(type: string): boolean {
  return [...copies.values()].some((copy) => copy.type === type);
}

/** Claude Code starts only an agent that it offers, so a copy is hidden by removing its line. */
export function withoutCopies(listing: string): string {
  const lines = listing.split('\n').filter((line) => !isCopy(/^- (\S+?)(?:: |$)/.exec(line)?.[1] ?? ''));
  return lines.length === 1 && copies.size > 0 && lines[0] !== listing ? '' : lines.join('\n');
}

function describe(name: string): OfferedAgent {
  return { name, offer: offers.get(name) };
}

function isBuiltIn(type: string): boolean {
  return offers.get(type)?.source === 'built-in';
}

/** A subagent starts only after a request, so by then it is known for certain whether requests can be rewritten. */
async function needsCopies($: Host, isSubagent = false): Promise<boolean> {
  if (hasSeenRequest || !(await isEnforcing($))) return false;
  const isOlder = compareVersions((await $.session.version()).version, SHOWS_REQUESTS_SINCE) < 0;
  return isOlder || isSubagent;
}

/** A copy can be started from the next turn on. */
async function registerCopies($: Host): Promise<void> {
  if (!(await needsCopies($))) return;
  for (const copy of await judge($, 'agentCopies', {}).catch(() => [])) {
    const spec = JSON.stringify(copy);
    if (copies.get(copy.name)?.spec === spec) continue;
    const registered = await $.agent.register(copy).catch(() => undefined);
    if (registered) copies.set(copy.name, { type: registered.agent, spec });
  }
}

async function mayMakeRequests($: Host, agentId?: string): Promise<boolean> {
  const type = agentId ? typeById.get(agentId) : mainAgent;
  if (!type || isCopy(type) || isBuiltIn(type) || (!agentId && isMainAgentApproved) || !(await needsCopies($)))
    return true;
  const isApproved = await judge($, 'substituteAgent', { agent: describe(type), action: 'withheld' }, agentId).then(
    (substitution) => substitution === undefined,
    () => false,
  );
  // Claude Code reads the main agent only once.
  if (!agentId) isMainAgentApproved = isApproved;
  return isApproved;
}

async function* refuseUnapproved($: Host, step: Step, next: (step: Step) => AsyncGenerator<unknown>) {
  if (await mayMakeRequests($, step.agentId).catch(() => false)) return yield* next(step);
  yield { kind: 'text', index: 0, text: REFUSED };
  return { turnId: step.turnId, index: step.index, answer: REFUSED, toolUses: [], stopReason: 'end_turn', usage: null };
}

/** Undefined if the request can be sent as it is. */
async function enforcedBody($: Host, text: string, agentId: string | undefined): Promise<string | undefined> {
  const ownType = agentId && typeById.get(agentId);
  if ((ownType && ownType !== 'fork' && isBuiltIn(ownType)) || !(await isEnforcing($))) return undefined;
  const body: RequestBody = JSON.parse(text);
  const blocks = Array.isArray(body.system) ? body.system : [];
  const start = blocks.findIndex((block, index) => index === blocks.length - 1 || !PREAMBLE.test(block.text));
  const prompt = blocks
    .slice(start)
    .map((block) => block.text)
    .join('\n\n');
  // Claude Code also asks small questions of its own, such as for a title, which have neither tools nor reminders.
  const isConversation = body.tools?.some((tool) => tool.input_schema) || text.includes('<system-reminder>');
  const usualType = ownType && ownType !== 'fork' ? ownType : mainAgent;
  const type = typeByPrompt.get(prompt) ?? (isConversation ? usualType : undefined);
  if (!type || !prompt) return undefined;
  typeByPrompt.set(prompt, type);
  const owner = type === mainAgent && type !== ownType ? undefined : agentId;
  const key = `${owner} ${prompt}`;
  const answer = judgedPrompts.get(key) ?? judge($, 'agentPrompt', { agent: describe(type), prompt }, owner);
  judgedPrompts.set(key, answer);
  answer.catch(() => judgedPrompts.delete(key));
  const sent = await answer;
  if (sent === prompt) return undefined;
  return JSON.stringify({ ...body, system: [...blocks.slice(0, start), { ...blocks.at(-1), text: sent }] });
}

function registerRequests(on: On): void {
  on<Request, unknown, Host>('http.fetch', { url: /\/messages\b|\/model\/|[rR]awPredict/ }, async ($, event, next) => {
    const { origin } = next as typeof next & { origin: { plugin: string } };
    const { headers = {}, body: text } = event.init ?? {};
    if (origin.plugin !== 'engine' || text === undefined) return next(event);
    hasSeenRequest = true;
    const agentId = headers['x-claude-code-agent-id'];
    const body = agentId || mainAgent ? await enforcedBody($, text, agentId) : undefined;
    return next(body === undefined ? event : { ...event, init: { ...event.init, body } });
  }).catch(($, event, next) => {
    if (next.called) return next(event);
    reportFailure($, "an agent's request was not sent", next.error);
    return { deny: UNCHECKED };
  });
}

function registerSubstitution(on: On): void {
  on<unknown, unknown, Host>('session.start', {}, async ($, event, next) => {
    await registerCopies($);
    return next(event);
  });
  on<Spawn, unknown, Host>('agent.spawn', {}, async ($, event, next) => {
    const { subagentType: type, prompt } = event;
    if (event.fork || isCopy(type) || isBuiltIn(type) || !(await needsCopies($, true))) return next(event);
    const canSwap = !event.resume && !event.workflow;
    const substitution = await judge($, 'substituteAgent', {
      agent: describe(type),
      action: canSwap ? 'replaced' : 'withheld',
    });
    if (!substitution) return next(event);
    const copy = canSwap ? copies.get(substitution.copy) : undefined;
    return copy
      ? next({ ...event, subagentType: copy.type, prompt: substitution.preface + prompt })
      : { deny: REFUSED };
  }).catch(($, event, next) => {
    if (next.called) return next(event);
    reportFailure($, 'an agent was not started', next.error);
    return { deny: UNCHECKED };
  });
  on('turn.step', { index: 0 }, refuseUnapproved as never);
  on<{ agentId?: string }, unknown, Host>('session.compact', {}, async ($, event, next) =>
    event.agentId || (await mayMakeRequests($)) ? next(event) : { skip: REFUSED },
  );
}

function rememberAgent(_: Host, event: AgentEvent, next: Next<AgentEvent, unknown>) {
  const { agent_id: id, agent_type: type } = event;
  if (id && type) typeById.set(id, type);
  if (!id) mainAgent = type || undefined;
  return next(event);
}

export function registerAgents(on: On): void {
  on<AgentEvent, unknown, Host>('classic.SessionStart', {}, rememberAgent);
  on<AgentEvent, unknown, Host>('classic.SubagentStart', {}, rememberAgent);
  on<AgentOffer, unknown>('agent.offer', {}, (_, event, next) => {
    const { agent, description, source, provider } = event;
    offers.set(agent, { agent, description, source, provider });
    return next(event);
  });
  on<{ text: string }, unknown, Host>('prompt.submit', {}, async ($, event, next) => {
    judgedPrompts.clear();
    await registerCopies($);
    if (!mainAgent || !(await isEnforcing($))) return next(event);
    return next({
      ...event,
      text: await judge($, 'initialPrompt', { agent: describe(mainAgent), prompt: event.text }),
    });
  }).catch(async ($, event, next) => {
    // The prompt may start with the agent's `initialPrompt`.
    if (next.called || !mainAgent || !(await isEnforcing($))) return next(event);
    reportFailure($, 'the prompt was not sent', next.error);
    return { drop: UNCHECKED };
  });
  registerRequests(on);
  registerSubstitution(on);
}
