import { AGENT_COPY_PREFIX } from '../../../base/own-mod.js';
import type { Session } from '../session.js';

// On Claude Code 2.1.300, the mod replaces an agent by starting a copy that it has registered under its own name. It
// removes the copies from the listing, which the transcript does not show.

const WITHHELD_AGENT = `${AGENT_COPY_PREFIX}withheld-agent`;

/** Gives each copy the name of its agent, so that its prompt is judged as that agent's. Call it after `addControls`. */
export function resolveAgentCopies(session: Session): void {
  const enforced = new Set<string | undefined>(session.prompts.flatMap((each) => (each.enforced ? each.promptId : [])));
  if (enforced.size === 0) return;
  session.texts = session.texts.flatMap((text) => {
    const { kind, name, promptId } = text;
    if (!name?.startsWith(AGENT_COPY_PREFIX) || !enforced.has(promptId)) return text;
    if (kind === 'agent-listing' || (kind === 'agent' && name === WITHHELD_AGENT)) return [];
    return kind === 'agent' ? { ...text, name: name.slice(AGENT_COPY_PREFIX.length) } : text;
  });
  for (const agent of session.agents)
    if (agent.type?.startsWith(AGENT_COPY_PREFIX)) agent.type = agent.type.slice(AGENT_COPY_PREFIX.length);
}
