import { readSessionState, type SessionStateKey, writeSessionState } from '../../../base/session-state.js';
import type { HookCall } from '../../../observe/sessions/hook-call.js';

/** A text that drops out of the list is reported to the user again. */
const MAX_REPORTED = 5000;

interface HeldBackState {
  /** The texts that the user has been told about, whichever agent they were meant for, and their replacements. */
  reported: string[];
  /** Identifies what was approved when the first text that may still be in the context was replaced or withheld. */
  approvals?: string;
}

/** What a session remembers about the texts that were not authorised. */
export class HeldBackTexts {
  private readonly key: SessionStateKey;

  constructor({ data, session }: HookCall) {
    this.key = { data, session, owner: 'enforced' };
  }

  /** Returns the keys that had been added before. */
  add(keys: string[], approvals: string): Set<string> {
    const state = this.read();
    const reported = new Set(state.reported);
    const added = new Set(keys.filter((key) => !reported.has(key)));
    if (added.size > 0 || state.approvals === undefined)
      this.write({ reported: [...reported, ...added].slice(-MAX_REPORTED), approvals: state.approvals ?? approvals });
    return reported;
  }

  /** Whether texts were held back under other approvals. It is true only once, until a text is held back again. */
  takeOutdated(approvals: string): boolean {
    const state = this.read();
    if (state.approvals === undefined || state.approvals === approvals) return false;
    this.write({ reported: state.reported });
    return true;
  }

  private read(): HeldBackState {
    return { reported: [], ...readSessionState<HeldBackState>(this.key) };
  }

  private write(state: HeldBackState): void {
    writeSessionState(this.key, state);
  }
}
