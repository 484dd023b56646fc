import type { Engine, On } from './engine.js';

// Finds out in which session and folders an event happens. Each question to Claude Code is a round trip between threads.

interface EventFields {
  session_id?: unknown;
  cwd?: unknown;
  tool_use_id?: unknown;
}

interface SessionLocation {
  session: string;
  root: string;
  cwd: string;
}

/** The main agent's running calls. The messages about one call share the answer that its first message got. */
const callLocations = new Map<unknown, Promise<SessionLocation> | undefined>();

async function askClaudeCode($: Engine, { session_id, cwd: givenCwd }: EventFields): Promise<SessionLocation> {
  const [session, root, cwd] = await Promise.all([
    typeof session_id === 'string' ? session_id : $.session.id(),
    $.session.root(),
    typeof givenCwd === 'string' ? givenCwd : $.session.cwd(),
  ]);
  return { session, root, cwd };
}

/** @param payload The fields that the event already has. With a `tool_use_id`, the location is that of the call's start. */
export function locate($: Engine, payload: EventFields = {}): Promise<SessionLocation> {
  const id = payload.tool_use_id;
  // The event of a call's end names its own folder, which the call may have changed.
  if (!callLocations.has(id) || payload.cwd !== undefined) return askClaudeCode($, payload);
  const location = callLocations.get(id) ?? askClaudeCode($, payload);
  callLocations.set(id, location);
  return location;
}

export function registerLocation(on: On): void {
  on<{ tool_use_id?: string; agentId?: string }, unknown>(
    'tool.call',
    { tool: ['Read', 'Write', 'Edit', 'MultiEdit', 'Bash'] },
    async (_, event, next) => {
      const { tool_use_id: id, agentId } = event;
      if (agentId || !id) return next(event);
      callLocations.set(id, undefined);
      try {
        return await next(event);
      } finally {
        callLocations.delete(id);
      }
    },
  );
}
