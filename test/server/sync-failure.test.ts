import { expect, test } from 'vitest';
import { describeFailure } from '../../src/server/sync/send.js';

test('a refused token is explained without advice on a header that the sync has sent', () => {
  const text = JSON.stringify({ error: 'Send it as "Authorization: Bearer TOKEN".' });
  expect(describeFailure({ status: 401, text })).toMatch(/401 \(it does not accept.*may have been revoked/);
  expect(describeFailure({ status: 403, text })).toContain('403 (Send it as');
});
