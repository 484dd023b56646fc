import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { DATABASES } from '../../support/database.js';
import { needs } from '../../support/needs.js';
import { approved, failuresOf, prepareCollector, until } from './support.js';

needs('ssh-keygen');

test("a repository's manifest from another machine changes the audit of a session that started above it", async () => {
  const dev = approved();
  dev.record('above', (it) => it.lazy('repo/CLAUDE.md', 'Use spaces.'), { cwd: dirname(dev.cwd) });
  dev.run(['audit', '--all']);
  const items = await dev.items();
  const isManifest = ({ observation }) => observation.kind === 'manifest';
  const { start, send, audit, rows } = await prepareCollector(DATABASES[0], { trusts: dev });
  await start();
  await send(items.filter((item) => !isManifest(item)));
  expect(failuresOf(await audit())).toEqual(['no-manifest: a']);
  await until(async () => expect(await rows('dirty_sessions')).toEqual([]));
  await send(items.filter(isManifest), 'b');
  expect(failuresOf(await audit())).toEqual(['changed repo/CLAUDE.md: a']);
});
