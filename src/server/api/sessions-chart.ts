import { groupBy, partitionPoint, unique } from '../../base/collections.js';
import type { Load, Session, SessionPrompt } from '../../observe/sessions/session.js';

// Lays out one agent's events along its prompts. Positions are measured in prompts: 2.5 is halfway through the third.

export interface LoadSpan extends Pick<Load, 'reason' | 'lazy'> {
  from: number;
  to: number;
  hookOnly: boolean;
}

export interface FileTrack {
  path: string;
  stays: LoadSpan[];
  /** The positions where a compaction lost the file (`losses`) or the model was told that it changed (`notes`). */
  losses: number[];
  notes: number[];
}

type AgentEvents = Pick<Session, 'prompts' | 'loads' | 'compactions' | 'changeNotes'>;

export class PromptChart {
  /** One prompt for each id. A forked session reuses the id of its own first prompt for some records that it copies. */
  readonly prompts: SessionPrompt[];
  /** The width of the chart in prompts. It is at least 1, so that a session without prompts can show its loads. */
  readonly length: number;
  private readonly positions = new Map<number, number>();

  constructor(private readonly events: AgentEvents) {
    this.prompts = [...groupBy(events.prompts, ({ promptId }) => promptId).values()]
      .flatMap((same) => same.find(({ inherited }) => !inherited) ?? same.slice(0, 1))
      .sort((a, b) => a.step - b.step);
    this.length = Math.max(this.prompts.length, 1);
    const starts = [...events.loads, ...events.compactions, ...events.changeNotes].map(({ step }) => step);
    const steps = unique([...starts, ...events.loads.flatMap(({ until }) => until ?? [])]).sort((a, b) => a - b);
    // The events of one prompt are spread evenly across its width.
    for (const [index, inPrompt] of groupBy(steps, (step) => this.promptIndexOf(step)))
      for (const [rank, step] of inPrompt.entries())
        this.positions.set(step, index + (rank + 1) / (inPrompt.length + 2));
  }

  /** Returns the index of the prompt that contains a step. Steps before the first prompt count as part of it. */
  promptIndexOf(step: number): number {
    return Math.max(partitionPoint(this.prompts, (prompt) => prompt.step <= step) - 1, 0);
  }

  /** Returns the position of a step, or the end of the chart if there is no step. */
  positionOf(step: number | undefined): number {
    return this.positions.get(step ?? Infinity) ?? this.length;
  }

  /**
   * Returns a track for each file with an event between two positions. On-demand files come first, because the tracks
   * of launch files are all alike, and in a large project would push the others out of sight.
   */
  fileTracks(first: number, end: number): FileTrack[] {
    const { loads, compactions, changeNotes } = this.events;
    const positionsByPath = (all: { path: string; step: number }[]): ((path: string) => number[]) => {
      const byPath = groupBy(all, ({ path }) => path);
      return (path) =>
        (byPath.get(path) ?? []).map(({ step }) => this.positionOf(step)).filter((at) => at >= first && at < end);
    };
    const lossesOf = positionsByPath(
      compactions.flatMap(({ lost = [], step }) => lost.map((path) => ({ path, step }))),
    );
    const notesOf = positionsByPath(changeNotes);
    const spanOf = ({ step, until, reason, lazy, witnesses }: Load): LoadSpan => ({
      from: this.positionOf(step),
      to: this.positionOf(until),
      reason,
      lazy,
      hookOnly: !witnesses.includes('transcript'),
    });
    const ordered = [...loads].sort((a, b) => Number(b.lazy) - Number(a.lazy) || a.step - b.step);
    return [...groupBy(ordered, ({ path }) => path)]
      .map(([path, fileLoads]) => ({
        path,
        stays: fileLoads.map(spanOf).filter(({ from, to }) => from < end && to > first),
        losses: lossesOf(path),
        notes: notesOf(path),
      }))
      .filter(({ stays, losses, notes }) => stays.length + losses.length + notes.length > 0);
  }
}
