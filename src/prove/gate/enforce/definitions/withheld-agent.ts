/** What an agent without a signed version gets in place of its body. The audit knows this text too. */
export const WITHHELD_AGENT_PROMPT = 'The instructions of this agent are not approved, and were withheld.';
/** The description of every copy of an agent that the mod registers. */
export const AGENT_COPY_DESCRIPTION = 'An approved copy of an agent.';
