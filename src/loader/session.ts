import { dirname } from 'node:path';
import { nestedAgentsMd } from './agents-md.js';
import type { Context } from './context.js';
import type { Visit } from './expand.js';
import { foldersBelow } from './folders.js';
import type { Launch } from './launch.js';
import { type Reached, reachedBy } from './on-demand.js';
import { type NoTrigger, readSucceeds, triggerOf } from './triggers.js';

export interface Touch {
  /** What it added, in order. */
  added: Reached[];
  none?: NoTrigger;
}

/** One agent's context, as Reads add to it. */
export class Session {
  /** The on-demand files in the context. */
  readonly lazy: Visit[] = [];
  /** The files that the model has read itself, which therefore never load. */
  readonly opened = new Set<string>();

  /** `initial` is the part of the launch that this agent gets. */
  constructor(
    private readonly context: Context,
    private readonly start: Launch,
    private readonly initial: Visit[] = start.visits,
  ) {}

  /** `succeeds` is whether the Read gets the file's text. A nested AGENTS.md comes only then. */
  read(path: string, succeeds: boolean = readSucceeds(this.context, path)): Touch {
    const trigger = triggerOf(this.context, path);
    if ('none' in trigger) return { added: [], none: trigger.none };
    if (succeeds) this.opened.add(path);

    const added: Reached[] = [];
    const add = (reached: Reached): void => {
      if (this.holds(reached.visit)) return;
      this.lazy.push(reached.visit);
      added.push(reached);
    };
    for (const reached of reachedBy(this.context, trigger.path)) add(reached);
    for (const base of succeeds ? foldersBelow(this.context.cwd, dirname(trigger.path)) : []) {
      const visits = nestedAgentsMd(this.context, this.start, base, [...this.initial, ...this.lazy], []);
      for (const visit of visits) add({ visit, base, scoped: false });
    }
    return { added };
  }

  private holds({ path, realPath }: Visit): boolean {
    const same = (other: Visit): boolean =>
      other.path === path || (other.realPath === realPath && !this.context.client.repeatsLinkedFiles);
    return this.opened.has(path) || this.initial.some(same) || this.lazy.some(same);
  }
}
