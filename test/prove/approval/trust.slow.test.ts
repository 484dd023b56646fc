import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { HostFiles } from '../../../src/loader/host-files.js';
import { diskHost } from '../../../src/loader/hosts/disk.js';
import { verifyManifest } from '../../../src/prove/approval/manifests.js';
import { readTrust } from '../../../src/prove/approval/trust.js';
import { needs } from '../../support/needs.js';
import { signer } from '../../support/signing.js';
import { LOCK, lockOf, repository } from './support.js';

needs('git');
needs('ssh-keygen');

function signedProject() {
  const project = repository({ 'CLAUDE.md': 'A.' });
  const keys = signer(project);
  const lock = lockOf(project);
  lock.write(lock.propose(), keys.key);
  const places = { data: project.data, managedDir: project.env.BRIEFED_MANAGED_DIR };
  return {
    ...project,
    ...keys,
    trust: (...args) => project.run(['trust', ...args]),
    /** The signer, or why there is none. */
    at(time = new Date().toISOString()) {
      const { signer: name, fault } = verifyManifest(
        lockOf(project).onDisk,
        readTrust(new HostFiles(diskHost), places),
        time,
      );
      return name ?? fault;
    },
  };
}

test('a key is trusted once, from a file as Windows saves it or from its text', () => {
  const project = signedProject();
  const text = readFileSync(project.publicKey, 'utf8').trim();
  expect(project.at()).toBe('no signer is trusted here');
  project.write({ 'saved.pub': `\uFEFF${text}\r\n` });
  expect(project.trust('saved.pub').stdout).toContain('is now');
  expect(project.trust(text).stdout).toContain('was already');
  expect(project.read('../data/allowed_signers')).toBe(
    `dev@example.com namespaces="briefed:*" ${text.split(' ', 2).join(' ')}\n`,
  );
  expect(project.at()).toBe('dev@example.com');
});

test('a signer is limited to projects', () => {
  const { trust, at, publicKey } = signedProject();
  trust(publicKey, '--project', 'example.com/other/*', '--project', 'user');
  expect(at()).toBe('its key may not sign for this project');
  for (const pattern of ['example.com/acme/*', 'https://Example.com/acme/shop.git', '.']) {
    trust(publicKey, '--project', pattern, '--name', 'Zoë');
    expect(at()).toBe('Zoë');
  }
});

test('an expiry affects only later loads, and a revocation affects earlier ones too', () => {
  const { trust, at, publicKey } = signedProject();
  trust(publicKey, '--expires', '2020-06-01T12:00+02:00');
  expect([at('2020-06-01T09:59:00.000Z'), at('2020-06-01T10:01:00.000Z')]).toEqual([
    'dev@example.com',
    'its key was not valid at the time',
  ]);
  expect(JSON.parse(trust('--json').stdout).signers).toMatchObject([
    { state: 'expired', expires: '2020-06-01T10:00:00.000Z' },
  ]);
  trust('--revoke', publicKey);
  expect(at('2020-01-01T00:00:00.000Z')).toBe('its key is revoked');
  expect(trust().stdout).toContain('dev@example.com (revoked)');
  expect(trust(publicKey).status).toBe(2);
});

test('a retirement affects only later loads, and retiring again does not postpone it', () => {
  const { trust, at, publicKey, verify } = signedProject();
  trust(publicKey);
  trust('--retire');
  expect([at('2020-01-01T00:00:00.000Z'), at()]).toEqual(['dev@example.com', 'it is retired']);
  trust('--retire', verify().sha256.toUpperCase(), '--since', '2019-01-01');
  trust('--retire', LOCK);
  expect(at('2020-01-01T00:00:00.000Z')).toBe('it is retired');
  expect(verify().ok).toBe(false);
});

test("managed signers are the only ones, and a user's revocation still counts", () => {
  const project = signedProject();
  const { trust, at, publicKey } = project;
  trust('--managed', signer(project, 'ci').publicKey);
  expect(trust(publicKey).stdout).toContain('Only the managed signers count');
  expect(at()).toBe('its key is not among the trusted signers');
  trust('--managed', publicKey);
  expect(at()).toBe('dev@example.com');
  trust('--revoke', publicKey);
  expect(at()).toBe('its key is revoked');
});

test('a damaged signature file is reported as damaged', () => {
  const project = signedProject();
  project.trust(project.publicKey);
  project.write({ [`${LOCK}.sig`]: 'Nonsense.' });
  expect(project.at()).toBe('its signature file is damaged');
});

test('bad input changes nothing', () => {
  const { trust, key, publicKey, data } = signedProject();
  for (const [args, message] of [
    [[key], 'That is a private key'],
    [['ssh-ed25519 AAAAnonsense'], 'neither a file nor'],
    [['CLAUDE.md'], 'holds no OpenSSH public key'],
    [[publicKey, '--name', 'a\n* cert-authority'], '--name takes'],
    [[publicKey, '--project', 'a",cert-authority'], 'Invalid project pattern'],
    [[publicKey, '--expires', '2030-02-30'], '--expires takes a date'],
    [['--retire', 'CLAUDE.md'], 'is not a valid manifest'],
    [['--name', 'dev'], 'need a key'],
  ])
    expect(trust(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
  expect(existsSync(join(data, 'allowed_signers'))).toBe(false);
});

test('the listing shows the gate that is in force, and not only the policy', () => {
  const project = repository({ 'CLAUDE.md': 'A.' });
  const gate = () => /gate=(\w+)/.exec(project.run(['trust']).stdout)[1];
  expect(gate()).toBe('off');
  project.run(['init', '--user', '--gate', 'warn']);
  expect(gate()).toBe('warn');
  project.write({ '.claude/briefed.json': { json: { policy: { gate: 'enforce' } } } });
  expect(gate()).toBe('block');
  project.write({ '.claude/briefed.json': '{}' });
  project.run(['init', '--managed', '--gate', 'block']);
  expect(gate()).toBe('block');
});

test('revoking a key again never spares more, and the date cannot be in the future', () => {
  const project = repository({ 'CLAUDE.md': 'A.' });
  const { publicKey } = signer(project);
  const revoke = (...flags) => project.run(['trust', '--revoke', publicKey, '--json', ...flags]);
  const since = (...flags) => Object.values(JSON.parse(revoke(...flags).stdout).revokedSince);
  expect(revoke('--since', '2999-01-01').status).toBe(2);
  expect(since('--since', '2026-02-01')).toEqual(['2026-02-01T00:00:00.000Z']);
  expect(since('--since', '2026-03-01')).toEqual(['2026-02-01T00:00:00.000Z']);
  expect(since()).toEqual([]);
  expect(since('--since', '2026-01-01')).toEqual([]);
});
