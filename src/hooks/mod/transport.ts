import type { HelperReply, HelperRequest } from '../../base/helper-protocol.js';
import type { Engine } from './engine.js';
import { helperCommand } from './helper-command.js';

// The two ways to reach the helper: its pipes where Claude Code offers them, and otherwise a Unix socket.

type Command = Awaited<ReturnType<typeof helperCommand>>;

type SocketConnection = { socketPath: string; child: ReturnType<Engine['process']['spawn']> };

export type Connection =
  { token: unknown; waiting: Map<number, (reply: HelperReply) => void>; hasEnded: boolean } | SocketConnection;

/** Claude Code sends at most 4 MiB at once, and a character takes up to three bytes. */
const MAX_PIECE_LENGTH = 1 << 20;
const ENDED = 'its helper ended';

let lastId = 0;

async function readReplies($: Engine, pipes: Extract<Connection, { token: unknown }>, onEnd: () => void) {
  const { token, waiting } = pipes;
  let unfinished = '';
  try {
    for (let piece = await $.process.read({ token }); 'text' in piece; piece = await $.process.read({ token })) {
      if (piece.stream !== 'stdout') continue;
      const lines = (unfinished + piece.text).split('\n');
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        const reply: HelperReply = JSON.parse(line);
        waiting.get(reply.id)?.(reply);
        waiting.delete(reply.id);
      }
    }
  } catch {
    $.process.close({ token }).catch(() => {});
  }
  pipes.hasEnded = true;
  onEnd();
  for (const [id, settle] of waiting) settle({ id, error: ENDED, notices: [] });
}

async function openPipes($: Engine, { argv, cwd, env, setup }: Command, onEnd: () => void): Promise<Connection> {
  const { token } = await $.process.open({ argv, cwd, env });
  const pipes = { token, waiting: new Map(), hasEnded: false };
  void readReplies($, pipes, onEnd);
  await $.process.send({ token, text: `${JSON.stringify(setup)}\n` });
  return pipes;
}

/** The helper prints the path of its socket. Leaving the loop would kill it, so the loop lasts for the session. */
async function watchChild($: Engine, command: Command, onListening: (socket: SocketConnection) => void): Promise<void> {
  const { argv, cwd, env, setup } = command;
  const request = { argv: [...argv, '--socket'], cwd, env, input: `${JSON.stringify(setup)}\n` };
  const child = $.process.spawn(request);
  let output = '';
  for await (const { stream, text } of child) {
    if (stream === 'stdout') output += text;
    if (output.endsWith('\n')) onListening({ socketPath: output.trimEnd(), child });
  }
}

function openSocket($: Engine, command: Command, onEnd: () => void): Promise<Connection> {
  return new Promise((resolve, reject) => {
    watchChild($, command, resolve)
      .then(() => reject(new Error(ENDED)), reject)
      .finally(onEnd);
  });
}

/** Starts a helper. `onEnd` is called when it has ended. */
export async function connect($: Engine, onEnd: () => void): Promise<Connection> {
  const command = await helperCommand($);
  try {
    return await openPipes($, command, onEnd);
  } catch (error) {
    // A method that this version of Claude Code lacks throws a TypeError.
    if ((error as Error).name !== 'TypeError') throw error;
    return openSocket($, command, onEnd);
  }
}

/** Has Claude Code end a helper. */
export async function disconnect($: Engine, connection: Connection): Promise<void> {
  if ('socketPath' in connection) await connection.child.return(undefined);
  else await $.process.close({ token: connection.token });
}

/** Splits a text between whole characters. */
function piecesOf(text: string): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const limit = start + MAX_PIECE_LENGTH;
    const end = (text.codePointAt(limit - 1) ?? 0) > 0xffff ? limit + 1 : limit;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

export async function exchange(
  $: Engine,
  connection: Connection,
  messages: Omit<HelperRequest, 'id'>,
): Promise<HelperReply> {
  const id = ++lastId;
  const body = JSON.stringify({ id, ...messages });
  if ('socketPath' in connection) {
    const { text } = await $.http.fetch('http://helper/', { method: 'POST', socketPath: connection.socketPath, body });
    return JSON.parse(text);
  }
  const { token, waiting, hasEnded } = connection;
  if (hasEnded) throw new Error(ENDED);
  const reply = new Promise<HelperReply>((resolve) => waiting.set(id, resolve));
  await Promise.all(piecesOf(`${body}\n`).map((text) => $.process.send({ token, text })));
  return reply;
}
