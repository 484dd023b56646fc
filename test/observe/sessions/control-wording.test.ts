import { expect, test } from 'vitest';
import { policyPhrase } from '../../../src/observe/sessions/control-wording.js';

test.each([
  ['warn', 'The policy allows any mode. Its other settings: local approve, user allow.'],
  ['enforce', 'The policy requires at least enforce. Its other settings: local approve, user allow.'],
])('the policy "gate": %s does not read like the mode that ran', (gate, expected) => {
  expect(policyPhrase({ policy: { user: 'allow', gate, local: 'approve' } })).toBe(expected);
});
