import type { Session } from '../session.js';

// On Claude Code 2.1.300, the mod replaces an agent by starting a copy that it has registered under its own name. It
// removes the copies from the listing, which the transcript does not show.

const COPY_PREFIX = 'briefed:';
const WITHHELD_AGENT = `${COPY_PREFIX}withheld-agent`;

/** Gives each copy the name of its agent, so that its prompt is judged as that agent's. Call it after `addControls`. */
export function resolveAgentCopies(session: Session): void {
  const enforced = new Set<string | undefined>(session.prompts.flatMap((each) => (each.enforced ? each.promptId : [])));
  if (enforced.size === 0) return;
  session.texts = session.texts.flatMap((text) => {
    const { kind, name, promptId } = text;
    if (!name?.startsWith(COPY_PREFIX) || !enforced.has(promptId)) return text;
    if (kind === 'agent-listing' || (kind === 'agent' && name === WITHHELD_AGENT)) return [];
    return kind === 'agent' ? { ...text, name: name.slice(COPY_PREFIX.length) } : text;
  });
  for (const agent of session.agents)
    if (agent.type?.startsWith(COPY_PREFIX)) agent.type = agent.type.slice(COPY_PREFIX.length);
}
