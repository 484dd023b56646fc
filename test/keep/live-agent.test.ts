import { expect, test, vi } from 'vitest';
import { LiveAgent } from '../../src/keep/live-agent.js';
import { withoutSecondCopies } from '../../src/keep/offered-files.js';
import { hasFileInContext } from '../../src/observe/sessions/agent-context.js';
import { sha256Of } from '../../src/observe/sessions/texts.js';

vi.mock('../../src/observe/sessions/record-rewrites.js', () => ({ recordSuppressedCopy: () => {} }));

const RULE = '/repo/db/AGENTS.md';
const call = { transcriptPath: '', home: '/home/dev' };
const attachment = (text, path = RULE) => `Contents of ${path}:\n\n${text}\n`;
const offer = (agent, offered, sent = offered) => withoutSecondCopies(call, agent, { offered, sent }, (path) => path);

function agentWith(text) {
  const agent = new LiveAgent(call, 0);
  agent.noteDelivery([{ path: RULE, sha256: sha256Of(text) }]);
  return agent;
}

test('only a copy with the text that keep sent is removed', () => {
  const agent = agentWith('one\ntwo');
  const edited = attachment('one\nthree');
  expect([offer(agent, attachment('one\r\ntwo')), offer(agent, edited)]).toEqual([null, edited]);
});

test('the other files of an attachment stay', () => {
  const label = 'tool.call hook additional context: ';
  const other = attachment('other', '/repo/db/more.md');
  expect(offer(agentWith('one'), `${label}${attachment('one')}\n${other}`)).toBe(label + other);
});

test("after a rewind has taken keep's copy away, Claude Code's own is sent", () => {
  const agent = agentWith('one');
  agent.forgetKeptCopies((path) => path === RULE);
  expect(hasFileInContext(agent.state.context, RULE)).toBe(false);
  expect(offer(agent, attachment('one'))).toBe(attachment('one'));
});

test('a withheld file is not in context, and a replaced one stays marked when it is offered again', () => {
  const agent = new LiveAgent(call, 0);
  offer(agent, attachment('edited'), null);
  expect(hasFileInContext(agent.state.context, RULE)).toBe(false);
  offer(agent, attachment('edited'), attachment('signed'));
  offer(agent, attachment('signed'));
  expect(agent.state.context.files).toMatchObject([{ path: RULE, rewrite: 'replaced' }]);
});
