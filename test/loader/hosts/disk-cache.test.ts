import { mkdirSync, mkdtempSync, realpathSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { HostFiles } from '../../../src/loader/host-files.js';
import { diskHost } from '../../../src/loader/hosts/disk.js';
import { cachedOnDisk } from '../../../src/loader/hosts/disk-cache.js';
import { skipOnWindows } from '../../support/needs.js';

test.each([
  ['is listed', true],
  ['is not listed', false],
])('a cached value is renewed when a folder is replaced by a link to it, and its parent %s', async (_, isListed) => {
  skipOnWindows('Wine cannot make a junction');
  const top = realpathSync(mkdtempSync(join(tmpdir(), 'briefed-')));
  onTestFinished(() => rmSync(top, { recursive: true }));
  const folder = join(top, 'skills', 'deploy');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'SKILL.md'), 'Deploy.');
  const compute = vi.fn(({ host }) => {
    const files = new HostFiles(host);
    if (isListed) files.list(join(top, 'skills'));
    return { head: files.realPath(join(folder, 'SKILL.md')), body: null };
  });
  const machine = { host: diskHost, env: {}, home: top, managedDir: top };
  const lookUp = () => cachedOnDisk(join(top, 'cache'), 'key', machine, compute).head;

  // Nothing is cached until the files are old enough.
  await vi.waitFor(() => {
    compute.mockClear();
    expect(lookUp()).toBe(join(folder, 'SKILL.md'));
    expect(compute).not.toHaveBeenCalled();
  }, 10_000);
  renameSync(folder, join(top, 'moved'));
  symlinkSync(join(top, 'moved'), folder, 'junction');
  expect(lookUp()).toBe(join(top, 'moved', 'SKILL.md'));
});
