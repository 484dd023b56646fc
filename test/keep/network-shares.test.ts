import { afterAll, expect, test, vi } from 'vitest';

// Simulates Windows with an empty disk, which notes every path that it is asked about.

const { asked, platform } = vi.hoisted(() => {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  return { asked: [], platform };
});
afterAll(() => Object.defineProperty(process, 'platform', { value: platform }));

vi.mock('node:path', async (original) => ({ ...(await original()).win32 }));
vi.mock('node:fs', async (original) => {
  const missing = (path) => {
    asked.push(path);
    throw Object.assign(new Error('missing'), { code: 'ENOENT' });
  };
  const unlisted = (path) => void asked.push(path);
  return {
    ...(await original()),
    existsSync: unlisted,
    statSync: unlisted,
    lstatSync: unlisted,
    readdirSync: missing,
    readlinkSync: missing,
    realpathSync: Object.assign((path) => missing(path), { native: missing }),
  };
});
vi.mock('../../src/base/git/run.js', () => ({
  runGit(cwd) {
    asked.push(cwd);
    return { ok: false, output: '' };
  },
}));

import { allowSharesOf } from '../../src/base/network-share.js';
import { filesChangedByCall } from '../../src/keep/changes.js';
import { checkForbid } from '../../src/keep/forbid/forbid.js';
import { ForbidScope } from '../../src/keep/forbid/scope.js';
import { HostFiles } from '../../src/loader/host-files.js';
import { diskHost } from '../../src/loader/hosts/disk.js';
import { ExpectedLoads } from '../../src/prove/gate/expected-loads.js';

const START = '\\\\own\\work\\repo';
const HOME = 'C:\\Users\\dev';
const forbid = [{ path: 'db/**', push: 'main', command: 'git gc', reason: 'BAN' }];
allowSharesOf([START, HOME]);

function check(tool, input) {
  const files = new HostFiles(diskHost);
  files.isDirectory = (path) => asked.push(path) > 0 && path === `${START}\\.claude`;
  const read = () => ({ path: `${START}\\.claude\\briefed.json`, damaged: [], config: { forbid } });
  const call = { tool, input, cwd: START };
  asked.length = 0;
  filesChangedByCall(call, HOME);
  return checkForbid(new ForbidScope(files, START, read), call, HOME);
}
const askedOfOther = () => asked.filter((path) => path.includes('other'));

test.each([
  ['Write', { file_path: '\\\\other\\share\\a.txt' }],
  ['Write', { file_path: '\\\\?\\UNC\\other\\share\\a.txt' }],
  ['Write', { file_path: '\\\\own\\other\\a.txt' }],
  ['Bash', { command: 'rm -r //other/share/a //other/share/*.txt; cp -r //other/share/b //other/share/c .' }],
  ['Bash', { command: 'cd //other/share/a && git checkout b && touch "$(git rev-parse --show-toplevel)/c" && git st' }],
  ['PowerShell', { command: 'Remove-Item \\\\other\\share\\*.txt; Set-Location \\\\other\\share; "x" > a.txt' }],
])('%s %j does not contact the other share', (tool, input) => {
  expect([check(tool, input), askedOfOther()]).toEqual([undefined, []]);
});

test("bans hold on the session's own share, and for a command that runs on another", () => {
  expect(check('Write', { file_path: `${START}\\db\\a.sql` })).toContain('BAN');
  expect(asked).toContain(`${START}\\db\\a.sql`);
  for (const command of ['cd //other/share && git gc', 'git -C //other/share push'])
    expect([check('Bash', { command }), askedOfOther()]).toEqual([expect.stringContaining('BAN'), []]);
});

test('the gate does not resolve a trigger on another share', () => {
  const project = { cwd: START, instructionFolderOf: () => START, cached: () => ({ head: [] }) };
  asked.length = 0;
  new ExpectedLoads([project], '', { file: (path) => path }).triggeredBy(['\\\\other\\share\\a\\b', 'D:\\a\\b']);
  expect([askedOfOther(), asked[0]]).toEqual([[], 'D:\\a']);
});
