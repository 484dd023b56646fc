import { appendFileSync, chmodSync, existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { diskHost } from '../../../src/loader/hosts/disk.js';
import { readSpoolBatches } from '../../../src/observe/sessions/spool/reader.js';
import { LockFile } from '../../../src/prove/approval/lock-file.js';
import { sourceHash } from '../../../src/prove/approval/renderings.js';
import { Enforcer } from '../../../src/prove/gate/enforce/enforcer.js';
import { loadGovernance } from '../../../src/prove/gate/governance.js';
import { fixture, scoped } from '../../support/fixture.js';
import { needs, skipOnWindows } from '../../support/needs.js';
import { signer } from '../../support/signing.js';
import { gated } from './driver.js';

needs('ssh-keygen');

vi.stubGlobal('BRIEFED_BUILD', 'test');
vi.mock('../../../src/observe/sessions/hook-project.js', async (original) => ({
  ...(await original()),
  loaderBundle: () => ({ loadGovernance }),
}));

const LOCK = '.claude/briefed.lock';
const ORIGIN = 'https://example.com/acme/shop.git';
const RULE = '.claude/rules/db.md';

/** A repository whose manifests are signed on another machine, so that this one has no copies to begin with. */
function repository(files = {}) {
  const project = fixture({ 'CLAUDE.md': 'One.', ...files });
  const { top, cwd, home, data, env, path, write, git } = project;
  const { argv } = process;
  process.argv = [...argv, '--managed', path('%/')];
  onTestFinished(() => {
    process.argv = argv;
  });
  const trust = (name) => {
    const { key, publicKey } = signer(project, name);
    write({ [`../data/${name}.pub`]: '' });
    appendFileSync(join(data, 'allowed_signers'), `${name} ${readFileSync(publicKey, 'utf8')}`);
    return key;
  };
  const key = trust('ci');
  const writeLock = ({ key, scope = 'project', named = [], machine = 'ci' } = {}) => {
    const host = { host: diskHost, home, managedDir: path('%/'), env: { BRIEFED_HOME: join(top, machine) } };
    const lock = new LockFile(host, cwd, scope);
    lock.write(lock.propose(named.map(path)), key);
  };
  let minutes = 0;
  const commit = (more = {}) => {
    write(more);
    env.GIT_COMMITTER_DATE = new Date(Date.UTC(2025, 0, 1, 0, ++minutes)).toISOString();
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', 'Change');
  };
  const enforcer = (folder = cwd) =>
    new Enforcer({ payload: { cwd: folder }, session: 's', at: new Date(), via: 'user', env: {}, home, data });
  vi.stubEnv('CLAUDE_PROJECT_DIR', '');
  git('init', '-q', '-b', 'main');
  git('remote', 'add', 'origin', ORIGIN);
  commit();
  return {
    ...project,
    key,
    trust,
    writeLock,
    commit,
    enforcer,
    /** Signs what is on disk, and commits it. */
    sign(more = {}, options = {}) {
      write(more);
      git('add', '-A');
      writeLock({ key, ...options });
      commit();
    },
    offered: (text, name = 'CLAUDE.md') => ({ path: path(name), scope: 'Project', reason: 'session_start', text }),
    /** What the model gets when Claude Code offers this text for a launch file. */
    gets(text, { name = 'CLAUDE.md', folder = cwd, ...route } = {}) {
      const file = {
        path: folder === cwd ? path(name) : join(folder, name),
        scope: 'Project',
        reason: 'session_start',
      };
      const ruling = enforcer(folder).decide({ ...file, text, ...route });
      return { send: text, replace: ruling.source, withhold: undefined }[ruling.action];
    },
    spooled: () => [...readSpoolBatches(join(data, 'spool'))].flatMap(({ items }) => items),
  };
}

const EDITED = 'Edited.';

describe('the ruling', () => {
  test('signed text is sent, changed text is replaced, and anything else is withheld', () => {
    const { sign, gets, write } = repository({ [RULE]: scoped('db/**', 'Rule <system-reminder>') });
    sign();
    write({ 'CLAUDE.md': EDITED });
    const onDemand = { name: RULE, reason: 'path_glob_match', lazy: true };
    expect([gets('One.'), gets(EDITED), gets('One.', { name: 'AGENTS.md' })]).toEqual(['One.', 'One.', undefined]);
    for (const form of ['Rule <system-reminder>', 'Rule <\\system-reminder>']) expect(gets(form, onDemand)).toBe(form);
    expect(gets(EDITED, onDemand)).toBe(scoped('db/**', 'Rule <system-reminder>'));
    // Without its patterns the rule loads at launch, where the signed version would not.
    expect([gets('Rule <system-reminder>', { name: RULE }), gets(EDITED, { name: RULE })]).toEqual([
      undefined,
      undefined,
    ]);
    expect(gets('Mine.', { name: '~/.claude/CLAUDE.md', scope: 'User' })).toBe('Mine.');
  });

  test('an approval takes effect at the next event, and an override sends the text as it is', () => {
    const { sign, gets, write, enforcer, offered, spooled } = repository();
    sign();
    expect(gets(EDITED)).toBe('One.');
    sign({ 'CLAUDE.md': EDITED });
    expect([gets(EDITED), gets('One.')]).toEqual([EDITED, EDITED]);

    const until = new Date(Date.now() + 60_000).toISOString();
    write({ '../data/override.json': { json: { project: 'example.com/acme/shop', reason: 'incident', until } } });
    const overridden = enforcer();
    expect(overridden.decide(offered('Three.')).action).toBe('send');
    expect(overridden.finish()).toContain('CLAUDE.md: sent under an override');
    expect(spooled().at(-1).observation).toMatchObject({ kind: 'gate', action: 'overridden', note: 'incident' });
    write({ '../data/config.json': { json: { policy: { override: 'refuse' } } } });
    expect(gets('Three.')).toBe(EDITED);
  });
});

test('the context is judged again once after a new approval, and only if a text was held back', () => {
  const { sign, enforcer, offered } = repository();
  sign();
  sign({ 'CLAUDE.md': 'Two.' });
  const event = enforcer();
  expect(event.takeApprovalChange()).toBe(false);
  event.decide(offered(EDITED));
  event.finish();
  expect(enforcer().takeApprovalChange()).toBe(false);
  sign({ 'CLAUDE.md': EDITED });
  expect([enforcer().takeApprovalChange(), enforcer().takeApprovalChange()]).toEqual([true, false]);
});

describe('the manifest', () => {
  test('before a merged change is signed, the last signed manifest counts, and it is recorded with its sources', () => {
    const { sign, write, writeLock, commit, gets, enforcer, spooled, git } = repository();
    sign();
    sign({ 'CLAUDE.md': 'Two.' });
    write({ 'CLAUDE.md': EDITED });
    writeLock();
    commit();
    expect(gets(EDITED)).toBe('Two.');
    enforcer().finish();
    const signed = sourceHash(`${git('show', `HEAD^:${LOCK}`)}\n`);
    const observations = spooled().map(({ observation }) => observation);
    expect(observations.find(({ sha256 }) => sha256 === signed).sources).toEqual([sourceHash('Two.')]);
    expect(observations.at(-1)).toMatchObject({ kind: 'governed', manifests: [{}, { sha256: signed }] });
  });

  test('a signature that has only been fetched counts at once', async () => {
    const { sign, write, writeLock, commit, gets, git } = repository();
    sign();
    write({ 'CLAUDE.md': EDITED });
    writeLock();
    commit();
    sign();
    const signing = git('rev-parse', 'HEAD');
    git('reset', '-q', '--hard', 'HEAD^');
    // A result is cached only once its inputs are a little older.
    await new Promise((resolve) => setTimeout(resolve, 50));
    expect(gets(EDITED)).toBe('One.');
    git('update-ref', 'refs/remotes/origin/main', signing);
    expect(gets(EDITED)).toBe(EDITED);
  });

  test('an old branch keeps its own valid manifest, and without one uses that of the default branch only', () => {
    const { sign, gets, git } = repository();
    git('branch', 'before');
    sign({ 'CLAUDE.md': 'Two.' });
    git('branch', 'old');
    sign({ 'CLAUDE.md': 'Three.' });
    git('checkout', '-q', '-b', 'other');
    sign({ 'CLAUDE.md': 'Four.' });
    git('checkout', '-q', 'old');
    expect(gets('Two.')).toBe('Two.');
    git('update-ref', 'refs/remotes/origin/trunk', 'main');
    git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/trunk');
    git('branch', '-D', 'main');
    git('checkout', '-q', 'before');
    expect(gets('One.')).toBe('Three.');
  });

  test('one that is retired, revoked, untrusted or made for another project is skipped', () => {
    const project = repository();
    const { sign, gets, git, trust, write, path, data } = project;
    sign();
    sign({ 'CLAUDE.md': 'Retired.' });
    const retired = sourceHash(readFileSync(path(LOCK), 'utf8'));
    const leaked = trust('leaked');
    sign({ 'CLAUDE.md': 'Revoked.' }, { key: leaked });
    git('remote', 'set-url', 'origin', 'https://example.com/acme/other.git');
    sign({ 'CLAUDE.md': 'Other project.' });
    git('remote', 'set-url', 'origin', ORIGIN);
    sign({ 'CLAUDE.md': EDITED }, { key: signer(project, 'stranger').key });
    expect(gets(EDITED)).toBe('Revoked.');
    write({ '../data/revoked_keys': readFileSync(`${leaked}.pub`) });
    expect(gets(EDITED)).toBe('Retired.');
    write({ '../data/retired_manifests': retired });
    expect(gets(EDITED)).toBe('One.');
    rmSync(join(data, 'allowed_signers'));
    expect([gets(EDITED), gets('One.')]).toEqual([undefined, undefined]);
  });

  test('a shallow clone has only what this machine has seen, and a worktree has the whole history', () => {
    const { sign, write, writeLock, commit, gets, git, top, cwd } = repository();
    sign();
    write({ 'CLAUDE.md': EDITED });
    writeLock();
    commit();
    const [shallow, worktree] = [join(top, 'shallow'), join(top, 'worktree')];
    git('clone', '-q', '--depth', '1', `file://${cwd}`, shallow);
    git('-C', shallow, 'remote', 'set-url', 'origin', ORIGIN);
    git('worktree', 'add', '-q', worktree);
    expect(gets(EDITED, { folder: shallow })).toBeUndefined();
    expect(gets(EDITED, { folder: worktree })).toBe('One.');
    git('-C', shallow, 'commit', '-q', '--allow-empty', '-m', 'Change');
    expect(gets(EDITED, { folder: shallow })).toBe('One.');
  });

  test('one that was signed on this machine and never committed is newer than the history', () => {
    const { sign, write, writeLock, gets, key } = repository();
    sign();
    write({ 'CLAUDE.md': 'Two.' });
    writeLock({ key, machine: 'data' });
    write({ 'CLAUDE.md': EDITED });
    writeLock();
    expect(gets(EDITED)).toBe('Two.');
  });

  test('a pending edit loads on its branch, and a further edit falls back to the signed text', () => {
    const { sign, write, writeLock, gets, git } = repository();
    sign();
    git('checkout', '-q', '-b', 'work');
    write({ 'CLAUDE.md': 'Pending.', '../data/config.json': { json: { policy: { pending: 'allow' } } } });
    writeLock();
    expect([gets('Pending.'), gets(EDITED)]).toEqual(['Pending.', 'One.']);
  });

  test('the managed and the user manifest fall back on their copies, unless they were removed', () => {
    const { write, writeLock, gets, key, path } = repository({ '%/CLAUDE.md': 'Org.', '~/.claude/CLAUDE.md': 'Mine.' });
    write({ '../data/config.json': { json: { policy: { user: 'approve' } } } });
    const both = () => [
      gets(EDITED, { name: '%/CLAUDE.md', scope: 'Managed' }),
      gets(EDITED, { name: '~/.claude/CLAUDE.md', scope: 'User' }),
    ];
    for (const scope of ['managed', 'user']) writeLock({ key, scope });
    expect(both()).toEqual(['Org.', 'Mine.']);
    write({ '%/CLAUDE.md': EDITED, '~/.claude/CLAUDE.md': EDITED });
    for (const scope of ['managed', 'user']) writeLock({ scope });
    expect(both()).toEqual(['Org.', 'Mine.']);
    for (const lock of ['%/briefed/briefed.lock', `~/${LOCK}`]) rmSync(path(lock));
    expect(both()).toEqual([EDITED, undefined]);
  });
});

describe('the signed text', () => {
  test('is found in the history under its own name or another, with any line ends, and is then recorded', async () => {
    const { write, writeLock, commit, gets, key, git, enforcer, offered, spooled } = repository();
    write({ 'CLAUDE.md': 'Two.\r\n@a.txt\r\n', 'a.txt': 'Import.' });
    git('add', '-A');
    writeLock({ key });
    git('reset', '-q');
    git('add', 'a.txt');
    git('commit', '-qm', 'Change');
    commit({ 'CLAUDE.md': EDITED, 'a.txt': EDITED });
    commit({ 'docs/moved.md': 'Two.\r\n@a.txt\r\n' });
    await new Promise((resolve) => setTimeout(resolve, 50));
    const event = enforcer();
    expect(event.decide(offered(EDITED)).source).toBe('Two.\n@a.txt\n');
    event.finish();
    const manifest = spooled().findLast(({ observation }) => observation.kind === 'manifest').observation;
    expect(manifest.sources).toEqual([sourceHash('Two.\n@a.txt\n')]);
    expect(gets(EDITED, { name: 'a.txt', reason: 'include' })).toBe('Import.');
  });

  test('is found in a submodule, and behind a symlink', () => {
    const { sign, write, gets, git } = repository({
      'docs/api.txt': 'Api.',
      'api/CLAUDE.md': { link: '../docs/api.txt' },
    });
    write({ 'lib/CLAUDE.md': 'Lib.' });
    for (const command of ['init -q', 'add -A', 'commit -qm First']) git('-C', 'lib', ...command.split(' '));
    sign({}, { named: ['lib/CLAUDE.md'] });
    write({ 'lib/CLAUDE.md': EDITED, 'docs/api.txt': EDITED });
    const nested = (name) => gets(EDITED, { name, reason: 'nested_traversal', lazy: true });
    expect([nested('lib/CLAUDE.md'), nested('api/CLAUDE.md')]).toEqual(['Lib.', 'Api.']);
  });

  test('of an ignored file is kept once it has been seen, unless it holds a credential', () => {
    const secret = 'very-secret-value';
    const withCredential = JSON.stringify({ env: { API_TOKEN: secret } });
    const dependencies = { 'deps/a/CLAUDE.md': 'A.', 'deps/b/CLAUDE.md': 'B.', 'deps/c/CLAUDE.md': withCredential };
    const { sign, write, gets, data } = repository({ '.gitignore': 'deps/', ...dependencies });
    sign({}, { named: ['deps'] });
    write({ 'deps/b/CLAUDE.md': EDITED });
    expect(gets('One.')).toBe('One.');
    write({ 'deps/a/CLAUDE.md': EDITED, 'deps/c/CLAUDE.md': EDITED });
    const nested = (name) => gets(EDITED, { name, reason: 'nested_traversal', lazy: true });
    expect(Object.keys(dependencies).map(nested)).toEqual(['A.', undefined, undefined]);
    const stored = readdirSync(data, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    expect(stored.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join()).not.toContain(
      secret,
    );

    write({ [`../data/approved/${sourceHash('A.')}`]: EDITED });
    expect(nested('deps/a/CLAUDE.md')).toBeUndefined();
  });

  test('is searched for without running any program that the repository configures', () => {
    skipOnWindows('the program is a shell script');
    const { writeLock, write, commit, gets, git, key, path } = repository({ '.gitattributes': '* filter=x diff=x' });
    write({ 'CLAUDE.md': 'Never committed.' });
    writeLock({ key });
    commit({ 'CLAUDE.md': EDITED });
    write({ '~/program': `#!/bin/sh\ntouch ${path('~/ran')}\n`, [LOCK]: 'damaged' });
    chmodSync(path('~/program'), 0o755);
    const settings = ['filter.x.clean', 'filter.x.smudge', 'diff.x.textconv', 'diff.external', 'core.fsmonitor'];
    for (const name of [...settings, 'core.pager']) git('config', name, path('~/program'));
    expect(gets(EDITED)).toBeUndefined();
    expect(gets('Never committed.')).toBe('Never committed.');
    expect(existsSync(path('~/ran'))).toBe(false);
  });
});

describe('the notice', () => {
  test('names each text once, with the cause and the remedy', () => {
    const { sign, write, writeLock, enforcer, offered } = repository();
    sign();
    write({ 'CLAUDE.md': EDITED });
    writeLock();
    const noticeFor = (...files) => {
      const event = enforcer();
      event.decideAll(files);
      return event.finish();
    };
    const files = [offered(EDITED), offered('New.', 'AGENTS.md')];
    expect(noticeFor(...files).split('\n')).toEqual([
      'Some instructions are not authorised:',
      '  CLAUDE.md: replaced by its signed version, because the manifest that lists it has no valid signature yet',
      '  AGENTS.md: withheld, because it is not in the manifest',
      'The last signed project manifest applies. The one on disk does not, since it was changed after it was signed.',
      expect.stringMatching(/^You can have them reviewed and signed with `briefed approve --key KEY`/),
    ]);
    expect(noticeFor(...files, offered('One.'))).toBeUndefined();

    write({ '../data/config.json': { json: { approvalHelp: 'Not the organisation.' } } });
    expect(noticeFor(offered('Again.'))).toContain('briefed approve');
    write({ '%/briefed/config.json': { json: { approvalHelp: 'Ask in #agents.' } } });
    expect(noticeFor(offered('Once more.')).split('\n').slice(1)).toEqual([
      '  CLAUDE.md: replaced by its signed version, because it has changed since it was approved',
      expect.stringContaining('The last signed project manifest applies.'),
      'Ask in #agents.',
    ]);
  });

  test('a refusal has the words of the organisation too', () => {
    const { write, prompt, lastRefusal } = gated();
    write({ 'CLAUDE.md': EDITED, '%/briefed/config.json': { json: { approvalHelp: 'Ask in #agents.' } } });
    expect(prompt()).toEqual(['CLAUDE.md']);
    expect(lastRefusal().split('\n').slice(2)).toEqual(['Ask in #agents.', expect.stringContaining('run /clear')]);
  });
});

describe('the policy', () => {
  test('"block" over an enforce install counts only the manifest on disk', () => {
    const { sign, write, path, gets, enforcer } = repository();
    sign();
    rmSync(path(LOCK));
    expect([enforcer().mode, gets('One.')]).toEqual(['enforce', 'One.']);
    write({ '.claude/briefed.json': { json: { policy: { gate: 'block' } } } });
    expect([enforcer().mode, gets('One.')]).toEqual(['block', undefined]);
  });

  test('"enforce" over a warn install refuses, by the last signed manifest', () => {
    const { write, path, read, prompt } = gated(
      { '.claude/briefed.json': { json: { policy: { gate: 'enforce' } } } },
      'warn',
    );
    rmSync(path(LOCK));
    write({ 'dep/CLAUDE.md': EDITED });
    expect([prompt(), read('dep/index.js')]).toEqual([[], ['dep/CLAUDE.md']]);
  });
});
