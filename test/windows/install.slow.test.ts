import { expect, test } from 'vitest';
import { needsWine, windowsMachine } from '../support/windows.js';

needsWine();

const HKLM = 'HKLM\\SOFTWARE\\Policies\\ClaudeCode\\Settings';
const options = { timeout: 400_000 };
const run = (scenario) => windowsMachine().run(new URL('install.mjs', import.meta.url), scenario, { seconds: 380 });

test('the entries of each scope run under claude.exe, with spaces and other scripts in the paths', options, () => {
  const expected = { errors: [], outcome: 'refused', hasRecorded: true, afterwards: ['not-installed'] };
  expect(run('scopes')).toEqual(['local', 'user', 'project'].map((scope) => ({ scope, ...expected })));
});

test('the managed gate resists env, is off under a policy key, and blocks after either remedy', options, () => {
  expect(run('managed')).toEqual({
    withHostileEnv: 'refused',
    outranked: {
      outcome: 'sent',
      errors: [{ code: 'managed-outranked', path: HKLM, message: expect.stringContaining('do not run') }],
      initNotes: expect.stringContaining('Add "managedSourcesBehavior": "merge"'),
    },
    merged: { outcome: 'refused', errors: [] },
    moved: 'refused',
    refusal: expect.stringContaining(`${HKLM} also has briefed's hooks`),
    isRemoved: true,
  });
});

test('explain predicts the text that claude.exe takes from the registry', options, () => {
  const sentAndPredicted = (text) => [text, text];
  const { withScratchFolder, ...results } = run('sources');
  expect(results).toEqual({
    malformedUser: sentAndPredicted('none'),
    user: sentAndPredicted('<user é 日本 %OS%>'),
    admin: sentAndPredicted('<admin é 日本 %OS%>'),
    why: expect.stringContaining('outranks this file'),
  });
  expect(withScratchFolder).toContain('Answer in rhyme.');
  expect(withScratchFolder).not.toContain('日本 %OS%');
});
