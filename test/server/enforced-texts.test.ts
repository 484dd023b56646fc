import { expect, test } from 'vitest';
import { sha256Of } from '../../src/observe/sessions/texts.js';
import { ApprovedCopies } from '../../src/prove/approval/approved-copies.js';
import { prepareForCollector } from '../../src/server/sync/outgoing.js';
import { fixture } from '../support/fixture.js';

const SIGNED = '---\nnote: x\n---\nSigned.\n';

/** Sends each observation in a batch of its own, and returns the texts that left the machine. */
function textsSent({ client, installed = 'enforce', earlier = () => [] }) {
  const { cwd, home, data, path } = fixture({ 'a/CLAUDE.md': SIGNED, '.env': 'TOKEN=1', 'b/CLAUDE.md': 'Edited.' });
  new ApprovedCopies(data).remember(sha256Of(SIGNED), SIGNED);
  const item = (observation, ...texts) => ({
    id: `s:${observation.kind}`,
    observation: { session: 's', at: '2026-01-02T03:04:05.000Z', ...observation },
    texts: Object.fromEntries(texts.map((text) => [sha256Of(text), text])),
  });
  const load = (name, text) =>
    item({ kind: 'lazy', files: [{ path: path(name), scope: 'Project', sha256: sha256Of(text) }] }, text);
  const agentPrompt = { kind: 'agent', path: path('.claude/agents/a.md'), sha256: sha256Of('Prompt.') };
  const items = [
    item({ kind: 'place', project: 'example.com/a', root: cwd, cwd, home }),
    item({ kind: 'control', installed }),
    item({ kind: 'prompt', client }),
    ...earlier(path).map((observation) => item(observation)),
    load('a/CLAUDE.md', 'Signed.'),
    // The file was put back after Claude Code had read this.
    load('a/CLAUDE.md', 'Swapped.'),
    load('b/CLAUDE.md', 'Edited.'),
    load('.env', 'TOKEN=1'),
    item({ kind: 'context', agent: 'a', systemPrompt: true, entries: [agentPrompt] }, 'Prompt.'),
  ];
  return items
    .flatMap((each) => prepareForCollector([each], data, false))
    .flatMap(({ texts = {} }) => Object.values(texts));
}

test('under enforce, a transcript that has the originals of withheld texts sends only the approved ones', () => {
  expect(textsSent({ client: '2.1.300' })).toEqual(['Signed.']);
});

test('a text that an override let through is sent', () => {
  const earlier = (path) => [{ kind: 'gate', action: 'overridden', files: [{ path: path('b/CLAUDE.md') }] }];
  expect(textsSent({ client: '2.1.300', earlier })).toEqual(['Signed.', 'Edited.']);
});

test('a transcript that shows what the model got is believed, which no version does for a system prompt', () => {
  const loads = ['Signed.', 'Swapped.', 'Edited.', 'TOKEN=1'];
  expect(textsSent({ client: '2.1.358' })).toEqual(loads);
  expect(textsSent({ client: '2.1.300', installed: 'warn' })).toEqual([...loads, 'Prompt.']);
});
