// Runs inside the sandbox. Serves a scripted Messages API on loopback, drives Claude Code through
// the case's steps, and writes every request and InstructionsLoaded event to /out/raw.json.
// A `timed` case has no hook that reports the events, and also gives the session's duration.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const testCase = JSON.parse(readFileSync('/out/case.json', 'utf8'));
const raw = { requests: [], events: [], output: [], stderr: '' };
let step = 0;
let calls = [];
let serial = 0;

function blockEvents(call, index) {
  const block = call
    ? { type: 'tool_use', id: `toolu_${++serial}`, name: call.tool, input: {} }
    : { type: 'text', text: '' };
  const delta = call
    ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
    : { type: 'text_delta', text: '<summary>ok</summary>' };
  return [
    { type: 'content_block_start', index, content_block: block },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ];
}

/** An array among a step's tools is one message with parallel calls. */
function answer(request, response) {
  const call = request.tools?.length ? calls.shift() : undefined;
  const blocks = [call].flat().flatMap(blockEvents);
  const usage = { input_tokens: testCase.steps[step].inputTokens ?? 10, output_tokens: 1 };
  response.setHeader('content-type', 'text/event-stream');
  for (const event of [
    {
      type: 'message_start',
      message: { id: `msg_${++serial}`, type: 'message', role: 'assistant', model: request.model, content: [], usage },
    },
    ...blocks,
    { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  ])
    response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  response.end();
}

const server = createServer(async (request, response) => {
  const body = JSON.parse((await text(request)) || '{}');
  const path = request.url.split('?')[0];
  if (path === '/witness') raw.events.push({ step, ...body });
  else raw.requests.push({ step, path, headers: request.headers, body });
  if (path === '/v1/messages') return answer(body, response);
  response.statusCode = path === '/witness' || path.startsWith('/hook') ? 200 : 404;
  response.end('{}');
});
await once(server.listen(8787, '127.0.0.1'), 'listening');
const origin = 'http://127.0.0.1:8787';

function launch(extraArgs) {
  const witness = { hooks: { InstructionsLoaded: [{ hooks: [{ type: 'http', url: `${origin}/witness` }] }] } };
  const child = spawn(
    '/rig/claude',
    [
      '-p',
      '--input-format',
      'stream-json',
      '--output-format',
      'stream-json',
      '--verbose',
      ...(testCase.timed ? [] : ['--settings', JSON.stringify(witness)]),
      '--permission-mode',
      'acceptEdits',
      '--allowedTools',
      `Read,Write,Edit,NotebookEdit,Bash,Grep,Glob,Skill,Agent${testCase.powershell ? ',PowerShell' : ''}`,
      ...(testCase.args ?? []),
      ...extraArgs,
    ],
    {
      env: {
        ...process.env,
        ANTHROPIC_BASE_URL: origin,
        ANTHROPIC_API_KEY: 'stand-in',
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
        DISABLE_AUTOUPDATER: '1',
      },
    },
  );
  child.stderr.on('data', (chunk) => (raw.stderr += chunk));
  const closed = once(child, 'close');
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async ask(prompt) {
      child.stdin.write(`${JSON.stringify({ type: 'user', message: { role: 'user', content: prompt } })}\n`);
      for (let line = await lines.next(); !line.done; line = await lines.next()) {
        raw.output.push({ step, ...JSON.parse(line.value) });
        if (raw.output.at(-1).type === 'result') return;
      }
    },
    stop() {
      child.stdin.end();
      return closed;
    },
  };
}

async function untilEventsSettle() {
  for (let seen = -1; seen !== raw.events.length; await sleep(200)) seen = raw.events.length;
}

const startedAt = performance.now();
let claude = launch([]);
for (const [index, { shell, restart, prompt = 'go', tools = [] }] of testCase.steps.entries()) {
  if (restart) await claude.stop();
  step = index;
  if (shell && spawnSync('sh', ['-ec', shell], { stdio: 'inherit' }).status !== 0)
    throw new Error(`The shell script of step ${index} failed.`);
  if (restart) claude = launch(restart);
  calls = [...tools];
  await claude.ask(prompt);
  if (!testCase.timed) await untilEventsSettle();
}
await claude.stop();
if (testCase.timed) raw.ms = performance.now() - startedAt;
server.close();
writeFileSync('/out/raw.json', JSON.stringify(raw, null, 1));
