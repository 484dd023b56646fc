import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { causeOf, isBriefedError } from '../../base/errors.js';
import type { HelperMessage, HelperReply, HelperRequest, HelperSetup } from '../../base/helper-protocol.js';
import { hookArgument } from '../../base/hook-argument.js';
import { orUndefined } from '../../base/or-undefined.js';
import { debugLog } from '../debug.js';
import { resetWindowsEnvironment } from '../managed-environment.js';
import { removePrivateFolder, socketPath } from './address.js';
import { HANDLERS } from './messages.js';
import { removeProofs } from './proof.js';
import { Session } from './session.js';

// The mod's helper: one Node process for each process of Claude Code. It answers the mod's messages.

const CHECK_INTERVAL_MS = 1000;

/** Gives the process the variables that a command hook would read, and that git needs to find the user's settings. */
function setEnvironment({ version, variables, path }: HelperSetup): void {
  if (process.platform === 'win32') resetWindowsEnvironment();
  if (path) process.env.PATH = path;
  process.env.AI_AGENT = `claude-code_${version.replaceAll('.', '-')}`;
  if (variables.BRIEFED_DEBUG) process.env.BRIEFED_DEBUG = variables.BRIEFED_DEBUG;
  const home = hookArgument('home');
  if (home) process.env.HOME = home;
}

function handle(message: HelperMessage, setup: HelperSetup, notices: string[]): Pick<HelperReply, 'output' | 'error'> {
  const { name, input } = message;
  const startedAt = performance.now();
  let session: Session | undefined;
  try {
    session = new Session(message, setup, notices);
    const handler = (HANDLERS as Record<string, (session: Session, input: never) => unknown>)[name];
    if (!handler) return { error: 'briefed was upgraded during this session' };
    const output = handler(session, input as never);
    debugLog(session.call, name, startedAt);
    return { output };
  } catch (error) {
    debugLog(session?.call, error, startedAt);
    return { error: isBriefedError(error) ? error.message.replace(/\.$/, '') : causeOf(error) };
  }
}

function answer(body: string, setup: HelperSetup): string {
  const { id, queued, question }: HelperRequest = JSON.parse(body);
  const notices: string[] = [];
  for (const message of queued) handle(message, setup, notices);
  const reply: HelperReply = { id, notices, ...(question && handle(question, setup, notices)) };
  return JSON.stringify(reply);
}

/**
 * Ends the helper when Claude Code has been killed, which a closed standard input cannot show on the socket route. It also
 * ends when something has emptied the temporary folder, so that the mod starts one that can be reached.
 */
function exitWhenUnreachable(): void {
  const parent = process.ppid;
  if (process.platform === 'win32') return;
  setInterval(() => {
    if (process.ppid !== parent || !existsSync(socketPath())) process.exit();
  }, CHECK_INTERVAL_MS);
}

function serveSocket(setup: HelperSetup): void {
  const { text } = process.getBuiltinModule('node:stream/consumers');
  const server = process.getBuiltinModule('node:http').createServer((request, response) => {
    text(request)
      .then((body) => response.end(answer(body, setup)))
      .catch(() => response.destroy());
  });
  // A connection that the server closes just as Claude Code reuses it would make a handler fail.
  server.keepAliveTimeout = 0;
  server.listen(socketPath(), () => process.stdout.write(`${socketPath()}\n`));
}

/** Avoids `readline`, which may also end a line at U+2028. JSON leaves that character unescaped. */
function forEachLine(callback: (line: string) => void): void {
  let unfinished = '';
  process.stdin.setEncoding('utf8').on('data', (text: string) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    for (const line of lines) callback(line);
  });
}

function start(setup: HelperSetup): HelperSetup {
  setEnvironment(setup);
  if (process.argv.includes('--socket')) {
    serveSocket(setup);
    exitWhenUnreachable();
  } else {
    // Without a folder for the socket there is no proof, and the helper works beside the standby hooks.
    orUndefined(() => createServer((connection) => connection.destroy()).listen(socketPath(), exitWhenUnreachable));
    process.stdin.on('end', () => process.exit());
  }
  return setup;
}

function serve(): void {
  let setup: HelperSetup | undefined;
  forEachLine((line) => {
    if (setup) process.stdout.write(`${answer(line, setup)}\n`);
    else setup = start(JSON.parse(line));
  });
}

process.on('exit', () => {
  removeProofs();
  removePrivateFolder();
});
for (const signal of ['SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit());
// Ctrl-C reaches the whole process group, and Claude Code may go on.
process.on('SIGINT', () => {});
serve();
