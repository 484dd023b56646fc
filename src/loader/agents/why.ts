import { quoteForUser } from '../../base/shell/quote.js';
import type { Advice } from '../skip-advice.js';
import type { SourceAnswer, SourceExplainer, WhyQuestion } from '../why/source-answer.js';
import { missingSkillAdvice, rejectionAdvice, switchAdvice, unlistedAdvice } from './advice.js';
import { BUILT_IN_AGENTS } from './built-in.js';
import { type AgentInventory, type AgentRecord, agentInventory } from './inventory.js';
import { agentListingEntry } from './listing.js';
import { filesAskedAbout, nearMissAdvice } from './near-miss.js';
import { initialPromptEntries, systemPromptEntries } from './prompt.js';
import { toolsOf } from './registry.js';
import { memoryScopeOf } from './text.js';

type Answer = Omit<SourceAnswer, 'kind' | 'name' | 'plugin'>;

/** What is written in a registered agent's frontmatter and has no effect, or another effect than it seems to have. */
function problemsOf({ loader, show }: WhyQuestion, agent: AgentRecord): Advice[] {
  const { data, error, missingSkills } = agent;
  const problems = missingSkills.map((missing) => missingSkillAdvice(missing, show));
  if (error)
    problems.push({
      explanation: `Its frontmatter is invalid YAML at line ${error.line}, so its name, description and tools are not read.`,
      remedy: 'Correct the YAML.',
    });
  if (data.memory !== undefined && !memoryScopeOf(data))
    problems.push({ explanation: 'Its "memory" has no effect.', remedy: 'Set it to user, project or local.' });
  if (toolsOf(loader.context, agent).allowed?.length === 0)
    problems.push({
      explanation: 'Its "tools" is empty, so it gets no tool, although the listing says "All tools".',
      remedy: 'Remove the key to give it all tools.',
    });
  return problems;
}

function registeredAnswer(question: WhyQuestion, agent: AgentRecord, { main }: AgentInventory): Answer {
  const { loader, show } = question;
  const { context } = loader;
  const { name, path, unlisted } = agent;
  const listing = unlisted ? [] : [agentListingEntry(context, agent)];
  const problems = problemsOf(question, agent);
  if (main?.definition?.path === path) {
    const explanation = `The "agent" setting in ${show(main.source ?? '')} makes "${name}" the main agent, so its body is the system prompt.`;
    const entries = [...systemPromptEntries(context, agent), ...initialPromptEntries(context, agent), ...listing];
    if (agent.data.skills || agent.data.omitClaudeMd)
      problems.push({
        explanation: '"skills" and "omitClaudeMd" apply only when it runs as a subagent.',
        remedy: 'Put what the main agent needs in the body.',
      });
    return { state: 'sent', explanation, by: main.source, entries, problems };
  }
  if (unlisted) return { state: 'off', ...unlistedAdvice(name, unlisted, show), by: unlisted.source, entries: [] };
  const replaces = BUILT_IN_AGENTS.has(name) ? ', in place of the built-in agent of that name' : '';
  const explanation = `It defines the agent "${name}"${replaces}. Its whole description is sent at every launch, and its body only to the subagent. "briefed explain --agent ${quoteForUser(name)}" shows what that gets.`;
  return { state: 'listed', explanation, entries: listing, problems };
}

function answerFor(question: WhyQuestion, agent: AgentRecord, inventory: AgentInventory): Answer {
  const { show } = question;
  switch (agent.state) {
    case 'registered':
      return registeredAnswer(question, agent, inventory);
    case 'hidden':
      return {
        state: 'hidden',
        explanation: `${show(agent.by)} also defines an agent named "${agent.name}", and takes precedence.`,
        remedy: 'Give one of the two another "name", or remove it.',
        by: agent.by,
        entries: [],
      };
    case 'off':
      return { state: 'off', ...switchAdvice(agent.off, 'this agent', show), by: agent.off.source, entries: [] };
    case 'not-registered': {
      const { explanation, remedy } = rejectionAdvice(agent);
      return {
        state: 'not-registered',
        explanation: `It is not registered as an agent. ${explanation}`,
        remedy,
        entries: [],
      };
    }
  }
}

export const explainAgent: SourceExplainer = (question) => {
  const inventory = agentInventory(question.loader.context);
  const answers = filesAskedAbout(question, inventory.agents).map((agent): SourceAnswer => {
    const { name, plugin } = agent;
    const answer = answerFor(question, agent, inventory);
    return { kind: answer.state === 'sent' ? 'agent' : 'agent-listing', name, plugin, ...answer };
  });
  const advice = answers.length === 0 && nearMissAdvice(question, 'agents');
  return advice ? [{ kind: 'agent-listing', state: 'not-registered', ...advice, entries: [] }] : answers;
};
