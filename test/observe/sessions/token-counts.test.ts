import { expect, test } from 'vitest';
import { estimateTokens } from '../../../src/base/tokens/estimate.js';
import { ingestNewRecords } from '../../../src/observe/ledger/ingest.js';
import { readSession } from '../../../src/observe/ledger/queries.js';
import { summariseModels } from '../../../src/observe/sessions/activity-summary.js';
import { deriveSession } from '../../../src/observe/sessions/derive/session.js';
import { forCollector } from '../../../src/observe/sessions/privacy/withhold.js';
import { findAllTranscripts } from '../../../src/observe/sessions/transcripts/find.js';
import { readTranscript } from '../../../src/observe/sessions/transcripts/read.js';
import { Transcript } from '../../support/transcript.js';
import { withLedger } from '../ledger/support.js';

const OLDER = 'claude-haiku-4-5-20251001';
const CURRENT = 'claude-opus-4-7';
const RULES = 'Validate every request before it reaches the database, and never log a password.\n'.repeat(20).trim();
const HOOK_OUTPUT = 'The deployment freeze lasts until the migration has finished everywhere. '.repeat(9).trim();

const answer = (transcript, model) =>
  transcript.add({ type: 'assistant', message: { id: `msg_${transcript.lines.length}`, model, content: [] } });

/** A session that gets CLAUDE.md and a hook's output, and then sends one request to each of the models. */
async function sessionOn(models, more = () => {}) {
  const made = await withLedger({});
  const transcript = new Transcript({ cwd: made.path('.'), id: 's' }).prompt().launch({ 'CLAUDE.md': RULES });
  const hook = { type: 'hook_success', hookEvent: 'SessionStart', command: 'echo' };
  transcript.attach(hook, `SessionStart:startup hook success: ${HOOK_OUTPUT}`);
  for (const model of models) answer(transcript, model);
  more(transcript);
  made.write(transcript.files());
  await ingestNewRecords(made.ledger, made.places, { all: true });
  return { ...made, session: await readSession(made.ledger, 's') };
}

test.each([
  [OLDER, 'v3'],
  [CURRENT, 'v47'],
])('files and texts that %s got are counted with its tokenizer', async (model, tokenizer) => {
  const { session } = await sessionOn([model]);
  const expected = [estimateTokens(RULES, tokenizer), estimateTokens(HOOK_OUTPUT, tokenizer)];
  expect([...session.loads, ...session.texts].map(({ tokens }) => tokens)).toEqual(expected);
});

test("a subagent's files are counted for the subagent's model", async () => {
  const { session } = await sessionOn([CURRENT], (transcript) =>
    transcript.subagent('a1', (agent) => answer(agent.launch({ 'CLAUDE.md': RULES }), OLDER)),
  );
  expect(estimateTokens(RULES, 'v3')).toBeLessThan(estimateTokens(RULES, 'v47'));
  expect(session.loads.map(({ tokens }) => tokens)).toEqual([
    estimateTokens(RULES, 'v47'),
    estimateTokens(RULES, 'v3'),
  ]);
});

test('after a change of model, each request costs what its own tokenizer counts', async () => {
  const { session } = await sessionOn([OLDER, CURRENT, CURRENT]);
  const costOf = (text) => estimateTokens(text, 'v3') + 2 * estimateTokens(text, 'v47');
  expect(session.loads).toMatchObject([{ tokens: estimateTokens(RULES, 'v3'), cost: costOf(RULES) }]);
  const models = summariseModels(session);
  expect(models[OLDER].setUp + models[CURRENT].setUp).toBe(costOf(RULES) + costOf(HOOK_OUTPUT));
});

test('a personal file that is withheld from a collector has the same count there', async () => {
  const { places } = await sessionOn([OLDER], (transcript) => {
    transcript.lines = transcript.lines.map((line) => line.replace('"type":"Project"', '"type":"User"'));
  });
  const items = findAllTranscripts(places.claudeDir, expect.unreachable)
    .flatMap((transcript) => [...readTranscript(transcript, undefined, places.home)])
    .flatMap((batch) => batch.items);
  const sent = forCollector(items, { places: [] }).map(({ observation }) => observation);
  expect(deriveSession('s', sent, () => undefined).loads).toMatchObject([{ tokens: estimateTokens(RULES, 'v3') }]);
});

test.each([
  [OLDER, 'v3'],
  [CURRENT, 'v47'],
])('a file that %s got with CRLF is counted as it was sent', async (model, tokenizer) => {
  const sent = RULES.replaceAll('\n', '\r\n');
  const { session } = await sessionOn([model], (transcript) =>
    transcript.subagent('a1', (agent) => answer(agent.launch({ 'CLAUDE.md': sent }), model)),
  );
  const [withLf, withCrlf] = session.loads;
  expect(withCrlf.sha256).toBe(withLf.sha256);
  expect(withCrlf.tokens).toBe(estimateTokens(sent, tokenizer));
  expect(withCrlf.tokens).toBeGreaterThan(withLf.tokens);
  expect(withCrlf.crlfTokens).toBeUndefined();
});
