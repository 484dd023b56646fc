import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { createSignature, verifySignature } from '../../src/prove/approval/signature.js';
import { fixture } from '../support/fixture.js';
import { needs } from '../support/needs.js';
import { signer } from '../support/signing.js';

// The real ssh-keygen runs, and its lines end as they do on Windows.
vi.mock('node:child_process', async (importOriginal) => {
  const original = await importOriginal<typeof import('node:child_process')>();
  const withCrlf = (text) => text?.replace(/\r?\n/g, '\r\n');
  const spawnSync = (program, args, options) => {
    const result = original.spawnSync(program, args, options);
    return options?.encoding ? { ...result, stdout: withCrlf(result.stdout), stderr: withCrlf(result.stderr) } : result;
  };
  return { ...original, spawnSync };
});

needs('ssh-keygen');

test('a signature is checked with an ssh-keygen that prints CRLF', () => {
  const { key, publicKey } = signer(fixture());
  const trust = { signers: `dev@example.com ${readFileSync(publicKey, 'utf8')}`, revoked: '' };
  const signature = createSignature('text\n', key, 'test');
  const check = (text) => verifySignature({ text, signature, namespace: 'test' }, trust, new Date().toISOString());
  expect(check('text\n')).toEqual({ signer: 'dev@example.com' });
  expect(check('other\n')).toEqual({ fault: 'it was changed after it was signed' });
});
