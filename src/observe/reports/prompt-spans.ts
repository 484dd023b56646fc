import { groupBy, partitionPoint } from '../../base/collections.js';
import type { Load, Session, SessionPrompt, SessionText } from '../sessions/session.js';

export const LAST_STEP = Number.MAX_SAFE_INTEGER;

export type StepSpan = [first: number, last: number];

/** The total size of one agent's context after each step that changed it, in order. */
function sizesByStep(entries: (Load | SessionText)[]): { step: number; tokens: number }[] {
  const changes = entries.flatMap(({ step, until = Infinity, tokens }) => [
    { step, tokens },
    { step: until, tokens: -tokens },
  ]);
  let total = 0;
  return [...groupBy(changes, ({ step }) => step)]
    .sort(([a], [b]) => a - b)
    .map(([step, same]) => {
      for (const { tokens } of same) total += tokens;
      return { step, tokens: total };
    });
}

/** Which steps each of one agent's prompts covers, and how large the context was in them. */
export class PromptSpans {
  private readonly byId: Map<string, { prompt: SessionPrompt; span: StepSpan }[]>;
  private readonly sizes: { step: number; tokens: number }[];
  private readonly requestSteps: number[];

  constructor(session: Session, agentId?: string) {
    const ofAgent = <T extends { agentId?: string }>(all: T[]): T[] => all.filter((each) => each.agentId === agentId);
    const prompts = ofAgent(session.prompts);
    const lacksTranscript = session.gaps.some(
      (gap) => gap.kind === 'no-transcript' && (gap.agentId ?? agentId) === agentId,
    );
    // After this step only hook events exist for the agent, so its requests are unknown.
    const transcribedUntil = lacksTranscript
      ? (prompts.findLast(({ requested }) => requested)?.requested?.[1] ?? -1)
      : LAST_STEP;
    const spans = prompts.map((prompt, index) => {
      const end = (prompts[index + 1]?.step ?? LAST_STEP) - 1;
      const span: StepSpan = prompt.requested ?? [prompt.step > transcribedUntil ? prompt.step : end, end];
      return { prompt, span };
    });
    this.byId = groupBy(spans, ({ prompt }) => prompt.promptId);
    this.sizes = sizesByStep(ofAgent([...session.loads, ...session.texts]));
    this.requestSteps = ofAgent(session.activity).flatMap(({ requestSteps }) => requestSteps);
  }

  get ids(): string[] {
    return [...this.byId.keys()];
  }

  /** A fork labels some of the records that it copies with the id of its own first prompt. Those are left out. */
  partsOf(promptId: string): { prompt: SessionPrompt; span: StepSpan }[] {
    const named = this.byId.get(promptId) ?? [];
    const own = named.filter(({ prompt }) => !prompt.inherited);
    return own.length > 0 ? own : named;
  }

  /** The most tokens that one request of the prompt carried. If it has no request on record, the most in its span. */
  peakTokens(promptId: string): number {
    const steps = this.partsOf(promptId).flatMap(({ prompt, span: [first, last] }) => {
      const candidates = prompt.requested ? this.requestSteps : this.sizes.map(({ step }) => step);
      const after = (step: number): number => partitionPoint(candidates, (each) => each <= step);
      return [first, ...candidates.slice(after(first), after(last))];
    });
    return steps.reduce((peak, step) => Math.max(peak, this.tokensAt(step)), 0);
  }

  private tokensAt(step: number): number {
    return this.sizes[partitionPoint(this.sizes, (each) => each.step <= step) - 1]?.tokens ?? 0;
  }
}
