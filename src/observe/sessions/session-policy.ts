import { join } from 'node:path';
import { checksum } from '../../base/checksum.js';
import { orUndefined } from '../../base/or-undefined.js';
import { readSessionState, writeSessionState } from '../../base/session-state.js';
import type { PolicyReader } from '../../loader/host.js';
import { devicePolicyReader } from '../../loader/hosts/device-policy.js';
import type { HookCall } from './hook-call.js';

const MAX_AGE_MS = 5 * 60_000;

interface SavedChecksum {
  checksum: string;
  atMs: number;
}

/**
 * The device's policy, as the hooks of one session see it. Reading it starts a process, so the session saves a checksum,
 * which identifies cached results. The text is not saved, because it may hold credentials.
 */
export class SessionPolicy {
  private saved?: SavedChecksum;

  constructor(
    private readonly call: Pick<HookCall, 'data' | 'session' | 'payload'>,
    readonly read: PolicyReader,
  ) {}

  /** Undefined where there is no device policy to read, as on Linux. */
  static of(call: HookCall, managedDir: string): SessionPolicy | undefined {
    const read = devicePolicyReader(managedDir, join(call.data, 'state'));
    return read && new SessionPolicy(call, read);
  }

  /** Reads the policy again only when a session starts, and after five minutes. */
  get checksum(): string {
    if (!this.saved && this.call.payload.hook_event_name !== 'SessionStart')
      this.saved = readSessionState<SavedChecksum>(this.stateKey);
    const isFresh = this.saved && Math.abs(Date.now() - this.saved.atMs) < MAX_AGE_MS;
    return this.saved && isFresh ? this.saved.checksum : this.refresh();
  }

  /** Reads the policy, and saves and returns its checksum. */
  refresh(): string {
    this.saved = { checksum: checksum(JSON.stringify([this.read('admin'), this.read('user')])), atMs: Date.now() };
    orUndefined(() => writeSessionState(this.stateKey, this.saved));
    return this.saved.checksum;
  }

  private get stateKey() {
    return { data: this.call.data, session: this.call.session, owner: 'policy' };
  }
}
