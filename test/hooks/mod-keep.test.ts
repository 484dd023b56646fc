import { expect, test, vi } from 'vitest';

// The mod's handlers, with a helper that answers only some messages.

vi.mock('../../src/hooks/mod/features.js', () => {
  const features = async () => ({ keep: true });
  return { features, installedFeatures: features, leaveKeepToStandby() {} };
});
vi.mock('../../src/hooks/mod/transport.js', () => ({
  connect: async () => ({}),
  async exchange({ answers }, _, { question: { name } }) {
    return name in answers ? { output: answers[name], notices: [] } : { error: 'it is broken', notices: [] };
  },
}));

/** Starts a session and a prompt, and returns what becomes of a call that the helper fails to check. */
async function uncheckedCall(answers) {
  vi.resetModules();
  const handlers = [];
  const on = (name, _matcher, handle) => {
    const entry = { name, handle, recover: undefined };
    handlers.push(entry);
    return { catch: (recover) => Object.assign(entry, { recover }) };
  };
  (await import('../../src/hooks/mod/lifecycle.js')).registerLifecycle(on);
  (await import('../../src/hooks/mod/keep.js')).registerKeep(on);
  const value = async () => 'any';
  const $ = { answers, session: { id: value, root: value, cwd: value }, ui: { log() {} } };
  const next = Object.assign(async () => ({}), { called: false, error: {} });
  const named = (name) => handlers.filter((each) => each.name === name);
  await named('classic.SessionStart')[0].handle($, {}, next);
  for (const { handle } of named('classic.UserPromptSubmit')) await handle($, {}, next);
  const [{ handle, recover }] = named('classic.PreToolUse');
  const result = await handle($, { tool: 'Write' }, next).catch(() => recover($, { tool: 'Write' }, next));
  return result.deny ? 'refused' : 'passed';
}

test.each([
  ['a configuration has forbid', { prove: undefined, keepPrompt: true }, 'refused'],
  ['no configuration has forbid', { prove: undefined, keepPrompt: false }, 'passed'],
  ['the configuration is unknown, and the standby hook is idle', { prove: undefined }, 'refused'],
  ['the standby hook will check it', {}, 'passed'],
])('a call that the helper cannot check, when %s', async (_, answers, expected) => {
  expect(await uncheckedCall(answers)).toBe(expected);
});
