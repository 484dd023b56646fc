import { expect, test } from 'vitest';
import { fixture } from '../../support/fixture.js';
import { Transcript } from '../../support/transcript.js';

const ROOT = 'Use tabs, and keep each line short. '.repeat(4);

function inForce(work) {
  const machine = fixture();
  const session = new Transcript({ cwd: machine.cwd }).prompt('p1').launch({ 'CLAUDE.md': ROOT });
  machine.write(work(session).files());
  const run = (...args) =>
    machine.run(['session', '--at', 'p1', ...args], { env: { TZ: 'UTC', COLUMNS: '200' } }).stdout;
  const { tokensInForce, loads } = JSON.parse(run('--json'));
  return { tokensInForce, sizes: loads.map(({ tokens }) => tokens), summary: run().match(/^\d files?.*/m)[0] };
}

test('a prompt with a compaction has the tokens of its largest request', () => {
  const { tokensInForce, sizes, summary } = inForce((session) =>
    session
      .read('db/a.sql')
      .lazy('db/CLAUDE.md', 'Use migrations for every change.')
      .read('ui/a.ts')
      .lazy('ui/CLAUDE.md', 'No request carried this long text, because the compaction dropped it first.')
      .compact()
      .launch({ 'CLAUDE.md': ROOT })
      .answer(),
  );
  const [before, rule, after] = sizes;
  expect([sizes.length, after, tokensInForce]).toEqual([3, before, before + rule]);
  expect(summary).toBe(
    `2 files, at most ~${before + rule} tokens at once. The list has what came before and after the compaction at 10:00:08.`,
  );
});

test('the largest request can follow the compaction', () => {
  const { tokensInForce, sizes } = inForce((session) =>
    session
      .read('a.ts')
      .compact()
      .launch({ 'CLAUDE.md': ROOT.repeat(2) })
      .answer(),
  );
  expect([sizes.length, tokensInForce]).toEqual([2, sizes[1]]);
});

test('without a compaction, the tokens are the sum of the list', () => {
  const { sizes, summary } = inForce((session) => session.read('db/a.sql').lazy('db/CLAUDE.md', 'Migrate.').answer());
  expect(summary).toBe(`2 files, ~${sizes[0] + sizes[1]} tokens`);
});
