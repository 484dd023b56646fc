import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished, vi } from 'vitest';
import { readLedgerTexts } from '../../../src/observe/ledger/queries.js';
import { textsNamedBy } from '../../../src/observe/sessions/texts.js';
import { fixture } from '../../support/fixture.js';
import { committed } from '../../support/history.js';
import { serve } from '../../support/server.js';
import { signer } from '../../support/signing.js';
import { Transcript, uuidOf } from '../../support/transcript.js';
import { leavesOf, tokensFor, withLedger } from '../collector/support.js';

export const PROJECT = 'example.com/acme/app';

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

/** A developer's machine, with a checkout of `PROJECT`. */
export function laptop(files = { 'CLAUDE.md': 'Use tabs.\n' }) {
  const made = committed(files);
  made.git('remote', 'add', 'origin', `https://${PROJECT}.git`);
  return {
    ...made,
    ...signer(made),
    /** Records a session. `work` receives its transcript after the first prompt. */
    record(name, work, more = {}) {
      const transcript = new Transcript({ cwd: made.cwd, id: uuidOf(name), ...more });
      work(transcript.prompt(uuidOf(`prompt ${name}`)));
      made.write(transcript.answer().files());
    },
    /** Returns every item that the machine would send, including the manifests on its disk. */
    async items() {
      made.run(['audit']);
      const leaves = (await leavesOf(made)).filter(({ observation }) => observation.kind !== 'trust');
      const named = leaves.map(({ observation }) => textsNamedBy(observation));
      const texts = await withLedger(made, (ledger) => readLedgerTexts(ledger, named.flat()));
      return leaves.map(({ id, observation }, index) => {
        const own = named[index].flatMap((sha256) => (texts.has(sha256) ? [[sha256, texts.get(sha256)]] : []));
        return { v: 1, id, observation, texts: Object.fromEntries(own) };
      });
    },
  };
}

/** A laptop whose manifest is signed with a key that it trusts. */
export function approved(files = undefined) {
  const made = laptop(files);
  made.run(['trust', made.publicKey]);
  made.run(['approve', '--yes', '--key', made.key]);
  return made;
}

/** Sets up a collector with the ingest tokens `a` and `b` and the read token `reader`. `start` runs it. */
export async function prepareCollector(database, { trusts = undefined, config = {}, env = {} } = {}) {
  const machine = await database.create(fixture({ '../data/config.json': { json: config } }));
  Object.assign(machine.env, env);
  const tokens = await tokensFor(machine, { a: 'ingest', b: 'ingest', reader: 'read' });
  if (trusts) machine.run(['trust', trusts.publicKey]);
  const made = {
    machine,
    tokens,
    server: undefined,
    async start(...args) {
      made.server = await serve(machine, ...args);
      return made.server;
    },
    async send(items, name = 'a') {
      const { status, text: said } = await made.server.ask('/v1/batch', { token: tokens[name], body: { items } });
      if (status !== 200) throw new Error(said);
    },
    /** Waits until the audit has caught up, and returns it. */
    audit: (query = '') =>
      until(async () => {
        const { json } = await made.server.ask(`/api/audit?${query}`, { token: tokens.reader });
        const { lag, trust } = json.ledger;
        if (lag.entries + lag.sessions > 0 || trust !== 'current')
          throw new Error(`The audit has not caught up: ${made.server.log}`);
        return json;
      }),
    rows: (table) => withLedger(machine, ({ store }) => store.db.selectFrom(table).selectAll().execute()),
  };
  return made;
}

/** Summarises each violation and failing gap in one line, with the machines where it occurred. */
export function failuresOf({ sections }) {
  return [...sections.violations.items, ...sections.gaps.items]
    .map(({ finding, latest }) => {
      const what = finding.verdict ? `${finding.verdict} ${finding.path}` : finding.kind;
      return `${what}: ${latest
        .map(({ machine }) => machine)
        .sort()
        .join(' ')}`;
    })
    .sort();
}

/** Starts an HTTP server that records requests. It gives the `answers` ([status, headers, body]) in turn, then 200. */
export async function receiver(...answers) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const [status = 200, headers = {}, answer = '{}'] = answers.shift() ?? [];
    requests.push({ url: request.url, headers: request.headers, body, json: JSON.parse(body), status, at: Date.now() });
    if (status === 'drop') request.socket.destroy();
    else response.writeHead(status, headers).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

/** The attributes of each log record in the bodies of OTLP requests. */
export function recordsIn(bodies) {
  const plain = ({ arrayValue, stringValue, intValue }) => arrayValue?.values.map(plain) ?? stringValue ?? intValue;
  return bodies
    .flatMap(({ resourceLogs }) => resourceLogs.flatMap(({ scopeLogs }) => scopeLogs))
    .flatMap(({ logRecords }) => logRecords)
    .map(({ attributes }) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)])));
}
