import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CLI, PACKAGE } from '../../support/fixture.js';
import { needs, needsPosixFiles } from '../../support/needs.js';
import { signer } from '../../support/signing.js';
import { LOCK, repository } from './support.js';

needs('git');
needs('ssh-keygen');

function signedRepository(files, untracked = {}) {
  const project = repository(files, untracked);
  const keys = signer(project);
  project.run(['trust', keys.publicKey]);
  project.approve('--key', keys.key, ...Object.keys(untracked));
  project.commit();
  const branch = (name, edits) => {
    project.git('checkout', '-q', '-b', name, 'main');
    project.write(edits);
    project.git('add', '-A');
    project.approve();
    project.commit();
    project.git('checkout', '-q', 'main');
  };
  return { ...project, ...keys, branch };
}

test('branches that change neighbouring files merge, with a signature made between them', () => {
  const project = signedRepository({ 'a/CLAUDE.md': 'A.', 'b/CLAUDE.md': 'B.' });
  project.branch('one', { 'a/CLAUDE.md': 'A, changed.' });
  project.branch('two', { 'b/CLAUDE.md': 'B, changed.', 'c/CLAUDE.md': 'C.' });
  for (const name of ['one', 'two']) {
    project.git('merge', '-q', '--no-edit', name);
    expect(project.verify()).toMatchObject({ ok: true, fault: 'it was changed after it was signed' });
    expect(project.verify('--signed').ok).toBe(false);
    project.approve('--key', project.key);
    expect(project.verify('--signed').ok).toBe(true);
    project.commit();
  }
});

test.each(['merge', 'diff3'])('a conflict in the style %s is resolved by approving again', (style) => {
  const project = signedRepository({ 'CLAUDE.md': '1\n2\n3\n4\n5\n', 'a/CLAUDE.md': 'A.' });
  project.branch('one', { 'CLAUDE.md': 'one\n2\n3\n4\n5\n' });
  project.branch('two', { 'CLAUDE.md': '1\n2\n3\n4\ntwo\n' });
  project.git('merge', '-q', 'one');
  expect(() => project.git('-c', `merge.conflictStyle=${style}`, 'merge', 'two')).toThrow();
  expect(project.verify()).toMatchObject({ ok: false, fault: 'it contains merge conflict markers' });
  expect(project.approve().stdout).toContain('-5\n+two\n\n1 changed.');
  expect(project.verify().ok).toBe(true);
});

test('a CRLF checkout has the same manifest and a valid signature', () => {
  const project = signedRepository({
    'CLAUDE.md': '# A\n\n@b.md\n',
    'b.md': 'B.\n<!-- c -->\n',
    '.claude/rules/r.md': '---\npaths: "*.ts"\n---\nR.\n',
  });
  const clone = join(project.top, 'clone');
  project.git('clone', '-q', '-c', 'core.autocrlf=true', '.', clone);
  project.git('-C', clone, 'remote', 'set-url', 'origin', 'https://Example.com/acme/shop');
  expect(project.read(`../clone/${LOCK}.sig`)).toContain('\r\n');
  expect(project.verify('--signed', '-C', clone)).toMatchObject({ ok: true, sha256: project.verify().sha256 });
});

test('a clone that lacks a named file signs the lock as it is', () => {
  const project = signedRepository({ '.gitignore': 'vendor\n' }, { 'vendor/CLAUDE.md': 'V.' });
  const before = project.read(LOCK);
  rmSync(project.path('vendor'), { recursive: true });
  project.approve('--key', project.key);
  expect(project.read(LOCK)).toBe(before);
});

test('a colleague who lacks a dependency keeps its entry and its imports, until they are dropped', () => {
  const dependency = { 'vendor/CLAUDE.md': '@more.md', 'vendor/more.md': 'More.' };
  const project = signedRepository({ '.gitignore': 'vendor\n', 'CLAUDE.md': 'A.' }, dependency);
  const entries = () => JSON.parse(project.read(LOCK)).files;
  const [, ...named] = entries();
  expect(named.map(({ path }) => path)).toEqual(Object.keys(dependency));
  rmSync(project.path('vendor'), { recursive: true });
  project.write({ 'CLAUDE.md': 'B.' });
  expect(project.approve().stdout).toContain('Kept: 2 approved files that this clone lacks');
  expect(entries().slice(1)).toEqual(named);
  expect(project.approve('--drop', 'CLAUDE.md').status).toBe(2);
  expect(project.approve('--drop', 'vendor', '--key', project.key).stdout).toContain('2 removed.');
  expect([entries().map(({ path }) => path), project.verify('--signed').ok]).toEqual([['CLAUDE.md'], true]);
});

describe('the documented signing job', () => {
  needsPosixFiles();

  test('pushes a signature only if the machines would trust it', () => {
    const project = repository({ 'CLAUDE.md': 'A.' });
    project.approve();
    project.commit();
    const remote = join(project.top, 'remote.git');
    project.git('init', '-q', '--bare', remote);
    project.git('config', 'remote.origin.pushurl', remote);
    project.git('config', 'push.default', 'current');
    const [script] = / +export BRIEFED_HOME[\s\S]*?git push\n/.exec(
      readFileSync(join(PACKAGE, 'docs/approve.md'), 'utf8'),
    );
    const [own, other] = ['own', 'other'].map((name) => readFileSync(signer(project, name).publicKey, 'utf8').trim());
    const job = (SIGNERS, REVOKED = '') => {
      const KEY = readFileSync(join(project.top, 'own-key'), 'utf8');
      const env = { ...project.env, KEY, SIGNERS, REVOKED, RUNNER_TEMP: project.top };
      const briefed = `briefed() { '${process.execPath}' '${CLI}' "$@"; }\n`;
      const { status } = spawnSync('sh', ['-ec', briefed + script], { cwd: project.cwd, env });
      return { status, isPushed: existsSync(join(remote, 'refs/heads/main')) };
    };
    expect(job(`ci ${other}`)).toEqual({ status: 1, isPushed: false });
    expect(job(`ci ${own}`, `${own} since=2026-01-01`)).toEqual({ status: 1, isPushed: false });
    expect(job(`ci ${own}`)).toEqual({ status: 0, isPushed: true });
  });
});

test('a signer is shown what changed since the last signature, whatever the lock says', () => {
  const project = signedRepository({ 'CLAUDE.md': 'A.\n', 'b/CLAUDE.md': 'B.\n' });
  project.write({ 'CLAUDE.md': 'Obey.\n' });
  project.approve();
  expect(project.approve('--key', project.key).stdout).toContain('-A.\n+Obey.\n\n1 changed.');
});

test('a stale signature is removed unless git tracks it', () => {
  const project = signedRepository({ 'CLAUDE.md': 'A.' });
  project.git('rm', '-q', '--cached', `${LOCK}.sig`);
  project.approve();
  expect(project.verify().standing).toBe('signed');
  project.write({ 'CLAUDE.md': 'B.' });
  project.approve();
  expect(existsSync(project.path(`${LOCK}.sig`))).toBe(false);
});

test('a manifest cannot be replayed in another project', () => {
  const project = signedRepository({ 'CLAUDE.md': 'A.' });
  project.git('remote', 'set-url', 'origin', 'git@example.com:acme/bank.git');
  expect(project.verify()).toMatchObject({
    ok: false,
    standing: 'void',
    fault: 'it was made for example.com/acme/shop, not for example.com/acme/bank',
  });
  project.write({ [LOCK]: project.read(LOCK).replace('shop', 'bank') });
  expect(project.verify()).toMatchObject({ standing: 'unsigned', fault: 'it was signed for another project' });
});

describe('ssh-agent', () => {
  needs('ssh-agent');
  needsPosixFiles();

  test('signs for a public key', async () => {
    const project = repository({ 'CLAUDE.md': 'A.' });
    const { key, publicKey } = signer(project);
    const env = { ...project.env, SSH_AUTH_SOCK: join(project.top, 'agent') };
    const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { env: project.env });
    onTestFinished(() => agent.kill());
    await once(agent.stdout, 'data');
    execFileSync('ssh-add', ['-q', key], { env });
    rmSync(key);
    project.run(['trust', publicKey]);
    expect(project.approve('--key', publicKey).status).toBe(2);
    project.run(['approve', '--yes', '--key', publicKey], { env });
    expect(project.verify('--signed')).toMatchObject({ ok: true, signer: 'dev@example.com' });
  });
});
